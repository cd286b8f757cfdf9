import { RefloatError, refuseIfAny, type Finding } from '../errors.js';
import { assignHosts, type Demand } from '../hardware/assignment.js';
import { quorumOf } from '../quorum.js';
import { inTheWay } from '../rollout/refusals.js';
import { countOf } from '../units.js';
import type { Presence } from './census.js';

const CONTROL_PLANE = 'the control plane';

/** A Host, reduced to what decides the plan. */
export interface Body {
  host: string;
  domain: string;
  presence: Presence;
  isAnnotated: boolean;
  /** The control plane's selector matches it. */
  mayServe: boolean;
  /** The groups of workers whose selectors match it. */
  groups: string[];
  /** The group that it joined as. */
  group?: string;
  /** It answers, and could be given a node once it is free. */
  isUsable: boolean;
  isHealthy: boolean;
  isOutOfDate: boolean;
}

export interface NodeWish {
  replicas?: number;
  groups: { name: string; replicas?: number; maxSurge: number }[];
  isStacked: boolean;
  workersOnly: boolean;
}

export interface GroupPlan {
  name: string;
  /** Its workers that stay as nodes, whether or not they are upgraded. */
  kept: string[];
  join: string[];
  /** In place. */
  upgrade: string[];
  /** Each wave's hosts join before its old workers leave, whose hosts the next wave then joins. */
  waves: { join: string[]; remove: string[] }[];
  remove: string[];
}

/** In the order in which it is done. */
export interface NodePlan {
  clear: string[];
  /** Dead servers that are to leave, since etcd admits no member while they are in it. */
  bury: string[];
  upgradeServers: string[];
  /** With no server yet, the first of them founds the cluster. */
  joinServers: string[];
  removeServers: string[];
  keptServers: string[];
  groups: GroupPlan[];
}

const hostsOf = (bodies: Body[]): string[] => bodies.map(({ host }) => host);

/** Annotated Hosts all leave. Of a surplus, unhealthy nodes go first, then out-of-date ones, from the fullest domain. */
function split(nodes: Body[], replicas = Infinity): { kept: Body[]; leaving: Body[] } {
  const kept = nodes.filter(({ isAnnotated }) => !isAnnotated);
  const leaving = nodes.filter(({ isAnnotated }) => isAnnotated);
  while (kept.length > replicas) {
    const crowd = ({ domain }: Body): number => kept.filter((other) => other.domain === domain).length;
    const [first] = kept
      .toReversed()
      .toSorted(
        (a, b) =>
          Number(a.isHealthy) - Number(b.isHealthy) ||
          Number(b.isOutOfDate) - Number(a.isOutOfDate) ||
          crowd(b) - crowd(a),
      );
    leaving.push(...kept.splice(kept.indexOf(first!), 1));
  }
  return { kept, leaving };
}

/** A worker that Refloat did not join counts for the first group that selects it and has room. */
function workersByGroup(bodies: Body[], { groups }: NodeWish): Map<string, Body[]> {
  const byGroup = new Map(groups.map(({ name }): [string, Body[]] => [name, []]));
  const isSettled = ({ group, groups: matching }: Body): boolean => matching.includes(group ?? '');
  const workers = bodies.filter(({ presence, groups: matching }) => presence === 'worker' && matching.length > 0);
  for (const worker of workers.toSorted((a, b) => Number(isSettled(b)) - Number(isSettled(a)))) {
    const roomy = groups.find(
      ({ name, replicas = Infinity }) => worker.groups.includes(name) && byGroup.get(name)!.length < replicas,
    );
    byGroup.get(isSettled(worker) ? worker.group! : (roomy?.name ?? worker.groups[0]!))!.push(worker);
  }
  return byGroup;
}

