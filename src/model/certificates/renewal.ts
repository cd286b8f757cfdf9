import { checkHost } from '../checks/hosts.js';
import { chooseMembersToStart } from '../checks/start.js';
import { findingsOf, type Finding } from '../errors.js';
import { stalePlan } from '../operation.js';
import { quorumOf } from '../quorum.js';
import { hasDataOnceSettled, settlementOf, type Situation } from '../situation.js';
import {
  hostsOf,
  isLeftOut,
  isMember,
  isRemoved,
  leaderLast,
  liveClusters,
  serversOf,
  type Member,
  type Server,
} from '../survey.js';
import { standingAt, type HostCertificates } from './inventory.js';

/** The order of a renewal, by the hosts' names. */
export interface Renewal {
  /** The members that are in touch with the quorum before it begins. */
  serving: string[];
  /** The servers of a wave restart together, and are healthy before the next wave stops. */
  waves: string[][];
  /** These get new files, and are not restarted. */
  filesOnly: string[];
  /** These must not start: with no data a member founds an empty cluster, and with left-out data it serves the past. */
  keptDown: string[];
  /** What will not serve for a while, though it does now. */
  outage?: 'etcd' | 'api';
  /** Why the cluster cannot be started, if it cannot. */
  obstacle?: Finding;
}

/** The hosts of an external etcd have certificates from elsewhere. */
export const isRenewed = ({ kubernetes }: Server): boolean => kubernetes !== undefined;

function mayServe({ kubernetes }: Server): boolean {
  if (!kubernetes?.facts.unitRunning) return false;
  return kubernetes.certificates.every((one) => standingAt(one, kubernetes.facts.clock, 0) === 'valid');
}

export function chooseStartable(situation: Situation): { startable: Member[]; obstacle?: Finding } {
  if (liveClusters(situation.members, situation.record).length > 1) {
    const message = 'These hosts serve different clusters.';
    return { startable: [], obstacle: { code: 'NOT_ONE_CLUSTER', message, remedy: 'Run `refloat status`.' } };
  }
  try {
    return { startable: chooseMembersToStart(situation).starting };
  } catch (error) {
    return { startable: [], obstacle: findingsOf(error)[0] };
  }
}

/** Counts only the members known to be healthy when each wave stops. */
function losesQuorum(waves: Server[][], serving: Member[], voters: Member[], size: number): boolean {
  const healthy = new Set<Server>(serving);
  return waves.some((wave) => {
    const staying = voters.filter((voter) => healthy.has(voter) && !wave.includes(voter));
    for (const server of wave) healthy.add(server);
    return wave.some(isMember) && staying.length < quorumOf(size);
  });
}

/**
 * Members that are not known to serve go first, and together, since none may be ready until the others are up. With
 * expired certificates that is all of them. The rest go one at a time, and the leader last.
 */
export function orderRenewal(situation: Situation): Renewal {
  const { members, record } = situation;
  const removed = situation.apiOnly.filter((server) => isRemoved(server, record));
  const apiOnly = situation.apiOnly.filter((server) => !removed.includes(server));
  const settlement = settlementOf(situation);
  const clusters = liveClusters(members, record);
  // Settling an unfinished restore may stop any member.
  const live = settlement === undefined ? clusters[0] : undefined;
  const serving = settlement === undefined ? clusters.flatMap((cluster) => cluster.serving) : [];
  const { startable, obstacle } = chooseStartable(situation);

  const idle = members.filter((member) => !serving.includes(member));
  const isUnfit = (member: Member): boolean =>
    obstacle ? isLeftOut(member, record) || !hasDataOnceSettled(member, settlement) : !startable.includes(member);
  const keptDown = hostsOf([...idle.filter(isUnfit).filter(isRenewed), ...removed]);
  if (obstacle) {
    const filesOnly = hostsOf(serversOf(situation).filter(isRenewed)).filter((host) => !keptDown.includes(host));
    return { serving: hostsOf(serving), waves: [], filesOnly, keptDown, obstacle };
  }

  const working = live ? apiOnly.filter(mayServe) : [];
  const together = [...idle.filter((member) => !isUnfit(member)), ...apiOnly.filter((one) => !working.includes(one))];
  const inTurn = live ? [...working, ...leaderLast(serving.filter(isRenewed))] : [];
  const waves = [together, ...inTurn.map((server) => [server])].filter((wave) => wave.length > 0);

  const voters = members.filter(({ status }) => !status?.isLearner);
  const size = live?.listed.filter(({ isLearner }) => !isLearner).length ?? 0;
  const apis = waves.flat().filter(({ kubernetes }) => kubernetes?.settings.api);
  const stopsEtcd = !live || losesQuorum(waves, serving, voters, size);
  const stopsApi = waves.some((wave) => apis.length > 0 && apis.every((server) => wave.includes(server)));
  const outage = stopsEtcd ? 'etcd' : stopsApi ? 'api' : undefined;
  return { serving: hostsOf(serving), waves: waves.map(hostsOf), filesOnly: [], keptDown, outage };
}

