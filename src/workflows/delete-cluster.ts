import { uuid4 } from '@temporalio/workflow';
import { checkDeletion, doomedIn, lastToSave } from '../model/build/deletion.js';
import { hostOf, type Scene } from '../model/build/scene.js';
import { RefloatError, refuseIfAny } from '../model/errors.js';
import { stalePlan, type Report } from '../model/operation.js';
import { deletionPlan } from '../model/plans/deletion.js';
import { firstRecord } from '../model/record.js';
import { hostsOf, liveClusters, peerOf, type LiveCluster } from '../model/survey.js';
import { allOf } from './engine/failures.js';
import { PLANNED, type Conclusion, type Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { removeSchedules } from './steps/backups/schedules.js';
import { clear } from './steps/build/hosts.js';
import { lookAtScene, requireFree } from './steps/build/scene.js';
import { Tenure } from './steps/build/tenure.js';
import { deleteHosted } from './steps/hosted/delete.js';
import { deleteKubernetes } from './steps/nodes/delete.js';
import { suggestWithout } from './steps/observe.js';
import { saveSnapshotFirst } from './steps/rollout/plan.js';

type Deleting = Operation<'deleteCluster'>;

function toBeSaved({ options }: Deleting, scene: Scene): LiveCluster | undefined {
  if (scene.cluster.spec.backup === undefined || options.snapshot === false) return undefined;
  const [live] = liveClusters(doomedIn(scene), scene.record);
  return lastToSave(live, scene.record);
}

async function takeDown(operation: Deleting, tenure: Tenure): Promise<Conclusion> {
  const { id, target } = operation;
  const { scene, hosts, held } = tenure;
  const doomed = doomedIn(scene);
  refuseIfAny([
    ...scene.sites.filter((site) => hosts.includes(hostOf(site))).flatMap(({ failures }) => failures),
    ...checkDeletion(scene, operation.worker),
  ]);
  if (hostsOf(doomed).join() !== hosts.join()) throw new RefloatError(stalePlan('the members have changed'));
  const live = toBeSaved(operation, scene);
  operation.failure = { outcome: 'failed', summary: `No last snapshot could be taken, so ${target.name} still runs.` };
  const snapshot = live && (await saveSnapshotFirst(tenure, live, `final-${id}`));

  operation.phase('take down');
  held.passPointOfNoReturn(`${target.name} is only partly taken down, and no data was deleted. Run this again.`);
  const schedules = await removeSchedules(operation, scene.record?.clusterId);
  await tenure.note({ ready: [], leftOut: [] }, hosts);
  await allOf(doomed.map((member) => clear(tenure, member, id, { keepsCaKey: true })));
  await tenure.look();

  for (const host of operation.options.without ?? [])
    operation.next.push(`${host} was not contacted. If it has a member, run this again once it is back.`);
  if (snapshot)
    operation.next.push(`The last snapshot is ${snapshot}. docs/etcd-clusters.md says how to come back from it.`);
  return {
    summary: `${target.name} is stopped, and its data is set aside.`,
    hosts: tenure.states(),
    result: { changed: true, snapshot, schedules, setAside: Object.fromEntries(tenure.setAside) },
  };
}

async function deleteRunbook(operation: Deleting): Promise<Conclusion> {
  const { cluster, name } = operation.target;
  if (cluster.kind === 'Cluster' && cluster.spec.version) return deleteKubernetes(operation);
  if (cluster.kind !== 'EtcdCluster') {
    const message = `${name} has no spec.version, so Refloat does not manage its nodes.`;
    throw new RefloatError({ code: 'NOT_SUPPORTED', message, remedy: `Use ${cluster.spec.distribution}'s own tools.` });
  }
  const scene = await lookAtScene(operation);
  await requireFree(operation, scene, scene.sites.map(hostOf));
  const unseen = scene.sites.filter(({ role }) => role === 'member').flatMap(({ failures }) => failures);
  refuseIfAny([...unseen.map(suggestWithout), ...checkDeletion(scene, operation.worker)]);
  const doomed = doomedIn(scene);
  if (doomed.length === 0)
    return { summary: `No host has a member of ${name}. Nothing was changed.`, result: { changed: false } };

  if (!(await operation.agree(deletionPlan(scene, toBeSaved(operation, scene) !== undefined)))) return PLANNED;
  const record = scene.record ?? firstRecord(uuid4(), { members: doomed.map(peerOf), leftOut: [] });
  const tenure = new Tenure(operation, { ...scene, record }, hostsOf(doomed), record);
  return tenure.run(() => takeDown(operation, tenure));
}

/** Takes a cluster down and frees its hosts. Its data is set aside, and its snapshots stay. */
export function deleteCluster(input: unknown): Promise<Report> {
  return runOperation('deleteCluster', input, deleteRunbook, deleteHosted);
}
