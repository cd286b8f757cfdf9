import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject, OwnerReference } from '../../model/contents/objects.js';
import { apiRootOf } from '../../model/kube-object.js';
import { reasonIn, type Answer, type KubernetesApi, type Method } from '../kubernetes/api.js';

/** For a kind whose definition is a moment old, a busy server, and a webhook that is coming back. */
const PASSING = [404, 429, 500, 503, 504];
const PAUSES_MS = [200, 400, 800, 1600];

/** Where an object is in the API. */
export interface Address {
  plural: string;
  object: Pick<KubeObject, 'apiVersion'> & { metadata: { name: string; namespace?: string } };
}

export interface Reply {
  status: number;
  /** When it succeeded. */
  object?: KubeObject;
  reason: string;
}

function collectionOf({ plural, object: { apiVersion, metadata } }: Address): string {
  const namespace = metadata.namespace ? `/namespaces/${encodeURIComponent(metadata.namespace)}` : '';
  return `${apiRootOf(apiVersion)}${namespace}/${encodeURIComponent(plural)}`;
}

const pathOf = (address: Address): string =>
  `${collectionOf(address)}/${encodeURIComponent(address.object.metadata.name)}`;

interface Served {
  name: string;
  kind: string;
  namespaced: boolean;
}

/** Reads and writes objects of any kind. A refusal of one object is a reply, and no error. */
export class ObjectApi {
  private readonly served = new Map<string, Promise<Served[]>>();

  constructor(
    private readonly api: Pick<KubernetesApi, 'ask' | 'send'>,
    private readonly signal?: AbortSignal,
  ) {}

  async get(address: Address): Promise<KubeObject | undefined> {
    this.signal?.throwIfAborted();
    const body = await this.api.send('GET', pathOf(address));
    return body === undefined ? undefined : (JSON.parse(body) as KubeObject);
  }

  create(address: Address, body: KubeObject): Promise<Reply> {
    return this.write('POST', collectionOf(address), body);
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
    if (!this.served.has(apiVersion)) this.served.set(apiVersion, this.discover(apiVersion));
    const resource = (await this.served.get(apiVersion))?.find((one) => one.kind === kind && !one.name.includes('/'));
    if (!resource) return undefined;
    const metadata = { name, namespace: resource.namespaced ? namespace : undefined };
    return this.get({ plural: resource.name, object: { apiVersion, metadata } });
  }

  private async discover(apiVersion: string): Promise<Served[]> {
    const body = await this.api.send('GET', apiRootOf(apiVersion));
    return (JSON.parse(body ?? '{}') as { resources?: Served[] }).resources ?? [];
  }

  private async write(method: Method, path: string, body: object): Promise<Reply> {
    const ask = (): Promise<Answer> => {
      this.signal?.throwIfAborted();
      return this.api.ask(method, `${path}?fieldManager=refloat`, body);
    };
    let { status, answer } = await ask();
    for (const pause of PAUSES_MS) {
      if (!PASSING.includes(status)) break;
      await sleep(pause, undefined, { signal: this.signal });
      ({ status, answer } = await ask());
    }
    return status < 300
      ? { status, object: JSON.parse(answer) as KubeObject, reason: '' }
      : { status, reason: reasonIn(answer) };
  }
}
