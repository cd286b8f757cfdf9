import { uuid4 } from '@temporalio/workflow';
import { nodeSteps } from '../../../distributions/kubeadm/build/steps.js';
import { lastToSave } from '../../../model/build/deletion.js';
import { checkNotInside } from '../../../model/checks/kubernetes.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import type { Citizen } from '../../../model/kubeadm/census.js';
import { checkKnown, checkSharedHosts } from '../../../model/kubeadm/checks.js';
import { mayServe, type NodeScene } from '../../../model/kubeadm/scene.js';
import { stalePlan } from '../../../model/operation.js';
import { firstRecord } from '../../../model/record.js';
import { listOf } from '../../../model/units.js';
import { allOf } from '../../engine/failures.js';
import { PLANNED, type Conclusion, type Operation } from '../../engine/operation.js';
import { removeSchedules } from '../backups/schedules.js';
import { Crew, requireNodesFree } from './crew.js';
import { lookAtNodes } from './look.js';
import { saveSnapshotFirst } from './plan.js';
import { inBatches } from './workers.js';

type Deleting = Operation<'deleteCluster'>;

const namesOf = (citizens: Citizen[]): string[] => citizens.map(({ name }) => name);
const doomedIn = ({ citizens }: NodeScene): Citizen[] =>
  citizens.filter(
    ({ machine, presence }) => machine && presence !== 'foreign' && (machine.traces.length > 0 || machine.isUnfinished),
  );

function savesLast({ options }: Deleting, { cluster, live, record, exists }: NodeScene): boolean {
  if (cluster.spec.backup === undefined || options.snapshot === false || !exists) return false;
  return lastToSave(live, record) !== undefined;
}

async function takeDown(operation: Deleting, crew: Crew, planned: Citizen[]): Promise<Conclusion> {
  const { held } = crew;
  const { name } = operation.target;
  crew.catchUp(await lookAtNodes(operation, 'check that the plan still holds'));
  const { scene } = crew;
  if (namesOf(doomedIn(scene)).join() !== namesOf(planned).join()) {
    throw new RefloatError(stalePlan('the nodes have changed'));
  }
  const saves = savesLast(operation, scene);
  operation.failure = { outcome: 'failed', summary: `No last snapshot could be taken, so ${name} still runs.` };
  const snapshot = saves ? await saveSnapshotFirst(crew, `final-${operation.id}`) : undefined;

  operation.phase('take down');
  held.passPointOfNoReturn(`${name} is only partly taken down, and no data was deleted. Run this again.`);
  const schedules = await removeSchedules(operation, scene.record?.clusterId);
  const servers = namesOf(
    planned.filter((one) => one.machine!.isServer || (one.presence !== 'worker' && mayServe(one, scene.cluster))),
  );
  await crew.permits.take(servers);
  if (scene.exists) await crew.note({}, servers);
  const reset = async (host: string): Promise<void> => {
    await held.planner(host).apply(nodeSteps.reset(crew.work(host), { keepsKeys: servers.includes(host) }));
    crew.states.set(host, 'free');
  };
  // The servers go last, since their CA is how the workers are known to be this cluster's.
  await inBatches(
    crew,
    namesOf(planned).filter((host) => !servers.includes(host)),
    reset,
  );
  refuseIfAny(crew.failures.splice(0));
  await allOf(servers.map(reset));
  if (snapshot) operation.next.push(`The last snapshot is ${snapshot}.`);
  return {
    summary: `${name} is taken down, and its data is set aside.`,
    hosts: crew.hostStates(),
    result: { changed: true, snapshot, schedules },
  };
}

/** Resets every node of a Cluster that answers. Nothing is drained, since no pod has anywhere to go. */
export async function deleteKubernetes(operation: Deleting): Promise<Conclusion> {
  const { name } = operation.target;
  const scene = await lookAtNodes(operation, 'look at the hosts');
  await requireNodesFree(operation, scene);
  refuseIfAny(
    checkNotInside(
      scene.citizens.flatMap(({ server }) => server ?? []),
      operation.worker,
    ),
  );
  const doomed = doomedIn(scene);
  refuseIfAny([...checkKnown(scene), ...checkSharedHosts(scene, namesOf(doomed))]);
  const spared = namesOf(scene.citizens.filter(({ machine, presence }) => !machine || presence === 'foreign'));
  const note = `${listOf(spared)} cannot be reached, or is not known to be of ${name}, and is left as it is. \`kubeadm reset\` there frees it.`;
  if (spared.length > 0) operation.next.push(note);
  if (doomed.length === 0)
    return { summary: `No host has a node of ${name}. Nothing was changed.`, result: { changed: false } };

  const plan = {
    title: `Delete ${name}`,
    facts: [
      { label: 'Last snapshot', value: savesLast(operation, scene) ? 'yes' : 'none' },
      { label: 'Schedules', value: 'deleted' },
      { label: 'Kept', value: "etcd's data and the cluster's keys on each control-plane host, and every snapshot" },
    ],
    hosts: doomed.map((one) => ({
      host: one.name,
      steps: ['remove every pod, with its emptyDir volumes', "set the node's files aside"],
    })),
    warnings: [`${name} runs nothing from then on.`, ...(spared.length > 0 ? [note] : [])],
  };
  if (!(await operation.agree(plan))) return PLANNED;
  const crew = new Crew(operation, scene, scene.record ?? firstRecord(uuid4(), { members: [], leftOut: [] }));
  return crew.run(() => takeDown(operation, crew, doomed));
}
