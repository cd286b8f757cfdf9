import type { SnapshotFacts } from '../../model/snapshot.js';
import type { Entry } from './bolt-format.js';
import type { BoltReader } from './bolt-reader.js';
import { notEtcd } from './errors.js';
import {
  COMPACTION_KEYS,
  decodeAlarm,
  decodeMember,
  decodeRevision,
  isRevision,
  isTombstone,
  keyOfRecord,
} from './etcd-schema.js';
import { DEFAULT_PREFIX, hasAt, KubernetesKeys } from './kubernetes-keys.js';
import { LiveKeys } from './live-keys.js';

export type Contents = Omit<SnapshotFacts, 'bytes' | 'sha256' | 'hasChecksum'>;

/** Walks every bucket, so that damage anywhere is found, and gathers what the file says of its cluster. */
export async function readContents(reader: BoltReader, label: string): Promise<Contents> {
  const unread = new Map((await reader.buckets()).map((bucket) => [bucket.key.toString('latin1'), bucket]));
  const take = (name: string): Entry | undefined => {
    const bucket = unread.get(name);
    unread.delete(name);
    return bucket;
  };
  const entriesOf = async (bucket: Entry | undefined): Promise<Entry[]> => (bucket ? reader.entries(bucket) : []);

  const keyBucket = take('key');
  if (!keyBucket || !unread.has('meta')) throw notEtcd(label, 'it is the bbolt database of some other program');

  const meta = await entriesOf(take('meta'));
  const cluster = await entriesOf(take('cluster'));
  const auth = await entriesOf(take('auth'));
  const alarms = await entriesOf(take('alarm'));
  const members = (await entriesOf(take('members'))).map(({ key, value }) => {
    const member = decodeMember(key, value);
    if (!member) throw reader.damage('its list of members is damaged');
    return member;
  });
  const { newest, keyCount, kubernetes } = await readKeys(reader, keyBucket);
  for (const bucket of unread.values()) await reader.walk(bucket, () => undefined);

  const compactions = COMPACTION_KEYS.flatMap((name) => valueOf(meta, name) ?? []);
  if (!compactions.every(isRevision)) throw reader.damage('its compaction revision is damaged');

  return {
    revision: compactions
      .map(decodeRevision)
      .reduce((a, b) => (a > b ? a : b), newest)
      .toString(),
    keyCount,
    clusterVersion: minorVersion(valueOf(cluster, 'clusterVersion') ?? valueOf(meta, 'storageVersion')),
    members,
    authEnabled: valueOf(auth, 'authEnabled')?.[0] === 1,
    alarms: [...new Set(alarms.map(({ key }) => decodeAlarm(key)))],
    ...(kubernetes && { kubernetes }),
  };
}

/** Replays the history of puts and deletes, as etcd does when it starts. */
async function readKeys(
  reader: BoltReader,
  bucket: Entry,
): Promise<Pick<Contents, 'keyCount' | 'kubernetes'> & { newest: bigint }> {
  const [registry, others] = [new LiveKeys(), new LiveKeys()];
  const registryFolder = `${DEFAULT_PREFIX}/`;
  const telling = new KubernetesKeys();
  let newest = 1n;
  await reader.walk(bucket, ({ key: revision, value: record }) => {
    if (!isRevision(revision)) throw reader.damage(`the revision after ${newest} is damaged`);
    newest = decodeRevision(revision);
    const key = keyOfRecord(record);
    if (!key) throw reader.damage(`the record of revision ${newest} is damaged`);
    if (key.length === 0) return;
    const live = !isTombstone(revision);
    (hasAt(key, 0, registryFolder) ? registry : others).set(key, live);
    telling.see(key, record, live);
  });
  const prefix = telling.prefix(registry.count > 0);
  return {
    newest,
    keyCount: registry.count + others.count,
    kubernetes: prefix === undefined ? undefined : telling.contents(prefix),
  };
}

function valueOf(entries: Entry[], name: string): Buffer | undefined {
  return entries.find(({ key }) => key.toString() === name)?.value;
}

function minorVersion(version: Buffer | undefined): string | undefined {
  return /^[0-9]+\.[0-9]+/.exec(version?.toString() ?? '')?.[0];
}
