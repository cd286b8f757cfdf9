import { setTimeout as sleep } from 'node:timers/promises';
import type { DecodedObject } from '../../model/contents/objects.js';
import {
  collectionOf,
  FIELD_MANAGER,
  pathOfObject,
  type KubeObject,
  type OwnerReference,
} from '../../model/kube-object.js';
import { reasonIn, type Answer, type KubernetesApi } from '../kubernetes/api.js';
import type { Method } from '../kubernetes/objects.js';
import { ServedKinds } from '../kubernetes/served-kinds.js';

/** For a kind whose definition is a moment old, a busy server, and a webhook that is coming back. */
const PASSING = [404, 429, 500, 503, 504];
const PAUSES_MS = [200, 400, 800, 1600];

/** Where an object is in the API. */
export interface Address {
  plural: string;
  object: KubeObject;
}

export interface Reply {
  status: number;
  /** When it succeeded. */
  object?: DecodedObject;
  reason: string;
}

const pathOf = ({ object, plural }: Address): string => pathOfObject(object, plural);

/** The API as a partial restore needs it: the refusal of one object is a reply, and no error, so that the others go on. */
export class RestoringApi {
  private readonly kinds = new ServedKinds((path) => this.read(path));

  constructor(
    private readonly api: Pick<KubernetesApi, 'ask' | 'send'>,
    private readonly signal?: AbortSignal,
  ) {}

  async get(address: Address): Promise<DecodedObject | undefined> {
    this.signal?.throwIfAborted();
    return (await this.read(pathOf(address))) as DecodedObject | undefined;
  }

  create(address: Address, body: KubeObject): Promise<Reply> {
    return this.write('POST', collectionOf(address.object, address.plural), body);
  }

  replace(address: Address, body: KubeObject): Promise<Reply> {
    return this.write('PUT', pathOf(address), body);
  }

  patch(address: Address, patch: object): Promise<Reply> {
    return this.write('PATCH', pathOf(address), patch);
  }

  /** The live object that a reference names, whatever its uid is by now. */
  async owner(
    { apiVersion, kind, name }: OwnerReference,
    namespace: string | undefined,
  ): Promise<KubeObject | undefined> {
    const served = await this.kinds.find({ apiVersion, kind });
    if (!served) return undefined;
    const metadata = { name, namespace: served.isNamespaced ? namespace : undefined };
    return this.get({ plural: served.plural, object: { apiVersion, kind, metadata } });
  }

  private async read(path: string): Promise<unknown> {
    const body = await this.api.send('GET', path);
    return body === undefined ? undefined : (JSON.parse(body) as unknown);
  }

  private async write(method: Method, path: string, body: object): Promise<Reply> {
    const ask = (): Promise<Answer> => {
      this.signal?.throwIfAborted();
      return this.api.ask(method, `${path}?fieldManager=${FIELD_MANAGER}`, body);
    };
    let { status, answer } = await ask();
    for (const pause of PAUSES_MS) {
      if (!PASSING.includes(status)) break;
      await sleep(pause, undefined, { signal: this.signal });
      ({ status, answer } = await ask());
    }
    return status < 300
      ? { status, object: JSON.parse(answer) as DecodedObject, reason: '' }
      : { status, reason: reasonIn(answer) };
  }
}
