import { checkApplied } from '../../../model/applied.js';
import type { Pruning } from '../../../model/backups/pruning.js';
import type { Policy } from '../../../model/backups/retention.js';
import { RefloatError, type Finding } from '../../../model/errors.js';
import { unfinishedEntry } from '../../../model/record.js';
import { DEFAULT_TIME_ZONE, type Keep } from '../../../model/spec/schedule.js';
import { failuresOf } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { Tenancy } from '../hosted/tenancy.js';
import { glance, seesEnough, type Glance } from './glance.js';

export function policyOf(operation: Operation, keep: Keep, clusterId: string): Policy {
  const timeZone = operation.target.cluster.spec.backup?.timeZone ?? DEFAULT_TIME_ZONE;
  return { keep, timeZone, clusterId, asOf: Date.now() };
}

/** Only the hosts know whose snapshots these are, which retention holds, and whether one may be needed now. */
function requireSight(operation: Operation, seen: Glance): void {
  if (seesEnough(operation, seen)) return;
  throw new RefloatError([
    ...seen.failures,
    {
      code: 'PRUNE_UNSAFE',
      message: 'Too few hosts answer to tell which retention was applied, or whether an operation is running.',
      remedy: 'Prune when they are back. `refloat snapshot delete` needs no host.',
    },
  ]);
}

function objectionsToPruning(operation: Operation, { busy, record }: Glance): Finding[] {
  if (busy.length > 0) return busy;
  const unfinished = unfinishedEntry(record);
  if (unfinished === undefined) return checkApplied(record, operation.asWritten);
  const message = `${unfinished.operation} is unfinished, and any snapshot may yet be needed.`;
  return [{ code: 'PRUNE_UNSAFE', message, remedy: 'Run `refloat status` for how to settle it.' }];
}

/** Whose snapshots are the cluster's, and why none may be deleted now. */
export async function lookBeforePruning(
  operation: Operation,
  title: string,
  { standsBack = false } = {},
): Promise<{ clusterId?: string; objections: Finding[] }> {
  if (operation.target.hosted) {
    const tenancy = new Tenancy(operation);
    const objections = await failuresOf(tenancy.look());
    return { clusterId: tenancy.found?.clusterId, objections };
  }
  const seen = await glance(operation, title);
  // A caller that stands back for another operation need not see any more than that one.
  if (!standsBack || seen.busy.length === 0) requireSight(operation, seen);
  return { clusterId: seen.record?.clusterId, objections: objectionsToPruning(operation, seen) };
}

export function pruneStore(operation: Operation, policy: Policy): Promise<Pruning> {
  const { cluster } = operation.target;
  return operation.step('delete old snapshots', { timeout: 'transfer' }).prune({ cluster, policy });
}