function shortage({ groups, needed, found }: { groups: string[]; needed: number; found: number }): Finding {
  return {
    code: 'TOO_FEW_HOSTS',
    message: `${groups.join(' and ')} need${groups.length === 1 ? 's' : ''} ${countOf(needed, 'more Host')}, and ${found} that can be used ${found === 1 ? 'is' : 'are'} free.`,
    remedy: "Add Hosts with the selector's labels, mend those that cannot be used, or lower replicas or maxSurge.",
  };
}

function wavesOf(stale: Body[], spares: string[]): Pick<GroupPlan, 'waves' | 'upgrade'> {
  const waiting = stale.toSorted((a, b) => Number(b.isUsable) - Number(a.isUsable));
  const waves: GroupPlan['waves'] = [];
  for (let free = spares; free.length > 0 && waiting.length > 0;) {
    const old = waiting.splice(0, free.length);
    waves.push({ join: free.slice(0, old.length), remove: hostsOf(old) });
    free = hostsOf(old.filter(({ isUsable }) => isUsable));
  }
  return { waves, upgrade: hostsOf(waiting) };
}

function checkServers(servers: Body[], plan: NodePlan, { isStacked }: NodeWish): Finding[] {
  const { bury, upgradeServers, joinServers, removeServers, keptServers } = plan;
  const changes = [...upgradeServers, ...joinServers, ...removeServers].length > 0;
  const count = keptServers.length + joinServers.length;
  if (count === 0 || (isStacked && count % 2 === 0 && [...joinServers, ...removeServers].length > 0)) {
    const message = `The control plane would have ${countOf(count, 'host')}, and its etcd needs an odd number.`;
    return [
      { code: 'REPLICAS_NEEDED', message, remedy: 'Set spec.controlPlane.replicas to an odd number, such as 3.' },
    ];
  }
  const healthy = servers.filter(({ isHealthy }) => isHealthy).length;
  if (isStacked && bury.length > 0 && healthy < quorumOf(servers.length)) {
    const message = `Only ${healthy} of ${countOf(servers.length, 'server')} are seen to be healthy.`;
    return [{ code: 'NO_QUORUM', message, remedy: 'Run `refloat status` for the least destructive fix.' }];
  }
  const unwell = servers.filter(({ host, isHealthy }) => !isHealthy && !bury.includes(host));
  return changes ? unwell.map(({ host }) => inTheWay({ host, health: 'unknown' })) : [];
}

