import { uuid4 } from '@temporalio/workflow';
import type { SaveRequest } from '../activities/backups/save.js';
import { kubernetesVersionOf } from '../model/checks/kubernetes.js';
import { servingCluster } from '../model/checks/serving.js';
import { RefloatError, refuseIfAny, type Finding } from '../model/errors.js';
import type { Report } from '../model/operation.js';
import { firstRecord, type ClusterRecord } from '../model/record.js';
import { checkSnapshotName, type Manifest } from '../model/snapshot.js';
import type { LiveCluster } from '../model/survey.js';
import { countOf, formatBytes } from '../model/units.js';
import { asRefloatError, failuresOf } from './engine/failures.js';
import type { Conclusion, Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { BRIEF_PATIENCE_MS, OPTIONAL } from './engine/steps.js';
import { checkPermits, findRecord, survey } from './steps/observe.js';

type Save = Operation<'snapshotSave'>;

/** A cluster gets its id with its first snapshot. Hosts are asked in order, so that two first snapshots agree on it. */
async function identify(operation: Save, live: LiveCluster, known: ClusterRecord | undefined): Promise<string> {
  const members = live.listed.map(({ name, peerUrls }) => ({ name, peerUrls }));
  let record = known ?? firstRecord(uuid4(), { etcdClusterId: live.etcdClusterId, members, leftOut: [] });
  for (const { host } of live.serving.filter((member) => member.record === undefined)) {
    // A host that cannot keep a record must not cost the cluster its backup.
    const seeding = operation.quietly({ host, reconnectMs: 0 }).seedRecord({ ...operation.seat(host), record });
    record = (await seeding.catch(() => undefined))?.record ?? record;
  }
  await failuresOf(operation.quietly(OPTIONAL).writeRecordCopy({ cluster: operation.target.cluster, record }));
  return record.clusterId;
}

/** Followers go first, to spare the leader. */
async function saveFromAny(
  operation: Save,
  live: LiveCluster,
  origin: Pick<SaveRequest, 'name' | 'clusterId' | 'kubernetes'>,
): Promise<Manifest> {
  const failures: Finding[] = [];
  const request = { cluster: operation.target.cluster, ...origin, etcdClusterId: live.etcdClusterId };
  for (const member of live.serving.toSorted((a, b) => Number(a.status?.isLeader) - Number(b.status?.isLeader))) {
    try {
      return await operation
        .step('stream a snapshot', { host: member.host, timeout: 'transfer', reconnectMs: BRIEF_PATIENCE_MS })
        .saveSnapshot({ ...operation.contact(member), ...request });
    } catch (error) {
      failures.push(...asRefloatError(error).findings);
      if (failures.some(({ code }) => code === 'CANCELLED' || code.startsWith('STORE_'))) break;
    }
  }
  throw new RefloatError(failures);
}

async function save(operation: Save): Promise<Conclusion> {
  const { cluster } = operation.target;
  const name = operation.options.name ?? operation.id;
  checkSnapshotName(name);
  if (await operation.quietly().findSnapshot({ cluster, name })) {
    const message = `The store already has a snapshot named ${name}.`;
    throw new RefloatError({ code: 'SNAPSHOT_EXISTS', message, remedy: 'Choose another name, or delete that one.' });
  }

  const { members, apiOnly, failures } = await survey(operation, { title: 'look at the hosts', reconnectMs: 0 });
  const record = await findRecord(operation, members);
  refuseIfAny(await checkPermits(operation, { members, apiOnly, record }, false));
  const live = servingCluster({ members, record }, failures);

  operation.phase('save');
  operation.failure = { outcome: 'failed', summary: 'No snapshot was saved. The cluster was not changed.' };
  const { distribution } = operation.target.layout;
  const kubernetes =
    distribution === 'etcd' ? undefined : { distribution, version: kubernetesVersionOf([...members, ...apiOnly]) };
  const manifest = await saveFromAny(operation, live, {
    name,
    clusterId: await identify(operation, live, record),
    kubernetes,
  });

  operation.next.push(...failures.map(({ host, message }) => `${host} could not be looked at: ${message}`));
  const { keyCount, revision, size, sourceHost } = manifest;
  return {
    summary: `Saved ${name}: ${countOf(keyCount, 'key')} at revision ${revision}, ${formatBytes(size)}.`,
    hosts: [{ host: sourceHost, state: 'gave the snapshot' }],
    result: { ...manifest },
  };
}

export function snapshotSave(input: unknown): Promise<Report> {
  return runOperation('snapshotSave', input, save);
}
