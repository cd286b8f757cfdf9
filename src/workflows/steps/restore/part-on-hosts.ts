// `restore --only`: brings back what was lost, through the front door, while the cluster serves.
import type { HostsWay } from '../../../activities/partial/request.js';
import { checkPartial } from '../../../model/checks/partial.js';
import { servingCluster } from '../../../model/checks/serving.js';
import type { Filter } from '../../../model/contents/filter.js';
import { refuseIfAny } from '../../../model/errors.js';
import { clusterNow, takeOverWarnings } from '../../../model/plans/common.js';
import { partialPlan } from '../../../model/plans/partial.js';
import { sourceFacts } from '../../../model/plans/restore.js';
import { withRequest } from '../../../model/record.js';
import { earlierRunOf, type Situation } from '../../../model/situation.js';
import type { SnapshotSource } from '../../../model/source.js';
import { serversOf } from '../../../model/survey.js';
import { PLANNED, type Conclusion, type Operation } from '../../engine/operation.js';
import { holding } from '../holding.js';
import { apiContact } from '../kubernetes.js';
import { concludePart, findMissing, partOf, writePart } from './part.js';
import { alreadyRun } from './report.js';

function wayInto(operation: Operation<'restore'>, situation: Situation): HostsWay {
  const servers = serversOf(situation).flatMap((server) => {
    const contact = apiContact(operation, server);
    const file = operation.distribution.liveEncryptionConfig?.(server) ?? server.kubernetes?.settings.encryptionConfig;
    return contact ? { ...contact, encryptionConfig: file } : [];
  });
  const [member] = servingCluster(situation).serving;
  return { member: operation.contact(member), revision: member.status!.revision, servers };
}

export async function restorePart(
  operation: Operation<'restore'>,
  situation: Situation,
  source: SnapshotSource,
  only: Filter,
): Promise<Conclusion> {
  const { id, options, target } = operation;
  const { requestId } = options;
  const earlier = requestId === undefined ? undefined : earlierRunOf(situation, requestId);
  if (earlier?.verified) return alreadyRun(earlier);
  refuseIfAny(checkPartial(situation, source, { ...options, only }, earlier?.operation));

  const request = { ...partOf(operation, source, only), way: wayInto(operation, situation) };
  const { tally, digest, host } = await findMissing(operation, request);
  const setting = {
    cluster: target.name,
    host,
    isByApi: request.way.servers.length > 0,
    facts: [clusterNow(situation), ...sourceFacts(situation, source)],
    warnings: takeOverWarnings(situation),
  };
  if (!(await operation.agree(partialPlan(setting, source, request, tally)))) return PLANNED;

  const written = await holding(operation, situation, (cluster) => {
    const record = async (verified: boolean): Promise<void> => {
      if (requestId !== undefined)
        await cluster.writeRecord(withRequest(cluster.record, { id: requestId, operation: id, verified }));
    };
    return writePart(operation, { ...request, way: wayInto(operation, cluster.situation) }, digest, record);
  });
  // Outside the hold, since a refused object is nothing to roll back.
  return concludePart(operation, request, written);
}
