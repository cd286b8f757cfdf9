import { RefloatError, refuseIfAny, type Finding } from '../errors.js';
import { checkAlarms } from '../health/capacity.js';
import type { MemberRequest, Surroundings } from '../joining.js';
import type { Situation } from '../situation.js';
import { isMember, liveClusters, type LiveCluster, type Member, type Server } from '../survey.js';
import { checkNothingUnfinished } from './hosts.js';
import { checkOneCluster } from './membership.js';
import { checkDeparture, chooseDeparture, hasLeft, type Departure } from './remove.js';
import {
  checkArrival,
  checkNodeName,
  checkSameAuthority,
  checkSpare,
  chooseArrival,
  hasJoined,
  isBlank,
  isStranger,
  type Arrival,
} from './replace.js';
import { servingCluster } from './serving.js';

/** With neither a departure nor an arrival, all that was asked for is so already. */
export interface MemberChange {
  /** The members that stay, and the seats that are left after the departure. */
  cluster: LiveCluster;
  /** A healthy member that is asked to make the changes. */
  sponsor: Member;
  departure?: Departure;
  arrival?: Arrival;
}

/** What the checks need to know of the distribution. */
export interface Traits {
  check: (server: Server) => Finding[];
  /** A server that is started with no data fetches that, and its certificates, by itself. */
  joinsByItself: boolean;
}

function stayingCluster(situation: Situation, { leave, join }: MemberRequest): LiveCluster {
  const { members, record } = situation;
  const others = members.filter(({ host }) => host !== leave && host !== join);
  const [whole] = liveClusters(members, record);
  if (whole?.listed.length !== 1 || liveClusters(others, record).length > 0)
    return servingCluster({ members: others, record });
  throw new RefloatError({
    code: 'QUORUM_AT_RISK',
    host: whole.serving[0].host,
    message: 'It cannot be spared: it is the only member.',
    remedy: 'Join another host first, with `refloat member replace NEW`.',
  });
}

function checkEndpointStays({ server }: Arrival, departure: Departure | undefined): Finding[] {
  const endpoint = isBlank(server) ? server.recipe.endpoint?.host.toLowerCase() : undefined;
  if (endpoint === undefined || !departure?.aliases.includes(endpoint)) return [];
  return [endpointDown(server.host, `${endpoint} is ${departure.name}, which is leaving`)];
}

export function endpointDown(host: string, reason: string): Finding {
  return {
    code: 'ENDPOINT_DOWN',
    host,
    message: `kubeadm can only join it through the cluster's controlPlaneEndpoint, and ${reason}.`,
    remedy:
      'Point that name or address at a live server, or change it in the ConfigMaps kubeadm-config and cluster-info ' +
      "and in the API servers' certificates. `refloat member remove` works without it.",
  };
}

function alreadyMember(join: string, leave: string): RefloatError {
  return new RefloatError({
    code: 'ALREADY_MEMBER',
    host: join,
    message: 'It is in the cluster already.',
    remedy: `Name a host that is not, or run \`refloat member remove ${leave}\`.`,
  });
}

/** Decides who leaves and who joins, or refuses. */
export function chooseChange(
  situation: Situation,
  around: Surroundings,
  request: MemberRequest,
  { check, joinsByItself }: Traits,
): MemberChange {
  const { leave, join } = request;
  const before = stayingCluster(situation, request);
  const sponsor = before.serving.find(({ kubernetes }) => kubernetes?.settings.api) ?? before.serving[0];
  const leaver = leave === undefined ? undefined : chooseDeparture(situation, before, around, leave);
  const departure = leaver && !hasLeft(leaver) ? leaver : undefined;
  const cluster = { ...before, listed: before.listed.filter((seat) => seat !== departure?.seat) };
  let arrival = join === undefined ? undefined : chooseArrival(situation, cluster, around, join);
  if (arrival && leaver && hasJoined(situation, cluster, arrival)) {
    if (departure) throw alreadyMember(arrival.server.host, departure.name);
    arrival = undefined;
  }
  // With no API, nobody can say that the Node is gone.
  if (!departure && !arrival) refuseIfAny(around.apiProblems);

  const findings = [...checkNothingUnfinished(situation), ...checkOneCluster(situation)];
  if (departure) findings.push(...checkDeparture(situation, before, departure, check));
  if (arrival) {
    const { server, node } = arrival;
    const isNew = isStranger(situation, arrival);
    const endpoint = checkEndpointStays(arrival, leaver);
    findings.push(
      ...endpoint,
      // Under an alarm etcd takes no write, so the new member could not be verified.
      ...checkAlarms(before.serving),
      ...checkArrival(situation, cluster, arrival, sponsor).filter(({ code }) => code !== endpoint[0]?.code),
      ...checkNodeName(arrival, around, [node, departure?.node]),
      ...(isBlank(server) ? [] : check(server)),
      ...(leaver || isNew ? checkSpare(situation, cluster, arrival) : []),
      ...(joinsByItself && !isNew ? [] : checkSameAuthority(arrival, sponsor)),
    );
  }
  refuseIfAny(findings);
  return { cluster, sponsor, departure, arrival };
}

/** A server that has never run starts at boot from now on, if the others do. */
export function needsEnabling({ server }: Arrival, sponsor: Member): boolean {
  return sponsor.facts.startsAtBoot && !(isMember(server) && server.facts.startsAtBoot);
}