/** Everything that brings a cluster's nodes to the wish. It needs no memory of an earlier attempt. */
export function planNodes(bodies: Body[], wish: NodeWish): NodePlan {
  const { workersOnly } = wish;
  const servers = bodies.filter(({ presence }) => presence === 'server');
  const free = bodies.filter(
    ({ presence, isUsable, isAnnotated }) => ['blank', 'leftover'].includes(presence) && isUsable && !isAnnotated,
  );
  const isOffered = ({ mayServe, isAnnotated, presence }: Body): boolean =>
    mayServe && !isAnnotated && presence !== 'worker';
  const replicas =
    wish.replicas ??
    bodies.filter((body) => isOffered(body) || (body.presence === 'server' && !body.isAnnotated)).length;
  const { kept, leaving } = workersOnly ? { kept: servers, leaving: [] } : split(servers, replicas);

  const byGroup = workersByGroup(bodies, wish);
  const groups = wish.groups.map((group) => {
    const parts = split(byGroup.get(group.name)!, group.replicas);
    const stale = parts.kept.filter(({ isOutOfDate }) => isOutOfDate);
    return { ...group, ...parts, stale, missing: Math.max(0, (group.replicas ?? 0) - parts.kept.length) };
  });
  // Hosts that the control plane lacks stay reserved for it, even when it is left alone.
  const demands: Demand[] = [
    {
      group: CONTROL_PLANE,
      count: Math.max(0, replicas - kept.length),
      eligible: hostsOf(free.filter(isOffered)),
      has: hostsOf(kept),
    },
    ...groups.map(({ name, missing, maxSurge, stale, kept: has }) => ({
      group: `the group ${name}`,
      count: missing + Math.min(maxSurge, stale.length),
      eligible: hostsOf(free.filter((body) => body.groups.includes(name))),
      has: hostsOf(has),
    })),
  ];
  const domains = new Map(bodies.map(({ host, domain }) => [host, domain]));
  const { hosts, shortages } = assignHosts(demands, (host) => domains.get(host)!);
  const matters = (one: { groups: string[] }): boolean =>
    !workersOnly || one.groups.some((name) => name !== CONTROL_PLANE);
  if (shortages.some(matters)) throw new RefloatError(shortages.filter(matters).map(shortage));

  const taken = new Set([...hosts.values()].flat());
  const plan: NodePlan = {
    clear: hostsOf(bodies.filter(({ presence, mayServe }) => presence === 'leftover' && !(workersOnly && mayServe))),
    bury: hostsOf(leaving.filter(({ isHealthy }) => !isHealthy)),
    upgradeServers: workersOnly
      ? []
      : hostsOf([...kept, ...leaving.filter(({ isHealthy }) => isHealthy)].filter(({ isOutOfDate }) => isOutOfDate)),
    joinServers: workersOnly ? [] : hosts.get(CONTROL_PLANE)!,
    removeServers: hostsOf(leaving.filter(({ isHealthy }) => isHealthy)),
    keptServers: hostsOf(kept),
    groups: groups.map((group): GroupPlan => {
      const { name, missing, stale } = group;
      const given = hosts.get(`the group ${name}`)!;
      const rest =
        group.replicas === undefined
          ? hostsOf(free.filter(({ host, groups: matching }) => matching.includes(name) && !taken.has(host)))
          : [];
      for (const host of rest) taken.add(host);
      const { waves, upgrade } = wavesOf(stale, given.slice(missing));
      const stays = hostsOf(group.kept).filter((host) => !waves.some(({ remove }) => remove.includes(host)));
      return {
        name,
        kept: stays,
        join: [...given.slice(0, missing), ...rest],
        upgrade,
        waves,
        remove: hostsOf(group.leaving),
      };
    }),
  };
  refuseIfAny(workersOnly ? [] : checkServers(servers, plan, wish));
  return plan;
}

export function joinersOf({ joinServers, groups }: NodePlan): string[] {
  return [...joinServers, ...groups.flatMap(({ join, waves }) => [...join, ...waves.flatMap((wave) => wave.join)])];
}

export function leaversOf({ bury, removeServers, groups }: NodePlan): string[] {
  return [
    ...bury,
    ...removeServers,
    ...groups.flatMap(({ remove, waves }) => [...remove, ...waves.flatMap((wave) => wave.remove)]),
  ];
}

export function upgradedBy({ upgradeServers, groups }: NodePlan): string[] {
  return [...upgradeServers, ...groups.flatMap(({ upgrade }) => upgrade)];
}

export type NodeOperation = 'create' | 'upgrade' | 'scale' | 'none';

export function operationOf(plan: NodePlan, exists: boolean): NodeOperation {
  if (!exists) return 'create';
  if (upgradedBy(plan).length > 0 || plan.groups.some(({ waves }) => waves.length > 0)) return 'upgrade';
  return [...plan.clear, ...joinersOf(plan), ...leaversOf(plan)].length > 0 ? 'scale' : 'none';
}

/** Each host that the plan touches or keeps, with its group. */
export function groupsIn(plan: NodePlan): Map<string, string | undefined> {
  const servers = [...plan.keptServers, ...plan.joinServers, ...plan.upgradeServers].map(
    (host) => [host, undefined] as const,
  );
  const workers = plan.groups.flatMap(({ name, kept, join, waves }) =>
    [...kept, ...join, ...waves.flatMap((wave) => wave.join)].map((host) => [host, name] as const),
  );
  return new Map<string, string | undefined>([...servers, ...workers]);
}
