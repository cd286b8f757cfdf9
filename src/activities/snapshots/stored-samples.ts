import { HEADER_BYTES, readHeader } from './bolt-header.js';
import { BoltReader } from './bolt-reader.js';
import { isTombstone, keyOfRecord, valueOfRecord } from './etcd-schema.js';
import { hasAt } from './kubernetes-keys.js';
import { groupOfObject } from './kubernetes-objects.js';
import { LiveKeys } from './live-keys.js';
import { SnapshotFile } from './snapshot-file.js';

/** The resources that are not kept under their own name. */
const RENAMED = new Map([
  ['controllers', 'replicationcontrollers'],
  ['ingress', 'ingresses'],
  ['minions', 'nodes'],
  ['services/endpoints', 'endpoints'],
  ['services/specs', 'services'],
]);
const CORE = new Set(
  `configmaps endpoints events limitranges namespaces nodes persistentvolumeclaims persistentvolumes pods podtemplates
  replicationcontrollers resourcequotas secrets serviceaccounts services`.split(/\s+/),
);
const ENVELOPE = /^k8s:enc:([a-z0-9]+):(v[0-9]+):([^:]*):/;
const MAX_ENVELOPE_BYTES = 512;

/** One live object, which stands for all of its resource that are stored in the same way. */
export interface StoredSample {
  resource: string;
  /** Empty for the core group. Unknown when neither the key nor a readable value says it. */
  group?: string;
  /** Absent for plain text. */
  sealed?: { provider: string; version: string; keyName: string };
  key: Buffer;
  value: Buffer;
}

/** How a value is encrypted at rest. Undefined for plain text. */
export function sealOf(value: Buffer): StoredSample['sealed'] {
  if (!hasAt(value, 0, 'k8s:enc:')) return undefined;
  const [, provider, version = '', keyName = ''] = ENVELOPE.exec(value.toString('utf8', 0, MAX_ENVELOPE_BYTES)) ?? [];
  return provider === undefined ? undefined : { provider, version, keyName };
}

/** A custom resource is kept under GROUP/RESOURCE, and its group always has a dot. */
function resourceAt(path: string): Pick<StoredSample, 'resource' | 'group'> {
  const [first = '', second = ''] = path.split('/', 2);
  if (first.includes('.')) return { resource: second, group: first };
  const resource = RENAMED.get(`${first}/${second}`) ?? RENAMED.get(first) ?? first;
  return { resource, group: CORE.has(resource) ? '' : undefined };
}

/** Reads a snapshot that has passed inspection. It goes from the newest revision back, so a key's first is its last word. */
export function sampleStored(plainPath: string, prefix: string, signal?: AbortSignal): Promise<StoredSample[]> {
  const folder = Buffer.from(`${prefix}/`).toString('latin1');
  const seen = new LiveKeys();
  const samples = new Map<string, StoredSample>();

  function see(revision: Buffer, record: Buffer): void {
    const key = keyOfRecord(record);
    if (!key || !hasAt(key, 0, folder)) return;
    const before = seen.count;
    seen.set(key, true);
    if (seen.count === before || isTombstone(revision)) return;

    const value = valueOfRecord(record);
    const { resource, group } = resourceAt(key.toString('latin1', folder.length));
    const sealed = sealOf(value);
    const id = `${group}/${resource}/${sealed?.provider}:${sealed?.version}:${sealed?.keyName}`;
    if (samples.has(id)) return;
    const sample = { resource, group: group ?? groupOfObject(value), sealed };
    // The rest is another program's, or the API server's own bookkeeping, which not even `*.*` encrypts.
    if (sealed || group !== undefined || sample.group) {
      samples.set(id, { ...sample, key: Buffer.from(key), value: Buffer.from(value) });
    }
  }

  return SnapshotFile.with(plainPath, plainPath, async (file) => {
    const meta = readHeader(file.label, file.head(HEADER_BYTES));
    const reader = new BoltReader(file, meta, () => signal?.throwIfAborted(), 'backwards');
    const bucket = (await reader.buckets()).find(({ key }) => key.toString() === 'key');
    if (bucket) await reader.walk(bucket, ({ key, value }) => see(key, value));
    return [...samples.values()];
  });
}
