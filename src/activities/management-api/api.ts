import { request as httpRequest, type IncomingMessage } from 'node:http';
import { Agent, request as httpsRequest, type RequestOptions } from 'node:https';
import { json, text } from 'node:stream/consumers';
import type { KubeConfig } from '@kubernetes/client-node';
import { messageOf, RefloatError, sentenceOf } from '../../model/errors.js';
import { GROUP, INSTALL_CRDS, PLURALS, VERSION } from '../../model/management/names.js';
import type { ObjectKind, Objects } from '../../model/management/objects.js';
import { persist } from '../patience.js';

const ANSWER_MS = 15_000;
const PAGE = 500;
/** The first list of a CRD that nobody has used is turned away while the server sets up its storage. */
const LIST_PATIENCE_MS = 5000;

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  apply: 'application/apply-patch+yaml',
};

export interface Sending {
  body?: unknown;
  patch?: keyof typeof PATCH_TYPES;
  timeoutMs?: number;
  /** The answer is no JSON, as a log is not. */
  asText?: boolean;
}

/** An answer that is not a success, or with `status` 0, none at all. */
export class ApiError extends RefloatError {
  constructor(
    readonly status: number,
    what: string,
    cause: string,
  ) {
    const isOutage = status === 0 || status === 429 || status >= 500;
    const message = `The Kubernetes API ${isOutage ? 'does not answer' : 'refused'} ${what}: ${sentenceOf(cause)}`;
    const remedy =
      status === 404
        ? `Install the CRDs: ${INSTALL_CRDS}`
        : status === 422
          ? 'Correct the field of the spec that this comes from.'
          : "Check the account's rights against docs/controller.md.";
    super(
      isOutage
        ? { code: 'MANAGEMENT_UNREACHABLE', message, remedy: 'Check the context, or use a file from `refloat export`.' }
        : { code: 'MANAGEMENT_REFUSED', message, remedy },
      { transient: isOutage },
    );
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Another writer came first: the object has changed, or is gone. */
export const isLostRace = (error: unknown): boolean => hasStatus(error, 404, 409, 422);

/** For `catch`, where these answers are as good as none. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
    return undefined;
  };
}

/** With no namespace, the path of the objects in all. */
export function pathOf(kind: ObjectKind, namespace?: string, name?: string): string {
  const [base, plural] = kind === 'Secret' ? ['/api/v1', 'secrets'] : [`/apis/${GROUP}/${VERSION}`, PLURALS[kind]];
  const parts = [...(namespace === undefined ? [] : ['namespaces', namespace]), plural, ...(name ? [name] : [])];
  return [base, ...parts.map(encodeURIComponent)].join('/');
}

/**
 * The Kubernetes API that holds Refloat's resources. The library logs in. Its generated clients are not used, since
 * they have no deadline and make a new connection for each request.
 */
export class ManagementApi {
  private readonly agent = new Agent({ keepAlive: true, maxSockets: 32, timeout: 60_000 });

  constructor(readonly config: KubeConfig) {}

  /** From $KUBECONFIG, ~/.kube/config or the pod's ServiceAccount, in that order. */
  static async connect(context?: string): Promise<ManagementApi> {
    const { KubeConfig } = await import('@kubernetes/client-node');
    const config = new KubeConfig();
    const unusable = (fault: string): RefloatError =>
      new RefloatError({
        code: 'KUBECONFIG_INVALID',
        message: `No Kubernetes API is known: ${fault}.`,
        remedy: 'Set KUBECONFIG, and see the contexts with `kubectl config get-contexts`.',
      });
    try {
      config.loadFromDefault();
    } catch (error) {
      // A parser's message goes on to quote the file, which holds keys.
      throw unusable(messageOf(error).split('\n')[0]!);
    }
    if (context !== undefined) config.setCurrentContext(context);
    if (config.getCurrentContext() === 'loaded-context') throw unusable('there is no kubeconfig');
    if (!config.getCurrentCluster())
      throw unusable(`the kubeconfig has no context "${config.getCurrentContext() ?? ''}"`);
    return new ManagementApi(config);
  }

  /** That of the context, or of the pod. */
  get ownNamespace(): string {
    return this.config.getContextObject(this.config.getCurrentContext())?.namespace ?? 'default';
  }

  async send<Answer>(method: string, path: string, sending: Sending = {}): Promise<Answer> {
    const what = `${method} ${path.split('?')[0]}`;
    const { status, answer } = await this.exchange(method, path, sending).catch((error: unknown) => {
      throw new ApiError(0, what, messageOf(error));
    });
    if (status < 300) return answer as Answer;
    throw new ApiError(status, what, (answer as { message?: string } | undefined)?.message ?? `status ${status}`);
  }

  /** `keep` sees each page's items, so that what it drops is never all in memory. */
  async list<Kind extends ObjectKind>(
    kind: Kind,
    namespace: string | undefined,
    selectors: Record<string, string> = {},
    keep: (item: Objects[Kind]) => Objects[Kind] = (item) => item,
  ): Promise<{ items: Objects[Kind][]; resourceVersion: string }> {
    type Page = {
      apiVersion: string;
      items: Objects[Kind][];
      metadata: { resourceVersion: string; continue?: string };
    };
    const items: Objects[Kind][] = [];
    for (let token = ''; ;) {
      const query = new URLSearchParams({ ...selectors, limit: String(PAGE), continue: token });
      const page = await persist(
        () => this.send<Page>('GET', `${pathOf(kind, namespace)}?${query.toString()}`),
        LIST_PATIENCE_MS,
      );
      // The items of a built-in kind's list do not say what they are.
      items.push(...page.items.map((item) => keep({ ...item, apiVersion: page.apiVersion, kind })));
      token = page.metadata.continue ?? '';
      if (token === '') return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  private async exchange(
    method: string,
    path: string,
    { body, patch, asText, timeoutMs = ANSWER_MS }: Sending,
  ): Promise<{ status: number; answer: unknown }> {
    const { server, proxyUrl } = this.config.getCurrentCluster()!;
    const headers = { accept: 'application/json', 'content-type': patch ? PATCH_TYPES[patch] : 'application/json' };
    const options: RequestOptions = { method, headers, signal: AbortSignal.timeout(timeoutMs) };
    await this.config.applyToHTTPSOptions(options);
    const isSecure = server.startsWith('https:');
    if (isSecure && !proxyUrl) options.agent = this.agent;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      (isSecure ? httpsRequest : httpRequest)(server.replace(/\/$/, '') + path, options, resolve)
        .on('error', reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    });
    const status = response.statusCode ?? 0;
    return {
      status,
      answer: await (status < 300 ? (asText ? text : json)(response) : json(response).catch(() => undefined)),
    };
  }
}
