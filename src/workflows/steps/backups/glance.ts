import type { Finding } from '../../../model/errors.js';
import type { ClusterRecord } from '../../../model/record.js';
import type { Survey } from '../../../model/survey.js';
import type { Operation } from '../../engine/operation.js';
import { checkPermits, findRecord, survey } from '../observe.js';

export interface Glance extends Survey {
  record?: ClusterRecord;
  /** A finding for each operation that holds the cluster. */
  busy: Finding[];
}

/** A look that waits for no host, and refuses nothing. */
export async function glance(
  operation: Operation,
  title: string,
  { without, takeOver = false }: { without?: string[]; takeOver?: boolean } = {},
): Promise<Glance> {
  const seen = await survey(operation, { title, without, reconnectMs: 0 });
  const record = await findRecord(operation, seen.members);
  return { ...seen, record, busy: await checkPermits(operation, { ...seen, record }, takeOver) };
}

/** Fewer than half of the members may all have missed the newest record, and the newest permit. */
export function seesEnough(operation: Operation, { members, record }: Glance): boolean {
  const { hosts, layout } = operation.target;
  const expected = record?.current.members.length ?? layout.external?.etcd.length ?? hosts.length;
  return members.length > 0 && members.length * 2 >= expected;
}
