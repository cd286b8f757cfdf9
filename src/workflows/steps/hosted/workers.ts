// The workers of a hosted cluster. They join, are upgraded and leave by the steps of any kubeadm cluster's.
import { nodeSteps } from '../../../distributions/kubeadm/build/steps.js';
import type { NodesContact } from '../../../model/contact.js';
import { hostsBesides } from '../../../model/documents/selection.js';
import { refuseIfAny } from '../../../model/errors.js';
import { censusOf } from '../../../model/kubeadm/census.js';
import type { ApiView } from '../../../model/kubeadm/machine.js';
import { groupsIn, operationOf } from '../../../model/kubeadm/node-plan.js';
import type { NodeScene } from '../../../model/kubeadm/scene.js';
import { firstRecord } from '../../../model/record.js';
import type { Cluster } from '../../../model/resources.js';
import { nameOf } from '../../../model/spares.js';
import { countOf, listOf } from '../../../model/units.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { Building } from '../build/scene.js';
import type { Done } from '../change.js';
import { buildNodes } from '../nodes/build.js';
import { Crew, requireNodesFree } from '../nodes/crew.js';
import { decideAndValidate } from '../nodes/decide.js';
import { dressingsOf } from '../nodes/plan.js';
import { inBatches } from '../nodes/workers.js';
import type { Tenancy } from './tenancy.js';

class HostedCrew extends Crew {
  constructor(
    operation: Building,
    scene: NodeScene,
    private readonly tenancy: Tenancy,
  ) {
    super(operation, scene, firstRecord(tenancy.record.clusterId, { members: [], leftOut: [] }));
  }

  override get hasApi(): boolean {
    return true;
  }

  override api(): NodesContact {
    return this.tenancy.seat;
  }

  /** Servers keep a cluster's record, and this one has none. */
  override note(): Promise<void> {
    return Promise.resolve();
  }
}

async function lookAtWorkers(operation: Building, { site }: Tenancy, api: ApiView | undefined): Promise<NodeScene> {
  const { asWritten, options } = operation;
  const asked = hostsBesides(asWritten.workers, options.without).map((host) => ({ host, dataDir: '' }));
  const [{ machines, failures }, caSha256] = await Promise.all([
    operation.step('look at the workers', { reconnectMs: BRIEF_PATIENCE_MS }).inspectMachines(asked),
    operation.quietly().readHostedAuthority(site),
  ]);
  const sightings = asWritten.workers.map((host) => ({
    host,
    machine: machines.find((machine) => machine.host === nameOf(host)),
    failures: failures.filter((finding) => finding.host === nameOf(host)),
  }));
  const reset = ('reset' in options && options.reset) || [];
  const citizens = censusOf(sightings, { cluster: site.name, caSha256, nodes: api?.nodes ?? [], reset });
  const scene = {
    cluster: asWritten.cluster as Cluster,
    citizens,
    exists: true,
    api: api && { ...api, host: site.name },
    members: [],
  };
  await requireNodesFree(operation, scene);
  return scene;
}

/** Brings the workers to the spec, once the control plane is there. */
export async function applyWorkers(operation: Operation<'apply'>, tenancy: Tenancy): Promise<Done | undefined> {
  if (!tenancy.cluster.spec.workers?.length) return undefined;
  operation.phase('workers');
  const scene = await lookAtWorkers(operation, tenancy, await operation.quietly().viewApi(tenancy.seat));
  const { plan, passedOver } = await decideAndValidate(operation, scene);
  operation.next.push(...passedOver.map(({ host, message }) => `${host} cannot be given a node. ${message}`));
  const dressings = dressingsOf(scene, plan, true);
  const crew = new HostedCrew(operation, scene, tenancy);
  if (operationOf(plan, true) !== 'none' || dressings.length > 0)
    await crew.run(() => buildNodes(crew, { plan, dressings }));
  const failed = [...new Set(crew.failures.map(({ host }) => host!))];
  const summary = failed.length > 0 ? `${listOf(failed)} failed.` : `It has ${countOf(groupsIn(plan).size, 'worker')}.`;
  return { summary, hosts: crew.hostStates(), failures: crew.failures };
}

/** A worker is known by its CA, so this needs no API. Nothing is drained, since no pod has anywhere to go. */
export async function resetWorkers(operation: Operation<'deleteCluster'>, tenancy: Tenancy): Promise<void> {
  if (operation.asWritten.workers.length === 0) return;
  operation.phase('workers');
  const scene = await lookAtWorkers(operation, tenancy, undefined);
  const unreached = scene.citizens
    .filter(({ machine, presence }) => !machine || presence === 'foreign')
    .map(({ name }) => name);
  if (unreached.length > 0)
    operation.next.push(
      `${listOf(unreached)} cannot be reached, or is not known to be its worker, and is left as it is. \`kubeadm reset\` there frees it.`,
    );
  const doomed = scene.citizens.filter(({ presence }) => presence === 'leftover').map(({ name }) => name);
  const crew = new HostedCrew(operation, scene, tenancy);
  await crew.run(() =>
    inBatches(crew, doomed, async (host) => {
      await crew.held.planner(host).apply(nodeSteps.reset(crew.work(host), { keepsKeys: false }));
      crew.states.set(host, 'free');
    }),
  );
  refuseIfAny(crew.failures);
}
