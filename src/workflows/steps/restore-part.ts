// `restore --only`: brings back what was lost, through the front door, while the cluster serves.
import { servingCluster } from '../../model/checks/serving.js';
import { checkPartial } from '../../model/checks/partial.js';
import type { Filter } from '../../model/contents/filter.js';
import type { PartTally } from '../../model/contents/part-tally.js';
import { RefloatError, refuseIfAny } from '../../model/errors.js';
import { NO_VOLUME_DATA, notesOf, partialPlan } from '../../model/plans/partial.js';
import { withRequest } from '../../model/record.js';
import { earlierRunOf, type Situation } from '../../model/situation.js';
import type { SnapshotSource } from '../../model/source.js';
import { serversOf } from '../../model/survey.js';
import type { PartRequest } from '../../activities/partial/request.js';
import { PLANNED, type Conclusion, type Operation } from '../engine/operation.js';
import type { HeldCluster } from '../held-cluster.js';
import { holding } from './holding.js';
import { apiContact } from './kubernetes.js';
import { alreadyRun } from './restore-report.js';

type Restore = Operation<'restore'>;

const AGAIN = 'Restoring again brings back the rest.';

function requestOf(operation: Restore, situation: Situation, source: SnapshotSource, only: Filter): PartRequest {
  const { overwrite = false, encryptionConfig } = operation.options;
  const servers = serversOf(situation).flatMap((server) => {
    const contact = apiContact(operation, server);
    const file = operation.distribution.liveEncryptionConfig?.(server) ?? server.kubernetes?.settings.encryptionConfig;
    return contact ? { ...contact, encryptionConfig: file } : [];
  });
  const snapshot = { name: source.name, path: source.path, kubernetes: source.facts.kubernetes };
  const member = operation.contact(servingCluster(situation).serving[0]);
  return { operation: operation.id, snapshot, only, overwrite, member, servers, encryptionConfig };
}

async function write(
  operation: Restore,
  cluster: HeldCluster,
  request: PartRequest,
  planned: string,
): Promise<PartTally> {
  const { yes, requestId } = operation.options;
  operation.failure = { outcome: 'refused', summary: 'Nothing was changed.' };
  if (
    !yes &&
    (await operation.step('see that the same is missing', { timeout: 'transfer' }).planPart(request)).digest !== planned
  ) {
    throw new RefloatError({
      code: 'PLAN_STALE',
      message: 'Since the plan was made, some of what it chose has been created, changed or deleted.',
      remedy: 'Run the command again, and read the new plan.',
    });
  }
  const since = servingCluster(cluster.situation).serving[0].status!.revision;
  const record = async (verified: boolean): Promise<void> => {
    if (requestId !== undefined)
      await cluster.writeRecord(withRequest(cluster.record, { id: requestId, operation: operation.id, verified }));
  };

  await record(false);
  operation.phase('restore');
  operation.failure = { outcome: 'failed', summary: `It ended partway, and what it had written stays. ${AGAIN}` };
  const { tally } = await operation
    .step('bring back what is missing', { timeout: 'transfer' })
    .restorePart({ ...request, since });
  if (tally.failed === 0) await record(true);
  return tally;
}

function conclude(operation: Restore, { snapshot, servers, overwrite }: PartRequest, tally: PartTally): Conclusion {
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
    summary: servers.length > 0 ? `${summary} ${NO_VOLUME_DATA}` : summary,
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

export async function restorePart(
  operation: Restore,
  situation: Situation,
  source: SnapshotSource,
  only: Filter,
): Promise<Conclusion> {
  const { options } = operation;
  const earlier = options.requestId === undefined ? undefined : earlierRunOf(situation, options.requestId);
  if (earlier?.verified) return alreadyRun(earlier);
  refuseIfAny(checkPartial(situation, source, { ...options, only }, earlier?.operation));

  const request = requestOf(operation, situation, source, only);
  const { tally, digest, host } = await operation
    .step('find what is missing', { timeout: 'transfer' })
    .planPart(request);
  const way = { host, isByApi: request.servers.length > 0 };
  if (!(await operation.agree(partialPlan(situation, source, { ...options, only }, tally, way)))) return PLANNED;

  let written = tally;
  await holding(operation, situation, async (cluster) => {
    written = await write(operation, cluster, requestOf(operation, cluster.situation, source, only), digest);
    return { summary: '' };
  });
  return conclude(operation, request, written);
}
