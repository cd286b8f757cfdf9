// The steps of `restore --only` that are the same for every kind of cluster.
import type { PartRequest } from '../../../activities/partial/request.js';
import type { PartOutcome } from '../../../activities/partial/restore-part.js';
import { stalePart } from '../../../model/checks/partial.js';
import type { Filter } from '../../../model/contents/filter.js';
import type { PartTally } from '../../../model/contents/part-tally.js';
import { RefloatError } from '../../../model/errors.js';
import { NO_VOLUME_DATA, notesOf } from '../../../model/plans/partial.js';
import type { SnapshotSource } from '../../../model/source.js';
import type { Conclusion, Operation } from '../../engine/operation.js';

type Restore = Operation<'restore'>;

export function partOf(
  { id, options }: Restore,
  { name, path, facts, manifest }: SnapshotSource,
  only: Filter,
): Omit<PartRequest, 'way'> {
  const { overwrite = false, encryptionConfig } = options;
  const kubernetes = facts.kubernetes && {
    ...facts.kubernetes,
    version: manifest?.kubernetes?.version ?? facts.kubernetes.version,
  };
  return { operation: id, snapshot: { name, path, kubernetes }, only, overwrite, encryptionConfig };
}

export function findMissing(
  operation: Restore,
  request: PartRequest,
  title = 'find what is missing',
): Promise<PartOutcome> {
  return operation.step(title, { timeout: 'transfer' }).planPart(request);
}

/** `planned` is the digest of what was approved. `record` notes that the request has begun, and then that it is done. */
export async function writePart(
  operation: Restore,
  request: PartRequest,
  planned: string,
  record: (isDone: boolean) => Promise<void>,
): Promise<PartTally> {
  operation.failure = { outcome: 'refused', summary: 'Nothing was changed.' };
  const now = operation.options.yes ? undefined : await findMissing(operation, request, 'see that the same is missing');
  if (now && now.digest !== planned) throw stalePart();

  await record(false);
  operation.phase('restore');
  const summary = 'It ended partway, and what it had written stays. Restoring again brings back the rest.';
  operation.failure = { outcome: 'failed', summary };
  const { tally } = await operation
    .step('bring back what is missing', { timeout: 'transfer' })
    .restorePart({ ...request, approved: planned });
  if (tally.failed === 0) await record(true);
  return tally;
}

export function concludePart(
  operation: Restore,
  { snapshot, way, overwrite }: PartRequest,
  tally: PartTally,
): Conclusion {
  const { created, overwritten, kept, skipped, failed, failures } = tally;
  const counts = [
    `${created.count} brought back`,
    ...(overwrite ? [`${overwritten.count} overwritten`] : []),
    `${kept.count} left alone`,
    ...(skipped.count > 0 ? [`${skipped.count} left out`] : []),
    ...(failed > 0 ? [`${failed} refused`] : []),
  ];
  const summary = `Restored part of ${operation.target.name} from ${snapshot.name}: ${counts.join(', ')}.`;
  const conclusion = {
    summary: 'site' in way || way.servers.length > 0 ? `${summary} ${NO_VOLUME_DATA}` : summary,
    hosts: [],
    result: { source: snapshot.name, ...tally, failures: undefined },
  };
  operation.next.push(...notesOf(tally));
  if (!overwrite && created.count === 0 && kept.count > 0)
    operation.next.push('Nothing was missing. To put back what has changed, add --overwrite.');
  if (failed === 0) return conclusion;
  operation.failure = { ...conclusion, outcome: 'failed' };
  throw new RefloatError(failures);
}
