import { request as httpRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { messageOf, RefloatError } from '../../model/errors.js';
import { hasCondition } from '../../model/kube-object.js';
import type { ApiEndpoint, ClusterNode } from '../../model/kubernetes.js';
import { hasCode } from '../etcd/failures.js';
import { addressOf } from '../etcd/tls.js';
import type { HostShell } from '../ssh/shell.js';
import { readKubeconfig, type Credentials } from './kubeconfig.js';
import { ObjectApi, type Method } from './objects.js';

const REQUEST_MS = 15_000;
const PAGE_SIZE = 500;
const BODY_TYPES: Record<string, string> = {
  PATCH: 'application/merge-patch+json',
  APPLY: 'application/apply-patch+yaml',
};

export interface Answer {
  status: number;
  answer: string;
}

interface NodeObject {
  metadata: { name: string; labels?: Record<string, string> };
  status?: { addresses?: { address: string }[] };
}

/** One server's Kubernetes API, through that host's SSH connection and as its administrator. */
export class KubernetesApi {
  readonly objects = new ObjectApi(async (method, path, body) => {
    const { status, answer } = await this.ask(method, path, body);
    if (status < 300 || status === 404) return status === 404 ? undefined : (JSON.parse(answer) as unknown);
    // An object that does not fit its schema is answered with 500, and would be no better a moment later.
    if (status === 429 || (status >= 500 && !answer.includes('failed to create typed patch')))
      throw this.down(reasonIn(answer));
    // Of a value of the wrong type it repeats the value, which may be a secret.
    const reason = reasonIn(answer)
      .replace(/, got .*/s, '')
      .replaceAll('\\"', '"');
    const message = `The API server refused ${method} ${path.split('?')[0]}: ${reason}.`;
    throw new RefloatError({ code: 'API_REFUSED', host: this.shell.host, message, remedy: 'Correct what it names.' });
  });
  private credentials?: Promise<Credentials>;

  constructor(
    private readonly shell: HostShell,
    private readonly endpoint: ApiEndpoint,
    private readonly readCredentials = (): Promise<Credentials> => readKubeconfig(shell, endpoint.kubeconfig),
  ) {}

  login(): Promise<Credentials> {
    return (this.credentials ??= this.readCredentials());
  }

  dial(): Promise<Duplex> {
    const { hostname, port } = addressOf(this.endpoint.url);
    return this.shell.dial(hostname, port).catch((error: unknown) => {
      throw hasCode(error, 'PORT_CLOSED') ? this.down('nothing listens there') : error;
    });
  }

  /** Whatever the server answers. It throws only when there is no answer. */
  async ask(method: Method, path: string, body?: object): Promise<Answer> {
    const socket = await this.dial();
    // The connection may break while the kubeconfig is read, which the exchange then finds.
    socket.on('error', () => undefined);
    return this.login()
      .then((credentials) => exchange({ createConnection: () => secured(socket, credentials) }, method, path, body))
      .catch((error: unknown) => {
        throw error instanceof RefloatError ? error : this.down(messageOf(error));
      })
      .finally(() => socket.destroy());
  }

  /** The body, or nothing when there is no such object. API_DOWN is transient, and API_REFUSED is not. */
  async send(method: Method, path: string, body?: object): Promise<string | undefined> {
    const { status, answer } = await this.ask(method, path, body);
    if (status < 300) return answer;
    if (status === 404) return undefined;
    const reason = `it answered ${method} ${path.split('?')[0]} with ${status}: ${reasonIn(answer)}`;
    if (status >= 500 || status === 429) throw this.down(reason);
    throw new RefloatError({
      code: 'API_REFUSED',
      host: this.shell.host,
      message: `The API server refused ${this.endpoint.kubeconfig}: ${reason}.`,
      remedy: "Run `refloat certs check`, and see that the file is still an administrator's.",
    });
  }

  /** Every item of a collection, page by page. A kind that the cluster does not know has none. */
  async list<Item>(path: string): Promise<Item[]> {
    const items: Item[] = [];
    let next = '';
    do {
      const body = await this.send(
        'GET',
        `${path}${path.includes('?') ? '&' : '?'}limit=${PAGE_SIZE}&continue=${encodeURIComponent(next)}`,
      );
      const page = JSON.parse(body ?? '{}') as { items?: Item[] | null; metadata?: { continue?: string } };
      items.push(...(page.items ?? []));
      next = page.metadata?.continue ?? '';
    } while (next !== '');
    return items;
  }

  async nodes(): Promise<ClusterNode[]> {
    return (await this.list<NodeObject>('/api/v1/nodes')).map(({ metadata, status }) => ({
      name: metadata.name,
      addresses: status?.addresses?.map(({ address }) => address) ?? [],
      labels: metadata.labels ?? {},
      ready: hasCondition({ status }, 'Ready'),
    }));
  }

  /** Whether there was such a Node. */
  async deleteNode(name: string): Promise<boolean> {
    return (await this.send('DELETE', `/api/v1/nodes/${encodeURIComponent(name)}`)) !== undefined;
  }

  protected down(reason: string): RefloatError {
    const message = `The API server at ${this.endpoint.url} is not serving: ${reason}.`;
    const remedy = 'Run `refloat status`, and read its log on the host.';
    return new RefloatError({ code: 'API_DOWN', host: this.shell.host, message, remedy }, { transient: true });
  }
}

/** Every API server's certificate has this name, whichever address it is reached at. An error matters only to a request. */
export const secured = (socket: Duplex, { ca, cert, key }: Credentials): Duplex =>
  connect({ socket, ca, cert, key, servername: 'kubernetes' })
    .on('error', () => undefined)
    .once('close', () => socket.destroy());

/** `over` is a connection, or an agent that has some. */
export async function exchange(
  over: Pick<RequestOptions, 'agent' | 'createConnection'>,
  verb: Method,
  path: string,
  body?: object,
): Promise<Answer> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const headers = { host: 'kubernetes', ...(body && { 'content-type': BODY_TYPES[verb] ?? 'application/json' }) };
    const method = verb === 'APPLY' ? 'PATCH' : verb;
    httpRequest({ ...over, method, path, headers, signal: AbortSignal.timeout(REQUEST_MS) }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
  return { status: response.statusCode ?? 0, answer: await text(response) };
}

/** A Status object's message, or the checks of /readyz that failed. */
export function reasonIn(answer: string): string {
  const failed = answer.match(/(?<=\[-\])\S+/g);
  if (failed) return `not ready: ${failed.join(', ')}`;
  return (/"message": ?"((?:[^"\\]|\\.)*)"/.exec(answer)?.[1] ?? answer.trim()).slice(0, 300);
}
