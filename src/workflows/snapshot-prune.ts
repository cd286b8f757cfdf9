import { describePruning, prunePlan, type Pruning } from '../model/backups/pruning.js';
import { RefloatError, refuseIfAny } from '../model/errors.js';
import { stalePlan, type Report } from '../model/operation.js';
import { PLANNED, type Conclusion, type Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { lookBeforePruning, policyOf, pruneStore } from './steps/backups/prune.js';

async function prune(operation: Operation<'snapshotPrune'>): Promise<Conclusion> {
  const { name, cluster } = operation.target;
  const { yes, dryRun } = operation.options;
  const keep = cluster.spec.backup?.keep;
  operation.hosts = [];
  if (keep === undefined) {
    const message = `${name} has no backup.keep, so every snapshot is kept.`;
    throw new RefloatError({ code: 'RETENTION_NOT_SET', message, remedy: 'Add one, such as keep: { last: 24 }.' });
  }

  const { objections, clusterId } = await lookBeforePruning(operation, 'look at the hosts');
  // A dry run is how a person tries a new retention before applying it.
  if (!dryRun) refuseIfAny(objections);
  // A cluster with no record has never had a snapshot, so none in the store is its own.
  const policy = policyOf(operation, keep, clusterId ?? '');
  const weigh = (): Promise<Pruning> => operation.step('weigh the snapshots').planPrune({ cluster, policy });
  const planned = await weigh();
  if (planned.deleted.count === 0 && !dryRun) return { summary: describePruning(planned), result: { ...planned } };

  const warnings = objections.map(({ message, remedy }) => `A prune would be refused. ${message} ${remedy}`);
  if (!(await operation.agree(prunePlan(name, policy, planned, warnings))))
    return { ...PLANNED, result: { ...planned } };
  if (!yes) {
    refuseIfAny((await lookBeforePruning(operation, 'check that the plan still holds')).objections);
    if ((await weigh()).digest !== planned.digest)
      throw new RefloatError(stalePlan('the snapshots to delete have changed'));
  }

  operation.phase('prune');
  operation.failure = { outcome: 'failed', summary: 'Some of the snapshots to delete may still be there.' };
  const pruned = await pruneStore(operation, policy);
  return { summary: describePruning(pruned), result: { ...pruned } };
}

/** Deletes the snapshots that `backup.keep` does not keep. */
export function snapshotPrune(input: unknown): Promise<Report> {
  return runOperation('snapshotPrune', input, prune, prune);
}
