import { recordSchema, type ClusterRecord } from '../../model/record.js';
import type { AnyCluster } from '../../model/resources.js';
import { parseStored } from '../planner/host-state.js';
import { ifStoreAnswers, storeOf } from './store-of.js';

/** The store's copy of the hosts' record. Nothing depends on it, so one that cannot be read counts as none. */
export async function readRecordCopy(cluster: AnyCluster): Promise<ClusterRecord | undefined> {
  try {
    const text = await ifStoreAnswers(storeOf(cluster)?.readRecord());
    return text === undefined ? undefined : parseStored(recordSchema, text, "The store's copy of the record");
  } catch {
    return undefined;
  }
}

export async function writeRecordCopy(cluster: AnyCluster, record: ClusterRecord): Promise<void> {
  const copy = await readRecordCopy(cluster);
  if (copy?.clusterId === record.clusterId && copy.generation >= record.generation) return;
  await storeOf(cluster)?.writeRecord(`${JSON.stringify(record)}\n`);
}
