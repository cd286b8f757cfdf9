import { canonicalJson } from '../../model/digest.js';
import { LABELS, RESOURCE_KINDS } from '../../model/management/names.js';
import {
  keyOf,
  refOf,
  type AnyObject,
  type ObjectKind,
  type ObjectMeta,
  type Objects,
  type Reconciled,
} from '../../model/management/objects.js';
import { ignoring, pathOf, type ManagementApi } from '../management-api/api.js';
import { ObjectCache } from './cache.js';
import { Informer, lighten, type Source } from './informer.js';

/** Many and large, and never named by a resource. */
const OTHERS_SECRETS = 'type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token';

const DELETED_KEPT_MS = 3_600_000;

export interface Scope {
  /** Empty for all. */
  namespaces: string[];
  /** Only the resources whose watch-filter label has this value. */
  watchFilter?: string;
}

type Marks = Record<string, string | null>;

const pathTo = ({ kind, metadata }: AnyObject): string => pathOf(kind, metadata.namespace, metadata.name);

function sourcesOf({ namespaces, watchFilter }: Scope): Source[] {
  const selectors: Source['selectors'] = watchFilter ? { labelSelector: `${LABELS.watchFilter}=${watchFilter}` } : {};
  return (namespaces.length > 0 ? namespaces : [undefined]).flatMap((namespace): Source[] => [
    ...RESOURCE_KINDS.map((kind) => ({ kind, namespace, selectors })),
    { kind: 'Secret', namespace, selectors: { fieldSelector: OTHERS_SECRETS } },
  ]);
}

/** Refloat's resources and their Secrets: read from memory, and written only when something differs. */
export class Resources {
  readonly cache = new ObjectCache();
  /** Called whenever all watches of a namespace are up to date again. */
  onFresh: () => void = () => undefined;
  private readonly informers: Informer[];
  private readonly deletedSecrets = new Map<string, Objects['Secret']>();

  constructor(
    readonly api: ManagementApi,
    private readonly scope: Scope,
    warn: (message: string) => void,
  ) {
    this.informers = sourcesOf(scope).map(
      (source) =>
        new Informer(api, source, {
          put: (object) => this.cache.put(object),
          remove: (object) => {
            if (object.kind === 'Secret') this.keepAWhile(object);
            this.cache.remove(object);
          },
          replace: (all) => {
            this.cache.replace(source.kind, source.namespace, all);
            if (this.isFresh(source.namespace)) this.onFresh();
          },
          warn,
        }),
    );
  }

  /** With no namespace, of all. One whose Role is gone does not stop the others. */
  isFresh(namespace?: string): boolean {
    const concerns = ({ source }: Informer): boolean => (source.namespace ?? namespace) === namespace || !namespace;
    return this.informers.filter(concerns).every(({ isFresh }) => isFresh);
  }

  /** It fails unless some namespace can be read. */
  async start(): Promise<void> {
    const results = await Promise.allSettled(this.informers.map((informer) => informer.start()));
    const failure = results.find((result) => result.status === 'rejected');
    if (failure && !this.scope.namespaces.some((namespace) => this.isFresh(namespace))) throw failure.reason;
  }

  /** A prune takes a Secret at the moment that it cancels an operation, whose rollback needs it. */
  private keepAWhile(secret: Objects['Secret']): void {
    const key = keyOf(refOf(secret));
    this.deletedSecrets.set(key, secret);
    setTimeout(
      () => this.deletedSecrets.get(key) === secret && this.deletedSecrets.delete(key),
      DELETED_KEPT_MS,
    ).unref();
  }

  /** From memory if it can be, so that operations go on while the API is down. */
  async readSecret(namespace: string, name: string, key: string): Promise<Buffer | undefined> {
    const { namespaces } = this.scope;
    if (namespaces.length > 0 && !namespaces.includes(namespace)) return undefined;
    const ref = { kind: 'Secret', namespace, name } as const;
    const known = this.cache.get(ref) ?? this.deletedSecrets.get(keyOf(ref));
    const fetchAnew = (): Promise<Objects['Secret'] | undefined> =>
      this.api.send<Objects['Secret']>('GET', pathOf('Secret', namespace, name)).catch(ignoring(404));
    return valueIn(known, key) ?? valueIn(await fetchAnew(), key);
  }

  async create(
    object: { kind: ObjectKind; metadata: Partial<ObjectMeta> } & Record<string, unknown>,
  ): Promise<AnyObject> {
    const path = pathOf(object.kind, object.metadata.namespace);
    const created = lighten(await this.api.send<AnyObject>('POST', path, { body: object }));
    this.cache.put(created);
    return created;
  }

  async remove(object: AnyObject): Promise<void> {
    const body = { preconditions: { uid: object.metadata.uid, resourceVersion: object.metadata.resourceVersion } };
    await this.api.send('DELETE', pathTo(object), { body }).catch(ignoring(404, 409));
  }

  /** It fails with 409 if anyone has changed the object since. */
  async patch<One extends AnyObject>(
    object: One,
    {
      metadata,
      ...rest
    }: {
      metadata: { labels?: Marks; annotations?: Marks } & Pick<ObjectMeta, 'finalizers' | 'ownerReferences'>;
      data?: Marks;
    },
  ): Promise<One> {
    const body = { ...rest, metadata: { ...metadata, resourceVersion: object.metadata.resourceVersion } };
    return this.written(await this.api.send<One>('PATCH', pathTo(object), { body, patch: 'merge' }));
  }

  /** Sets or removes these fields, and leaves the others to whoever writes them. `guard` names one that must be as known. */
  async setStatus<One extends Reconciled>(
    object: One,
    fields: NonNullable<One['status']>,
    guard?: string,
  ): Promise<One> {
    const known: Record<string, unknown> = object.status ?? {};
    const changes = Object.entries<unknown>(fields)
      .filter(([name, value]) => canonicalJson(value) !== canonicalJson(known[name]))
      .map(([name, value]) => ({ op: value === undefined ? 'remove' : 'add', path: `/status/${name}`, value }));
    if (changes.length === 0) return object;
    const body = [
      { op: 'test', path: '/metadata/uid', value: object.metadata.uid },
      ...(guard ? [{ op: 'test', path: `/status/${guard}`, value: known[guard] ?? null }] : []),
      ...changes,
    ];
    return this.written(await this.api.send<One>('PATCH', `${pathTo(object)}/status`, { body, patch: 'json' }));
  }

  private written<One extends AnyObject>(answer: One): One {
    this.cache.update(lighten(answer));
    return answer;
  }
}

export function valueIn(secret: Objects['Secret'] | undefined, key: string): Buffer | undefined {
  // A ServiceAccount's token would carry its rights in the management cluster to whatever names it.
  if (secret?.type === 'kubernetes.io/service-account-token') return undefined;
  return secret?.data && Object.hasOwn(secret.data, key) ? Buffer.from(secret.data[key]!, 'base64') : undefined;
}
