import { uuid4 } from '@temporalio/workflow';
import { kubernetesVersionOf } from '../../../model/checks/kubernetes.js';
import { RefloatError, type Finding } from '../../../model/errors.js';
import { firstRecord, type ClusterRecord } from '../../../model/record.js';
import type { Situation } from '../../../model/situation.js';
import type { Manifest } from '../../../model/snapshot.js';
import { leaderLast, serversOf, type LiveCluster } from '../../../model/survey.js';
import { asRefloatError } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import { peersIn } from '../members/seats.js';
import { writeRecordCopy } from '../record-copy.js';
import { siteRequestOf } from '../site/keep.js';

const NOT_THE_MEMBERS_FAULT = /^(CANCELLED|ALARM_CORRUPT|REFERENCE_UNRESOLVED|(STORE|BACKUP_KEY|SCRATCH)_.*)$/;

/** A cluster gets its id with its first snapshot. Hosts are asked in order, so that two first snapshots agree on it. */
async function identify(operation: Operation, live: LiveCluster, known: ClusterRecord | undefined): Promise<string> {
  const members = peersIn(live.listed);
  let record = known ?? firstRecord(uuid4(), { etcdClusterId: live.etcdClusterId, members, leftOut: [] });
  for (const { host } of live.serving.filter((member) => member.record === undefined)) {
    // A host that cannot keep a record must not cost the cluster its backup.
    const seeding = operation.quietly({ host, reconnectMs: 0 }).seedRecord({ ...operation.seat(host), record });
    record = (await seeding.catch(() => undefined))?.record ?? record;
  }
  await writeRecordCopy(operation, record);
  return record.clusterId;
}

/**
 * Saves a snapshot from any serving member, and looks at no permit. Followers go first, to spare the leader.
 * `afterFailure` is called when a member has failed, and throws if no other should be tried.
 */
export async function saveSnapshotOf(
  operation: Operation,
  seen: Pick<Situation, 'members' | 'apiOnly' | 'record'>,
  live: LiveCluster,
  name: string,
  afterFailure?: () => Promise<void>,
): Promise<Manifest> {
  const { cluster, layout } = operation.target;
  const { distribution } = layout;
  const request = {
    cluster,
    name,
    clusterId: await identify(operation, live, seen.record),
    etcdClusterId: live.etcdClusterId,
    site: siteRequestOf(operation, seen),
    mayWait: operation.kind === 'snapshotSave',
    kubernetes: distribution === 'etcd' ? undefined : { distribution, version: kubernetesVersionOf(serversOf(seen)) },
  };
  const failures: Finding[] = [];
  for (const member of leaderLast(live.serving)) {
    try {
      return await operation
        .step('stream a snapshot', { host: member.host, timeout: 'transfer', reconnectMs: BRIEF_PATIENCE_MS })
        .saveSnapshot({ ...operation.contact(member), ...request });
    } catch (error) {
      failures.push(...asRefloatError(error).findings);
      if (failures.some(({ code }) => NOT_THE_MEMBERS_FAULT.test(code))) break;
      await afterFailure?.();
    }
  }
  throw new RefloatError(failures);
}
