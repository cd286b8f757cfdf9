import { uuid4 } from '@temporalio/workflow';
import { upgradeConfig } from '../../../distributions/kubeadm/build/configs.js';
import { stillHasData } from '../../../model/build/founding.js';
import { canonicalJson } from '../../../model/digest.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import { checkOurs } from '../../../model/kubeadm/checks.js';
import { dressingOf } from '../../../model/kubeadm/dressing.js';
import { groupsIn, joinersOf, operationOf, upgradedBy, type NodePlan } from '../../../model/kubeadm/node-plan.js';
import { citizenOf, dressOf, etcdEndpointsOf, pointsAt, servingIn } from '../../../model/kubeadm/scene.js';
import type { NodeScene } from '../../../model/kubeadm/scene.js';
import { stalePlan, type Plan } from '../../../model/operation.js';
import { nodeFacts, nodeWarnings } from '../../../model/plans/nodes.js';
import { firstRecord } from '../../../model/record.js';
import { isMember } from '../../../model/survey.js';
import { countOf, listOf } from '../../../model/units.js';
import type { Operation } from '../../engine/operation.js';
import { saveSnapshotOf } from '../backups/save.js';
import type { Change, Done } from '../change.js';
import { peersIn } from '../members/seats.js';
import { buildNodes, type NodeTasks } from './build.js';
import { Crew, requireNodesFree } from './crew.js';
import { decide, decideAndValidate, requireServing } from './decide.js';
import { configFor } from './enter.js';
import { checkFounding } from './founding.js';
import { lookAtNodes } from './look.js';

type Apply = Operation<'apply'>;

export function dressingsOf(scene: NodeScene, plan: NodePlan, workersOnly = false): NodeTasks['dressings'] {
  return [...groupsIn(plan)].flatMap(([host, group]) => {
    const { node, presence } = citizenOf(scene, host);
    const dress = dressOf(scene.cluster, group);
    const isLeftAlone = presence === 'leftover' || (workersOnly && group === undefined);
    // One that is still to be upgraded stays drained until then.
    const stays = node && !isLeftAlone && !upgradedBy(plan).includes(host) && !joinersOf(plan).includes(host);
    return stays && dressingOf(node, dress) ? { name: node.name, dress } : [];
  });
}

async function tasksOf(operation: Apply, scene: NodeScene, plan: NodePlan): Promise<NodeTasks> {
  const { cluster, record, external, live, exists } = scene;
  const { workersOnly } = operation.options;
  const { network, version } = cluster.spec;
  const digest =
    network?.cni && !workersOnly
      ? await operation.quietly().digestCni({ cni: network.cni, version: version! })
      : undefined;
  const isWhole = external && live && live.serving.length === live.listed.length && !workersOnly;
  const endpoints = isWhole ? etcdEndpointsOf(live) : undefined;
  const isBehind = endpoints && servingIn(scene).some((server) => !pointsAt(server, endpoints));
  return {
    plan,
    dressings: dressingsOf(scene, plan, workersOnly),
    cni: exists && digest === record?.kubeadm?.cni ? undefined : digest,
    etcdEndpoints: isBehind ? endpoints : undefined,
  };
}

function configsOf(scene: NodeScene, plan: NodePlan): Plan['files'] {
  const groups = groupsIn(plan);
  const founder = scene.exists ? undefined : plan.joinServers[0];
  return [
    ...(upgradedBy(plan).length > 0 ? [{ title: 'kubeadm upgrade', text: upgradeConfig(scene.cluster) }] : []),
    ...joinersOf(plan).map((host) => ({
      title: `kubeadm ${host === founder ? 'init' : 'join'} on ${host}`,
      text: configFor(scene, host, groups.get(host), host === founder),
    })),
  ];
}

function otherFacts({ cni, dressings, etcdEndpoints }: NodeTasks): Plan['facts'] {
  return [
    ...(etcdEndpoints
      ? [{ label: 'API servers', value: `restart one at a time, on etcd at ${etcdEndpoints.join(', ')}` }]
      : []),
    ...(dressings.length > 0 ? [{ label: 'Labels and taints', value: listOf(dressings.map(({ name }) => name)) }] : []),
    ...(cni ? [{ label: 'CNI', value: 'apply' }] : []),
  ];
}