/** A new leader changes the order, but nothing that a person agreed to. */
export function checkSameRenewal(planned: Renewal, now: Renewal): Finding[] {
  const gist = ({ waves, filesOnly, keptDown, outage }: Renewal): string =>
    JSON.stringify([waves.map(String).sort(), filesOnly, keptDown, outage]);
  return gist(planned) === gist(now) ? [] : [stalePlan('the health of the servers has changed')];
}

/** The expired certificates that a server cannot run without, and that renewing would leave as they are. */
function checkBeyondRenewal(server: Server, { host, clock, certificates }: HostCertificates): Finding[] {
  const needed = [...(isMember(server) ? server.certificates : []), ...(server.kubernetes?.certificates ?? [])];
  const expired = certificates.filter((one) => !one.renewable && standingAt(one, clock, 0) === 'expired');
  return expired.flatMap(({ file, kind, notAfter, signs }): Finding[] => {
    if (!signs && !needed.some((one) => one.file === file)) return [];
    if (kind === 'authority') {
      const message = `The CA ${file} expired at ${notAfter}, so nothing that it signs is trusted.`;
      const remedy = "Refloat does not replace a CA. Follow your distribution's guide to that, then run this again.";
      return [{ code: 'CA_EXPIRED', host, message, remedy }];
    }
    const message = `The certificate ${file} expired at ${notAfter}, and is not one that Refloat renews.`;
    const remedy = isRenewed(server)
      ? 'Have its own CA issue a new one first.'
      : 'First run `refloat certs renew` with the name of the EtcdCluster.';
    return [{ code: 'CERTIFICATE_EXPIRED', host, message, remedy }];
  });
}

function checkMeans({ host, program, missingKeys }: HostCertificates, programName: string): Finding[] {
  const findings = missingKeys.map((key): Finding => ({
    code: 'CA_EXTERNAL',
    host,
    message: `It has no ${key}, so that CA is external and nothing can be signed here.`,
    remedy: 'Have the CA issue the certificates, or put its key there for as long as this takes.',
  }));
  if (program !== undefined) return findings;
  const remedy = "Install the version that the cluster runs, on root's PATH.";
  return [...findings, { code: 'UTILITY_MISSING', host, message: `It has no ${programName}.`, remedy }];
}

/** `issuesAtStart`: the distribution makes what is missing when a server starts, and at no other time. */
export function checkRenewal(
  situation: Situation,
  renewal: Renewal,
  seen: HostCertificates[],
  { programName, issuesAtStart }: { programName: string; issuesAtStart: boolean },
): Finding[] {
  if (issuesAtStart && renewal.obstacle) {
    const { message, remedy } = renewal.obstacle;
    const why = `${programName} issues certificates only as a server starts.`;
    return [{ ...renewal.obstacle, message: `${message} ${why}`, remedy: `${remedy} A restore issues new ones too.` }];
  }
  return serversOf(situation).flatMap((server) => {
    const found = seen.find(({ host }) => host === server.host);
    if (found === undefined) return [];
    const isStarted = isMember(server) && renewal.waves.flat().includes(server.host);
    return [
      ...(isStarted ? checkHost(server).filter(({ code }) => code !== 'CERTIFICATE_EXPIRED') : []),
      ...checkBeyondRenewal(server, found),
      ...(isRenewed(server) ? checkMeans(found, programName) : []),
      ...(issuesAtStart ? [] : found.problems),
    ];
  });
}
