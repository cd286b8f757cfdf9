import { recordSchema, type ClusterRecord } from '../../model/record.js';
import type { AnyCluster } from '../../model/resources.js';
import { parseStored } from '../planner/host-state.js';
import type { SnapshotStore } from '../store/store.js';
import { ifStoreAnswers, storeOf } from '../store/store-of.js';

const LEFT_ALONE_MS = 60_000;

/** When each store last failed to answer. An operation asks many times, and should wait for a dead store only once. */
const silentAt = new Map<string, number>();

/** Undefined if the store does not answer. A copy that cannot be read counts as none. */
async function askStore(store: SnapshotStore | undefined): Promise<{ copy?: ClusterRecord } | undefined> {
  if (!store || Date.now() - (silentAt.get(store.location) ?? 0) < LEFT_ALONE_MS) return undefined;
  const reading = store
    .readRecord()
    .then((text) => (text === undefined ? {} : { copy: parseStored(recordSchema, text, "The store's record") }))
    .catch(() => ({}));
  const answer = await ifStoreAnswers(reading);
  if (answer === undefined) silentAt.set(store.location, Date.now());
  return answer;
}

/** The store's copy of the hosts' record. Nothing depends on it. */
export async function readRecordCopy(cluster: AnyCluster): Promise<ClusterRecord | undefined> {
  return (await askStore(storeOf(cluster)))?.copy;
}

export async function writeRecordCopy(cluster: AnyCluster, record: ClusterRecord): Promise<void> {
  const store = storeOf(cluster);
  const answer = await askStore(store);
  if (!answer || (answer.copy?.clusterId === record.clusterId && answer.copy.generation >= record.generation)) return;
  await store?.writeRecord(`${JSON.stringify(record)}\n`);
}