export async function saveSnapshotFirst(crew: Crew, name: string): Promise<string> {
  const { operation, scene, servers, members, held } = crew;
  operation.phase('take a snapshot');
  const apiOnly = servers.filter((server) => !isMember(server));
  operation.narrowTo({
    members,
    apiOnly,
    failures: [],
    memberHosts: [...new Set([...members, ...apiOnly].map(({ host }) => host))],
  });
  return (await saveSnapshotOf(operation, { members, apiOnly, record: held.record }, scene.live!, name)).name;
}

function concluded(crew: Crew, plan: NodePlan, result: Done['result']): Done {
  const { operation, scene, failures, servers } = crew;
  const failed = [...new Set(failures.map(({ host }) => host!))];
  const workers = [...groupsIn(plan)].filter(([host, group]) => group && !failed.includes(host)).length;
  if (!scene.exists) operation.next.push("Run `refloat kubeconfig` for an administrator's kubeconfig.");
  const whole = `${operation.target.name} runs Kubernetes ${scene.cluster.spec.version}, on ${countOf(servers.length, 'control-plane host')} and ${countOf(workers, 'worker')}.`;
  const summary =
    failed.length > 0
      ? `The control plane serves, but ${listOf(failed)} failed. Mend the cause, and apply again.`
      : whole;
  return { summary, hosts: crew.hostStates(), result, failures };
}

/** The part of `apply` for a Cluster with a `version`. Nothing when its nodes are as the spec says. */
export async function planKubernetes(operation: Apply): Promise<{ change?: Change; creates: boolean }> {
  const { options } = operation;
  const scene = await lookAtNodes(operation, 'look at the hosts');
  const { cluster, exists, live } = scene;
  await requireNodesFree(operation, scene);
  requireServing(scene);
  if (exists && options.recreate)
    throw new RefloatError(
      stillHasData(
        cluster.metadata.name,
        servingIn(scene).map(({ host }) => host),
      ),
    );
  if (!exists && options.workersOnly)
    throw new RefloatError({
      code: 'API_DOWN',
      message: 'There is no control plane yet.',
      remedy: 'Apply without --workers-only.',
    });
  if (!exists) refuseIfAny(checkOurs(scene, options.reset ?? []));
  const record = exists
    ? (scene.record ?? firstRecord(uuid4(), { members: peersIn(live!.listed), leftOut: [] }))
    : await checkFounding(operation, scene);

  const { plan, passedOver, faults, warnings } = await decideAndValidate(operation, scene);
  const kind = operationOf(plan, exists);
  const tasks = await tasksOf(operation, scene, plan);
  const unused = passedOver.map(({ host, message }) => `${host} cannot be given a node. ${message}`);
  if (kind === 'none' && otherFacts(tasks).length === 0 && !record.kubeadm?.founder)
    return (operation.next.push(...unused), { creates: false });
  const saves = cluster.spec.backup !== undefined && [...plan.upgradeServers, ...plan.removeServers].length > 0;
  const saving = { label: 'Snapshot first', value: saves ? 'yes' : 'no, since there is no backup.store' };

  async function carryOut(): Promise<Done> {
    const crew = new Crew(operation, scene, record);
    return crew.run(async () => {
      const now = await lookAtNodes(operation, 'check that the plan still holds');
      requireServing(now);
      if (now.exists !== exists || canonicalJson(decide(operation, now, faults).plan) !== canonicalJson(plan)) {
        throw new RefloatError(stalePlan('the nodes have changed'));
      }
      crew.catchUp(now);
      operation.failure = { outcome: 'failed', summary: 'No snapshot could be taken, so no node was touched.' };
      const snapshot = saves ? await saveSnapshotFirst(crew, `before-${operation.id}`) : undefined;
      operation.failure = {
        outcome: 'failed',
        summary: 'It stopped partway. Mend the cause, and `refloat apply` goes on from there.',
      };
      await buildNodes(crew, tasks);
      return concluded(crew, plan, { operation: kind, snapshot });
    });
  }
  const change = {
    facts: [...nodeFacts(scene, plan, kind, otherFacts(tasks)), ...(plan.upgradeServers.length > 0 ? [saving] : [])],
    hosts: [],
    warnings: [...nodeWarnings(scene, plan), ...warnings, ...unused],
    files: options.showConfig ? configsOf(scene, plan) : undefined,
    carryOut,
  };
  return { change, creates: !exists };
}
