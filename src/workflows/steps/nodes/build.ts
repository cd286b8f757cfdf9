import { CancellationScope } from '@temporalio/workflow';
import { nodeSteps } from '../../../distributions/kubeadm/build/steps.js';
import type { Dress } from '../../../model/kubeadm/dressing.js';
import { joinersOf, upgradedBy, type NodePlan } from '../../../model/kubeadm/node-plan.js';
import { citizenOf, mayServe } from '../../../model/kubeadm/scene.js';
import { allOf, failuresOf } from '../../engine/failures.js';
import type { Crew } from './crew.js';
import { enterServer, prepare, settle } from './enter.js';
import { followEtcd } from './follow-etcd.js';
import { free, removeServer } from './leave.js';
import { upgradeServers } from './upgrade.js';
import { changeGroup, inBatches } from './workers.js';

/** All that `apply` has found to do to a Kubernetes cluster. */
export interface NodeTasks {
  plan: NodePlan;
  /** The digest of a CNI that is not the one last applied. */
  cni?: string;
  /** Nodes that stay, and lack their labels or taints. */
  dressings: { name: string; dress: Dress }[];
  /** Of an external etcd, where an API server has others. */
  etcdEndpoints?: string[];
}

async function clearLeftovers(crew: Crew, { clear, joinServers }: NodePlan): Promise<void> {
  const holdsUpServers = (host: string): boolean =>
    joinServers.includes(host) || citizenOf(crew.scene, host).seat !== undefined;
  for (const host of clear.filter(holdsUpServers)) await crew.permits.take([host]).then(() => free(crew, host));
  await inBatches(
    crew,
    clear.filter((host) => !holdsUpServers(host)),
    (host) => free(crew, host),
  );
}

async function prepareAll(crew: Crew, { joinServers, groups }: NodePlan): Promise<void> {
  await crew.permits.take(joinServers);
  const groupOf = new Map(groups.flatMap(({ name, join }) => join.map((host) => [host, name])));
  await allOf<unknown>([
    ...joinServers.map((host) => prepare(crew, host, undefined)),
    inBatches(crew, [...groupOf.keys()], (host) => prepare(crew, host, groupOf.get(host))),
  ]);
}

/** Every host that could found the cluster knows who does, so that no other ever tries unless that one is fenced. */
async function found(crew: Crew, founder: string): Promise<void> {
  const { citizens, cluster } = crew.scene;
  const rivals = citizens.filter((one) => one.machine && mayServe(one, cluster)).map(({ name }) => name);
  await crew.note({ founder }, rivals);
  await enterServer(crew, founder);
  await CancellationScope.nonCancellable(() => crew.note({}, rivals));
}

async function changeControlPlane(crew: Crew, plan: NodePlan): Promise<void> {
  const { operation } = crew;
  for (const host of plan.joinServers) {
    await operation.pauseIfAsked();
    operation.phase(`control plane: ${host}`);
    if (crew.servers.length === 0) await found(crew, host);
    else await enterServer(crew, host).then(() => CancellationScope.nonCancellable(() => crew.note({})));
    crew.states.set(host, 'joined the control plane');
  }
  for (const host of plan.removeServers) {
    await operation.pauseIfAsked();
    operation.phase(`remove ${host}`);
    await removeServer(crew, host);
  }
}

async function carryOut(crew: Crew, { plan, cni, dressings, etcdEndpoints }: NodeTasks): Promise<void> {
  const { operation, held, scene } = crew;
  const { network, version } = scene.cluster.spec;
  operation.phase('clear earlier failures');
  for (const host of plan.bury) await removeServer(crew, host);
  await clearLeftovers(crew, plan);
  if (etcdEndpoints) crew.servers = await followEtcd(held, crew.servers, etcdEndpoints);
  if (dressings.length > 0)
    await operation.step('set labels and taints').dressNodes({ ...crew.api(), nodes: dressings });

  operation.phase('prepare');
  await prepareAll(crew, plan);
  await upgradeServers(crew, plan.upgradeServers);
  if (crew.servers.length > 0 && plan.joinServers.length > 0) await crew.awaitControlPlane();
  await changeControlPlane(crew, plan);

  if (cni) {
    operation.phase('CNI');
    await operation
      .step('apply the CNI', { reconnectMs: operation.timeouts.start })
      .applyCni({ ...crew.apiServer(), cni: network!.cni!, version: version! });
    await crew.note({ cni });
  }
  for (const group of plan.groups) await changeGroup(crew, group);
  operation.phase('verify');
  await allOf(plan.joinServers.map((host) => settle(crew, host, undefined, crew.expectsReady)));
  await crew.note({});
}

/** Makes the agreed changes. Whatever stops it, no upload is left behind, and the next `apply` goes on from there. */
export async function buildNodes(crew: Crew, tasks: NodeTasks): Promise<void> {
  const discard = async (host: string): Promise<void> => {
    const isReached =
      citizenOf(crew.scene, host).machine &&
      !crew.failures.some((one) => one.host === host && one.code === 'HOST_UNREACHABLE');
    if (isReached && crew.permits.has(host)) await crew.held.planner(host).apply(nodeSteps.discard(crew.work(host)));
  };
  const tidy = (hosts: string[]): Promise<unknown> =>
    CancellationScope.nonCancellable(() => failuresOf(allOf([...new Set(hosts)].map(discard))));
  try {
    await carryOut(crew, tasks);
    await tidy(crew.failures.flatMap(({ host }) => host ?? []));
  } catch (error) {
    await tidy([...joinersOf(tasks.plan), ...upgradedBy(tasks.plan)]);
    throw error;
  }
}
