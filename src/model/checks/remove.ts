import { RefloatError, type Finding } from '../errors.js';
import type { Surroundings } from '../joining.js';
import type { ListedMember } from '../member.js';
import { quorumOf } from '../quorum.js';
import { unknownHost, type Situation } from '../situation.js';
import { aliasesOf, hexId, isMember, isRunning, leftOutBesides, serversOf } from '../survey.js';
import type { LiveCluster, Server } from '../survey.js';
import { checkHost, checkSurvival } from './hosts.js';
import { absentClaimants, describeSeat, identify, unclaimedSeats, type Identity } from './identify.js';
import { checkNotInside } from './kubernetes.js';

/** What would keep Refloat from stopping a host. Its certificates and settings no longer matter. */
const OBSTACLES = ['UTILITY_MISSING', 'NOT_WRITABLE', 'DISK_TOO_SMALL', 'OTHER_MANAGER', 'WOULD_STOP_ITSELF'];

/** A server that leaves for good. */
export interface Departure extends Identity {
  name: string;
  /** Absent when it could not be looked at. */
  server?: Server;
  /** What the record is to know it by. */
  leftOut: string[];
}

function isStoppedForGood(server: Server): boolean {
  const units = [server.kubernetes?.facts, isMember(server) ? server.facts : undefined];
  const isDown = units.every((facts) => !facts || (facts.held && !facts.unitRunning));
  return isDown && !(isMember(server) && isRunning(server));
}

export function hasLeft({ seat, node, server }: Departure): boolean {
  return !seat && !node && (!server || isStoppedForGood(server));
}

/** A name that leads nowhere is a mistake, unless it has been removed before or is a Host that plainly has no seat. */
function requireKnown(situation: Situation, cluster: LiveCluster, name: string): void {
  const { target, record } = situation;
  const host = target.hosts.find(({ metadata }) => metadata.name === name);
  if (record?.entries.some(({ removed }) => removed === name)) return;
  const strangers = unclaimedSeats(situation, cluster, name).filter(
    (seat) => absentClaimants(situation, seat, name).length === 0,
  );
  if (host === undefined) {
    const names = strangers.map((seat) => seat.name || hexId(seat.id));
    throw unknownHost(name, [...target.hosts.map(({ metadata }) => metadata.name), ...names]);
  }
  if (strangers.length === 0 || record?.current.leftOut.includes(host.spec.address)) return;
  throw new RefloatError({
    code: 'MEMBER_AMBIGUOUS',
    host: name,
    message: `No member has its name or address, but it could be ${strangers.map(describeSeat).join(' or ')}.`,
    remedy: `Name the right one by its id in place of ${name}, and pass --without ${name}.`,
  });
}

export function chooseDeparture(
  situation: Situation,
  cluster: LiveCluster,
  { api }: Surroundings,
  name: string,
): Departure {
  const server = serversOf(situation).find(({ host }) => host === name);
  const identity = identify(situation, cluster, api?.nodes ?? [], name);
  if (!server && !identity.seat && !identity.node) requireKnown(situation, cluster, name);
  // RKE2 and k3s would take the seat away with the Node, unchecked.
  const owner = serversOf(situation).find(
    ({ kubernetes }) => identity.node && kubernetes?.settings.nodeName === identity.node,
  );
  if (!server && !identity.seat && owner) {
    const message = `${name} leads to the Node ${identity.node}, which is that of the Host ${owner.host}.`;
    throw new RefloatError({
      code: 'MEMBER_AMBIGUOUS',
      message,
      remedy: `If that is the one to go, name ${owner.host}.`,
    });
  }

  const address = situation.target.hosts.find(({ metadata }) => metadata.name === name)?.spec.address;
  const known = server && isMember(server) ? aliasesOf(server) : [address ?? []].flat();
  const leftOut = leftOutBesides([...known, ...(identity.seat?.peerUrls ?? [])], cluster.serving);
  return { ...identity, name, server, leftOut };
}

/** The removal must be carried by a quorum of the voters as they are, and leave a quorum of those who stay. */
function checkQuorum({ listed, serving, etcdClusterId }: LiveCluster, { name, seat, server }: Departure): Finding[] {
  if (seat === undefined || seat.isLearner) return [];
  const voters = listed.filter(({ isLearner }) => !isLearner);
  const staying = voters.filter(({ id }) => id !== seat.id);
  const isServing = ({ id }: ListedMember): boolean => serving.some(({ status }) => status?.memberId === id);
  const healthy = staying.filter(isServing).length;
  const own = server && isMember(server) ? server.status : undefined;
  const votes = healthy + (own?.hasQuorum && own.clusterId === etcdClusterId ? 1 : 0);
  if (healthy >= quorumOf(staying.length) && votes >= quorumOf(voters.length)) return [];

  const silent = staying.filter((voter) => !isServing(voter)).map(describeSeat);
  const unknown = silent.length > 0 ? ` Not known to be healthy: ${silent.join(', ')}.` : '';
  return [
    {
      code: 'QUORUM_AT_RISK',
      host: name,
      message: `It cannot be spared: only ${healthy} of the ${voters.length} voters are both healthy and staying.${unknown}`,
      remedy: 'Bring the other members back first, or remove the dead ones first.',
    },
  ];
}

function checkStoppable(situation: Situation, server: Server, ofDistribution: Finding[]): Finding[] {
  const { host } = server;
  const { worker } = situation;
  const own = isMember(server) ? [...checkHost(server), ...checkSurvival(server, worker)] : [];
  const findings = [...own, ...ofDistribution, ...checkNotInside([server], worker)]
    .filter(({ code }) => OBSTACLES.includes(code))
    .map((finding) => ({ ...finding, remedy: `${finding.remedy} Or stop it yourself, and pass --without ${host}.` }));
  const apis = serversOf(situation).filter(
    ({ kubernetes }) => kubernetes?.settings.api && kubernetes.facts.unitRunning,
  );
  if (apis.length !== 1 || apis[0] !== server) return findings;
  const message = 'It runs the only API server that is up.';
  return [...findings, { code: 'LAST_API_SERVER', host, message, remedy: 'Join or start another server first.' }];
}

/** `check` is the distribution's. */
export function checkDeparture(
  situation: Situation,
  cluster: LiveCluster,
  departure: Departure,
  check: (server: Server) => Finding[],
): Finding[] {
  const { server } = departure;
  return [...checkQuorum(cluster, departure), ...(server ? checkStoppable(situation, server, check(server)) : [])];
}
