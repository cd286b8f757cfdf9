import { clustersIn, hostsIn, targetOf } from '../documents/selection.js';
import type { Finding } from '../errors.js';
import { busyFinding, describePermit, type Permit } from '../permit.js';
import { judgeStop, type Voter } from '../quorum.js';
import type { Document, Host } from '../resources.js';
import { nameOf, type PooledTarget } from '../spares.js';
import { chooseRecord, isRunning, liveClusters, peerOf, samePeer, serversOf } from '../survey.js';
import type { Member, Survey } from '../survey.js';
import { listOf } from '../units.js';
import { bmcIdentity } from './power.js';

/** Stands for the workflow in a permit that `hardware power` holds. It has none. */
export const POWER_HOLDER = 'hardware-power';

/** What cutting the power of some hosts does to one cluster. */
export interface Impact {
  cluster: string;
  /** Its hosts that lose power. */
  hosts: string[];
  /** It stops serving, or nobody can say that it does not. */
  outage: boolean;
  reason: string;
}

/** One machine may be in the file twice, as when it holds members of two clusters. */
export function sameMachines(chosen: Host[], documents: Document[]): string[] {
  const marksOf = ({ spec: { address, ssh, bmc } }: Host): string[] => [
    JSON.stringify([address.toLowerCase(), ssh?.port ?? 22, ssh?.jump?.map((hop) => hop.address) ?? []]),
    ...(bmc ? [bmcIdentity(bmc.url)] : []),
  ];
  const marks = new Set(chosen.flatMap(marksOf));
  return hostsIn(documents).flatMap((host) => (marksOf(host).some((mark) => marks.has(mark)) ? nameOf(host) : []));
}

/** The clusters that may have something on these hosts. With `replicas`, a member can be on a Host that none selects. */
export function clustersOn(names: string[], documents: Document[]): PooledTarget[] {
  return clustersIn(documents)
    .map((cluster) => targetOf(cluster, documents))
    .filter(({ hosts, workers, pool }) =>
      [...hosts, ...workers, ...(pool?.unselected ?? [])].some((host) => names.includes(nameOf(host))),
    );
}

const serverNames = ({ hosts }: PooledTarget, survey: Survey): string[] => survey.memberHosts ?? hosts.map(nameOf);

/** etcd's own list where a quorum can give it, since it may have voters that the file does not. Else all are in doubt. */
function votersOf(target: PooledTarget, survey: Survey): Voter[] {
  const { members, apiOnly } = survey;
  const doubt = (member?: Member): Voter['health'] => (member && !isRunning(member) ? 'down' : 'unknown');
  const [live, second] = liveClusters(members, chooseRecord(members, undefined));
  if (live === undefined || second !== undefined) {
    return serverNames(target, survey)
      .filter((name) => !apiOnly.some(({ host }) => host === name))
      .map((name) => ({ name, health: doubt(members.find(({ host }) => host === name)) }));
  }
  return live.listed
    .filter(({ isLearner }) => !isLearner)
    .map((listed) => {
      const serving = live.serving.find(({ status }) => status?.memberId === listed.id);
      const member = serving ?? members.find((one) => samePeer(listed, peerOf(one)));
      const name = member?.host ?? (listed.name || listed.peerUrls.join());
      return { name, health: serving ? 'healthy' : doubt(member) };
    });
}

/** Every host answered, and Refloat has yet to put anything on them. */
function isUnbuilt(target: PooledTarget, survey: Survey): boolean {
  const isBlank = (name: string): boolean =>
    survey.failures.some(({ host, code }) => host === name && ['ETCD_NOT_FOUND', 'SERVER_NOT_FOUND'].includes(code));
  return target.cluster.spec.version !== undefined && serverNames(target, survey).every(isBlank);
}

/** Nothing when the cluster turns out to have no part of itself on these hosts. */
export function impactOf(target: PooledTarget, survey: Survey, names: string[]): Impact | undefined {
  const servers = serverNames(target, survey).filter((name) => names.includes(name));
  const workers = target.workers.map(nameOf).filter((name) => names.includes(name));
  const spares = (survey.spares ?? []).flatMap(({ host }) => (names.includes(host) ? host : []));
  const about = { cluster: target.name, hosts: [...servers, ...workers, ...spares] };
  if (about.hosts.length === 0) return undefined;
  if (servers.length === 0) {
    return { ...about, outage: false, reason: `no member stops${workers.length > 0 ? '; pods are not drained' : ''}` };
  }
  if (isUnbuilt(target, survey)) return { ...about, outage: false, reason: 'it has not been built yet' };

  const hasVoter = servers.some((name) => !survey.apiOnly.some(({ host }) => host === name));
  const { safe, reason } = hasVoter
    ? judgeStop(votersOf(target, survey), names)
    : { safe: true, reason: 'no member stops' };
  const verdict = { outage: !safe, reason };
  const apiServers = serversOf(survey).filter(({ kubernetes }) => kubernetes?.settings.api !== undefined);
  if (apiServers.length === 0 || apiServers.some(({ host }) => !names.includes(host))) return { ...about, ...verdict };
  return { ...about, outage: true, reason: `${verdict.reason}; no other API server is known` };
}

export function outageFinding({ cluster, hosts, reason }: Impact): Finding {
  return {
    code: 'QUORUM_AT_RISK',
    message: `Without ${listOf(hosts)}, cluster ${cluster} may not serve: ${reason}.`,
    remedy: 'Mend the other members first, name fewer hosts, or accept the outage with --allow-outage.',
  };
}

export function permitsIn(survey: Survey): { host: string; permit: Permit }[] {
  return [...serversOf(survey), ...(survey.spares ?? [])].flatMap(({ host, permit }) =>
    permit ? { host, permit } : [],
  );
}

export function heldFinding(host: string, permit: Permit): Finding {
  if (permit.workflowId !== POWER_HOLDER) return busyFinding(host, permit, 'running');
  return {
    code: 'OPERATION_IN_PROGRESS',
    host,
    message: `The cluster is held by ${describePermit(permit)}.`,
    remedy: 'Wait for that `hardware power`. If it was killed, add --take-over.',
  };
}
