import { CancellationScope } from '@temporalio/workflow';
import type { ExternalEtcd } from '../../../activities/nodes/entry.js';
import { placeOf } from '../../../distributions/host/urls.js';
import { artifactsFor } from '../../../distributions/kubeadm/build/artifacts.js';
import { cgroupDriverOf, initConfig, joinConfig, type Entrant } from '../../../distributions/kubeadm/build/configs.js';
import { nodeSteps, stagingOf } from '../../../distributions/kubeadm/build/steps.js';
import { isKnownAs } from '../../../model/checks/identify.js';
import { RefloatError } from '../../../model/errors.js';
import { nodeAddressOf, nodeNameFor } from '../../../model/kubeadm/checks.js';
import { providerIdOf } from '../../../model/kubeadm/machine.js';
import {
  citizenOf,
  dressOf,
  etcdEndpointsOf,
  groupOf,
  servingIn,
  type NodeScene,
} from '../../../model/kubeadm/scene.js';
import { endpointOf } from '../../../model/plans/nodes.js';
import { stateDirOf } from '../../../model/survey.js';
import { asRefloatError, failuresOf, hasCode } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { Crew } from './crew.js';

const MOST_TRIES = 3;
const RUNTIME_CONFIG = '/etc/containerd/config.toml';

function entrantOf(scene: NodeScene, host: string, group: string | undefined): Entrant {
  const { taints } = groupOf(scene.cluster, group);
  return { host, nodeName: nodeNameFor(host), address: nodeAddressOf(citizenOf(scene, host)), group, taints };
}

/** kubeadm's configuration for a host that joins, or that founds the cluster. */
export function configFor(scene: NodeScene, host: string, group: string | undefined, founds: boolean): string {
  const { cluster, external, live } = scene;
  const entrant = entrantOf(scene, host, group);
  if (founds) return initConfig(cluster, entrant, endpointOf(scene, host), external && live && etcdEndpointsOf(live));
  const port = placeOf(servingIn(scene)[0]?.kubernetes?.settings.api?.url ?? '')?.port;
  return joinConfig(cluster, entrant, stateDirOf(citizenOf(scene, host).host), port ? Number(port) : undefined);
}

export function externalEtcdOf(operation: Operation, { external, live }: NodeScene): ExternalEtcd | undefined {
  const holders = live?.serving.map(({ host, settings }) => ({ host: operation.seat(host).host, settings })) ?? [];
  return external && { cluster: external, holders };
}

export async function importImages({ operation, scene }: Crew, host: string): Promise<void> {
  const { images, version } = scene.cluster.spec;
  if (images?.archives === undefined) return;
  const request = { ...operation.seat(host), folder: images.archives, version: version! };
  await operation.step('import the images', { host, timeout: 'transfer' }).importImages(request);
}

/** Uploads what the host lacks. Gives the number under which its files wait. */
export async function supply(crew: Crew, host: string, group: string | undefined, joins: boolean): Promise<number> {
  const { operation, held, scene } = crew;
  const { cluster } = scene;
  const citizen = citizenOf(scene, host);
  const seat = held.planner(host).numbered();
  const wanted = artifactsFor(cluster, citizen.machine!, { isServer: group === undefined, joins });
  const files = (joins && groupOf(cluster, group).files) || [];
  const request = { ...seat, artifacts: cluster.spec.artifacts, wanted, staging: stagingOf(crew.work(host)), files };
  const title = wanted.length > 0 ? `copy ${wanted.map(({ name }) => name).join(', ')}` : 'copy its files';
  if (wanted.length + files.length > 0) await operation.step(title, { host, timeout: 'transfer' }).supplyNode(request);
  return seat.number;
}

export async function prepare(crew: Crew, host: string, group: string | undefined): Promise<void> {
  const { cluster } = crew.scene;
  const number = await supply(crew, host, group, true);
  const preparation = {
    cgroupDriver: cgroupDriverOf(cluster),
    version: cluster.spec.version!,
    repository: cluster.spec.images?.repository,
    setsRuntime: groupOf(cluster, group).files?.some(({ path }) => path === RUNTIME_CONFIG) ?? false,
  };
  await crew.held.planner(host).apply(nodeSteps.prepare(crew.work(host), number, preparation));
  await importImages(crew, host);
  crew.states.set(host, 'prepared');
}

