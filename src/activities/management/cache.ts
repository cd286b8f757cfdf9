import type { AnyObject, NamespaceView, ObjectKind, ObjectRef, Objects } from '../../model/management/objects.js';

/** One of the two is undefined for an object that has come or gone. */
export type ChangeListener = (before: AnyObject | undefined, now: AnyObject | undefined) => void;

const versionOf = ({ metadata }: AnyObject): bigint => BigInt(metadata.resourceVersion);

/** The objects as they were last listed, watched or written. */
export class ObjectCache {
  onChange: ChangeListener = () => undefined;
  private readonly shelves = new Map<ObjectKind, Map<string, Map<string, AnyObject>>>();

  get<Kind extends ObjectKind>({ kind, namespace, name }: ObjectRef<Kind>): Objects[Kind] | undefined {
    return this.shelves.get(kind)?.get(namespace)?.get(name) as Objects[Kind] | undefined;
  }

  /** With no namespace, those of all. */
  list<Kind extends ObjectKind>(kind: Kind, namespace?: string): Objects[Kind][] {
    const ofKind = this.shelves.get(kind);
    const shelves = namespace === undefined ? [...(ofKind?.values() ?? [])] : [ofKind?.get(namespace)];
    return shelves.flatMap((shelf) => [...(shelf?.values() ?? [])]) as Objects[Kind][];
  }

  view(namespace: string): NamespaceView {
    return { get: (kind, name) => this.get({ kind, namespace, name }), list: (kind) => this.list(kind, namespace) };
  }

  /** A watch may bring a version that the answer to a write has overtaken. */
  put(object: AnyObject): void {
    const known = this.get({ kind: object.kind, ...object.metadata });
    if (known === undefined || versionOf(object) > versionOf(known)) this.set(known, object);
  }

  /** The answer to a write, which must not bring back an object that a watch has seen go. */
  update(object: AnyObject): void {
    if (this.get({ kind: object.kind, ...object.metadata })?.metadata.uid === object.metadata.uid) this.put(object);
  }

  remove({ kind, metadata: { namespace, name, uid } }: AnyObject): void {
    const known = this.get({ kind, namespace, name });
    if (known?.metadata.uid !== uid) return;
    const shelf = this.shelves.get(kind)!.get(namespace)!;
    shelf.delete(name);
    if (shelf.size === 0) this.shelves.get(kind)!.delete(namespace);
    this.onChange(known, undefined);
  }

  /** A listing outranks what is known, even with lower versions. */
  replace(kind: ObjectKind, namespace: string | undefined, all: AnyObject[]): void {
    const listed = new Set(all.map(({ metadata }) => metadata.uid));
    for (const known of this.list(kind, namespace)) if (!listed.has(known.metadata.uid)) this.remove(known);
    for (const object of all) {
      const known = this.get({ kind, ...object.metadata });
      if (known?.metadata.resourceVersion !== object.metadata.resourceVersion) this.set(known, object);
    }
  }

  private set(before: AnyObject | undefined, object: AnyObject): void {
    const { kind, metadata } = object;
    const ofKind = this.shelves.get(kind) ?? new Map<string, Map<string, AnyObject>>();
    const shelf = ofKind.get(metadata.namespace) ?? new Map<string, AnyObject>();
    this.shelves.set(kind, ofKind.set(metadata.namespace, shelf.set(metadata.name, object)));
    this.onChange(before, object);
  }
}
