// What a key in etcd stands for: a Kubernetes object, or just itself.
import { BUILT_IN_KINDS } from './built-in-kinds.js';

/** A kind of object. */
export interface Resource {
  /** Under the API server's prefix. */
  folder: string;
  plural: string;
  /** Unknown for a built-in kind that is newer than Refloat, until one of its values has been read. */
  group?: string;
  /** Unknown for such a kind and for a custom resource, until then. */
  kind?: string;
  shortName?: string;
}

export interface ObjectName {
  resource: Resource;
  namespace?: string;
  name: string;
}

export interface Item {
  key: string;
  object?: ObjectName;
}

/** The API server's own records, which are no objects. */
const BOOKKEEPING = ['masterleases', 'peerserverleases', 'ranges'];
const CHURNING_KINDS = ['Event', 'Lease', 'LeaseCandidate'];
export const COMPACTION_KEY = 'compact_rev_key';
/** Some other program's keys may look like objects, each of a kind of its own. */
const MAX_RESOURCES = 5000;

/** Names the keys of one cluster, and remembers what it learns of their kinds. */
export class Catalog {
  private readonly resources = new Map<string, Resource>();
  private readonly root: string | undefined;

  /** `prefix` is the API server's `--etcd-prefix`. Without one, every key is plain. */
  constructor(readonly prefix: string | undefined) {
    this.root = prefix === undefined ? undefined : `${prefix}/`;
  }

  itemAt(key: string): Item {
    if (this.root === undefined || !key.startsWith(this.root)) return { key };
    const parts = key.slice(this.root.length).split('/');
    const [first = ''] = parts;
    // A custom resource is kept under GROUP/PLURAL, and its group always has a dot.
    const folder = parts.splice(0, first.includes('.') || first === 'services' ? 2 : 1).join('/');
    if (BOOKKEEPING.includes(first) || parts.length === 0 || parts.length > 2 || parts.includes('')) return { key };
    const resource = this.resourceIn(folder);
    const name = parts.pop() ?? '';
    return resource ? { key, object: { resource, namespace: parts[0], name } } : { key };
  }

  /** What is rewritten all the time, and means nothing once it is old. */
  isChurn({ key, object }: Item, isLeased: boolean): boolean {
    if (object) return CHURNING_KINDS.includes(object.resource.kind ?? '');
    return isLeased || this.isBookkeeping(key);
  }

  isBookkeeping(key: string): boolean {
    const { root } = this;
    return (
      root !== undefined && (key === COMPACTION_KEY || BOOKKEEPING.some((one) => key.startsWith(`${root}${one}/`)))
    );
  }

  private resourceIn(folder: string): Resource | undefined {
    let resource = this.resources.get(folder);
    if (resource || this.resources.size >= MAX_RESOURCES) return resource;
    const [plural = '', group] = folder.split('/').reverse();
    resource = { folder, plural, group, ...BUILT_IN_KINDS.get(folder) };
    this.resources.set(folder, resource);
    return resource;
  }
}

export function isBuiltIn({ folder }: Resource): boolean {
  return BUILT_IN_KINDS.has(folder) || !folder.includes('.');
}

/** A custom resource has its group, since two of them may share a kind. */
export function kindOf(resource: Resource): string {
  const { kind, plural, group } = resource;
  return isBuiltIn(resource) ? (kind ?? plural) : `${kind ?? plural}.${group}`;
}

/** KIND/NAMESPACE/NAME, KIND/NAME, or the key. */
export function nameOf({ key, object }: Item): string {
  return object ? [kindOf(object.resource), object.namespace ?? [], object.name].flat().join('/') : key;
}

/** The start of a plain key, up to its first slash that follows something else. */
export function folderOfKey(key: string): string {
  return /^\/*[^/]+\//.exec(key)?.[0] ?? '';
}