/** A server may have become a voter, whose vote one other member cannot do without. So its seat goes before it stops. */
async function takeBack(crew: Crew, host: string, isServer: boolean): Promise<void> {
  const { operation, held, scene, members } = crew;
  const planner = held.planner(host);
  const aliases = [nodeNameFor(host), nodeAddressOf(citizenOf(scene, host))];
  const giveUpSeat = async (): Promise<void> => {
    if (!isServer || scene.external || members[0] === undefined) return;
    const sponsor = operation.contact(members[0]);
    for (const { id } of (await operation.quietly().listMembers(sponsor)).filter((seat) => isKnownAs(seat, aliases)))
      await operation.step(`${host}: give up its seat`).removeMember({ ...sponsor, id });
  };
  const unreached = await failuresOf(planner.halt());
  await giveUpSeat();
  if (unreached.length > 0) throw new RefloatError(unreached);
  await planner.apply(nodeSteps.undoEntry(crew.work(host)));
  if (crew.hasApi) await operation.quietly().deleteNodes({ ...crew.api(), names: [nodeNameFor(host)] });
  crew.states.set(host, 'did not join, and is free again');
}

/** Says whether the token had lapsed, as it does while an operation sleeps. */
async function revokeToken(crew: Crew, host: string): Promise<boolean> {
  if (!crew.hasApi) return false;
  const revoking = (): Promise<boolean> =>
    crew.operation.quietly({ reconnectMs: BRIEF_PATIENCE_MS }).revokeToken({ sponsor: crew.api(), host });
  return !(await CancellationScope.nonCancellable(revoking).catch(() => true));
}

/** Runs `kubeadm init` on a prepared host while there is no server, and otherwise `kubeadm join`. */
async function runKubeadm(crew: Crew, host: string, group: string | undefined): Promise<void> {
  const { operation, held, scene } = crew;
  const planner = held.planner(host);
  const [isServer, founds] = [group === undefined, !crew.hasApi];
  const staticPods = (isServer && scene.cluster.spec.controlPlane.staticPods) || [];
  for (let tries = 1; ; tries++) {
    const seat = planner.numbered();
    const from = founds ? { etcd: externalEtcdOf(operation, scene) } : { sponsor: crew.api() };
    await operation.quietly({ host }).handOverEntry({ ...seat, isServer, staticPods, ...from });
    try {
      await planner.apply(
        nodeSteps.enter(crew.work(host), seat.number, founds ? 'init' : 'join', configFor(scene, host, group, founds)),
      );
      return void (await revokeToken(crew, host));
    } catch (error) {
      const hasLapsed = await revokeToken(crew, host);
      if (hasCode(error, 'PERMIT_LOST')) throw error;
      const undone = await CancellationScope.nonCancellable(() => failuresOf(takeBack(crew, host, isServer)));
      if (undone.length > 0 && isServer && !founds)
        held.passPointOfNoReturn(`${host} did not join, and could not be taken out again.`);
      const mayPass = !hasCode(error, 'CANCELLED') && (hasLapsed || hasCode(error, 'STEP_INTERRUPTED'));
      if (undone.length > 0 || !mayPass || tries === MOST_TRIES)
        throw new RefloatError([...asRefloatError(error).findings, ...undone]);
    }
    await prepare(crew, host, group);
  }
}

/** Waits for the Node of a host that Refloat has joined, and gives it its labels. */
export async function settle(crew: Crew, host: string, group: string | undefined, mustBeReady: boolean): Promise<void> {
  const { operation, scene } = crew;
  const name = nodeNameFor(host);
  await crew.awaitNode(host, { name, providerId: providerIdOf(operation.target.name, host), mustBeReady });
  await operation.quietly().dressNodes({ ...crew.api(), nodes: [{ name, dress: dressOf(scene.cluster, group) }] });
  crew.states.set(host, `joined ${group === undefined ? 'the control plane' : `the workers ${group}`}`);
}

export async function enterServer(crew: Crew, host: string): Promise<void> {
  await runKubeadm(crew, host, undefined);
  await CancellationScope.nonCancellable(async () => {
    await crew.enrol(host);
    await crew.awaitControlPlane();
  });
}

export async function enterWorker(crew: Crew, host: string, group: string): Promise<void> {
  await runKubeadm(crew, host, group);
  await settle(crew, host, group, crew.expectsReady);
}
