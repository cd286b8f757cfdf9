import { Catalog, type Item } from '../../model/contents/items.js';
import { groupOf } from '../../model/kube-object.js';
import type { SnapshotFacts } from '../../model/snapshot.js';
import { HEADER_BYTES, readHeader } from './bolt-header.js';
import { BoltReader } from './bolt-reader.js';
import { isTombstone, keyOfRecord, valueOfRecord } from './etcd-schema.js';
import { DEFAULT_PREFIX } from './kubernetes-keys.js';
import { typeOfObject } from './kubernetes-objects.js';
import { LiveKeys } from './live-keys.js';
import { numberAt } from './protobuf.js';
import { SnapshotFile } from './snapshot-file.js';

/** Of etcd's KeyValue message. */
const FIELD = { modRevision: 3, lease: 6 };

/** A live key. Its buffers are valid only during the visit. */
export interface Entry {
  readonly key: Buffer;
  /** Empty where only keys were read. */
  readonly value: Buffer;
  readonly modRevision: number;
  readonly isLeased: boolean;
}

/** Shows `visit` every live key once, in no useful order. */
export type Entries = (visit: (entry: Entry) => void) => Promise<void>;

/** Most visits need only the key, so the rest is decoded when it is asked for. */
class StoredEntry implements Entry {
  constructor(
    readonly key: Buffer,
    private readonly record: Buffer,
  ) {}

  get value(): Buffer {
    return valueOfRecord(this.record);
  }

  get modRevision(): number {
    return numberAt(this.record, FIELD.modRevision);
  }

  get isLeased(): boolean {
    return numberAt(this.record, FIELD.lease) !== 0;
  }
}

/** `onPause` is called every few milliseconds. It may hold the walk up, or throw to end it. */
export function entriesOf(plainPath: string, onPause: () => void | Promise<void> = () => undefined): Entries {
  return (visit) =>
    SnapshotFile.with(plainPath, plainPath, async (file) => {
      // From the newest revision back, so that a key's first record is its last word.
      const reader = new BoltReader(file, readHeader(file.label, file.head(HEADER_BYTES)), onPause, 'backwards');
      const bucket = (await reader.buckets()).find(({ key }) => key.toString() === 'key');
      if (!bucket) throw reader.damage('it has no keys');
      const seen = new LiveKeys();
      await reader.walk(bucket, ({ key: revision, value: record }) => {
        const key = keyOfRecord(record);
        if (!key) throw reader.damage('the record of a key is damaged');
        if (key.length > 0 && seen.add(key) && !isTombstone(revision)) visit(new StoredEntry(key, record));
      });
    });
}

/** For the first of these snapshots that holds a Kubernetes cluster. */
export function catalogOf(...facts: Pick<SnapshotFacts, 'kubernetes'>[]): Catalog {
  const contents = facts.find(({ kubernetes }) => kubernetes)?.kubernetes;
  return new Catalog(contents && (contents.etcdPrefix ?? DEFAULT_PREFIX));
}

/** Names an entry, and learns its kind from its value if the catalog does not know it yet. */
export function itemOf(catalog: Catalog, entry: Pick<Entry, 'key' | 'value'>): Item {
  const item = catalog.itemAt(entry.key.toString());
  const resource = item.object?.resource;
  const type = resource && resource.kind === undefined ? typeOfObject(entry.value) : undefined;
  if (resource && type) Object.assign(resource, { kind: type.kind, group: resource.group ?? groupOf(type.apiVersion) });
  return item;
}
