import { describeSeat } from '../checks/identify.js';
import { needsEnabling, type MemberChange } from '../checks/member-change.js';
import type { Departure } from '../checks/remove.js';
import { getsSeat, isBlank, type Arrival } from '../checks/replace.js';
import type { Surroundings } from '../joining.js';
import type { Plan } from '../operation.js';
import type { Situation } from '../situation.js';
import { hasData, isMember, serversOf, type Server } from '../survey.js';
import { listOf } from '../units.js';
import { minorRank } from '../versions.js';
import { afterwards, clusterNow, takeOverWarnings } from './common.js';

/** The distribution's own words. */
export interface Wording {
  stop(server: Server): string[];
  join(server: Server): string[];
  warnings: string[];
}

function departureSteps({ seat, node, server }: Departure, wording: Wording): string[] {
  return [
    ...(seat ? [`remove its seat, ${describeSeat(seat)}`] : []),
    ...(server ? [...wording.stop(server), 'stay down for good, with its data'] : []),
    ...(node ? [`delete the Node ${node}`] : []),
  ];
}

function arrivalSteps(arrival: Arrival, { sponsor }: MemberChange, wording: Wording): string[] {
  const { server, seat, node } = arrival;
  const leave = seat ? [`give up its old seat, ${describeSeat(seat)}`] : [];
  if (isBlank(server)) {
    return [
      ...(server.halfJoined ? ['set aside what an unfinished join left'] : []),
      `receive the cluster's keys from ${server.sponsor}`,
      ...leave,
      ...(node ? [`delete its old Node ${node}, with that Node's labels and taints`] : []),
      ...wording.join(server),
    ];
  }
  return [
    ...leave,
    ...wording.stop(server),
    ...(isMember(server) && hasData(server) ? [`set data aside in ${server.facts.dataWork}`] : []),
    ...(needsEnabling(arrival, sponsor) ? ['start at boot from now on'] : []),
    ...wording.join(server),
  ];
}

/** Said in the plan, and again at the end. */
export function departureNotes({ target }: Situation, around: Surroundings, departure: Departure): string[] {
  const { name, server, aliases } = departure;
  const users = around.upstreams.filter(({ host, address }) => host !== name && aliases.includes(address));
  const pointing = [...new Set(users.map(({ setting }) => setting))].map((setting) => {
    const hosts = users.filter((user) => user.setting === setting).map(({ host }) => host);
    return `On ${listOf([...new Set(hosts)])}, ${setting} points at ${name}. Point it at a server that stays, on any workers too.`;
  });
  return [
    server
      ? `${name} still holds its old data and keys, and must stay stopped. Wipe it before it is used for anything else.`
      : `${name} still holds its old data and keys, and Refloat has not stopped it. Keep it off until it is wiped.`,
    ...pointing,
    ...(around.apiProblems.length > 0
      ? [`No API server answered, so any Node of ${name} stays. Run \`refloat member remove ${name}\` once one does.`]
      : []),
    ...(target.hosts.some(({ metadata }) => metadata.name === name) ? [`Take the Host ${name} out of the file.`] : []),
  ];
}

function arrivalWarnings({ upstreams }: Surroundings, { server, aliases, seat }: Arrival): string[] {
  const users = upstreams.filter(({ host, address }) => host !== server.host && aliases.includes(address));
  const settings = seat ? [...new Set(users.map(({ setting }) => setting))] : [];
  return settings.map((setting) => `Elsewhere, ${setting} points at ${server.host}, which is down meanwhile.`);
}

function titleOf({ target }: Situation, { departure, arrival }: MemberChange): string {
  if (!arrival) return `Remove ${departure?.name} from ${target.name}`;
  if (departure) return `Replace ${departure.name} with ${arrival.server.host} in ${target.name}`;
  return `Give ${arrival.server.host} a fresh copy of the data of ${target.name}`;
}

function membersAfter({ cluster, arrival }: MemberChange): string[] {
  const staying = cluster.listed
    .filter((seat) => !seat.isLearner && seat !== arrival?.seat)
    .map(({ id, name }) => cluster.serving.find(({ status }) => status?.memberId === id)?.host ?? name);
  const server = arrival?.server;
  return [...staying, ...(server && getsSeat(server) ? [server.host] : [])].sort();
}

function describeOutage(situation: Situation, { upstreams }: Surroundings, change: MemberChange): string {
  const { cluster, departure, arrival } = change;
  const apis = serversOf(situation).filter(
    ({ kubernetes }) => kubernetes?.settings.api && kubernetes.facts.unitRunning,
  );
  const outages = [departure, arrival].flatMap((one) => {
    const server = one?.server;
    if (!one || !server) return [];
    const isPointedAt = upstreams.some(({ host, address }) => host !== server.host && one.aliases.includes(address));
    const isLeader = one.seat && isMember(server) && server.status?.isLeader;
    const ofApi =
      apis.length === 1
        ? 'the whole API, since it is served only by'
        : isPointedAt && 'the API, for whatever points at';
    return [
      ...(apis.includes(server) && ofApi ? [`${ofApi} ${server.host}`] : []),
      ...(isLeader ? [`one election, since ${server.host} is the leader`] : []),
    ];
  });
  // Before 1.29 kubeadm adds a voter, and not a learner.
  const version = arrival && isBlank(arrival.server) && getsSeat(arrival.server) && arrival.server.recipe.version;
  if (
    version &&
    minorRank(version) < minorRank('1.29') &&
    cluster.listed.filter((seat) => seat !== arrival.seat).length === 1
  ) {
    outages.push(`all of it, until etcd is up on ${arrival.server.host}; if that fails, only a restore brings it back`);
  }
  return outages.join('; ') || 'none';
}

export function memberPlan(situation: Situation, around: Surroundings, change: MemberChange, wording: Wording): Plan {
  const { departure, arrival } = change;
  const unseen = departure && !departure.server && (around.unseen?.message ?? 'It is not contacted.');
  return {
    title: titleOf(situation, change),
    facts: [
      clusterNow(situation),
      ...(unseen ? [{ label: departure.name, value: unseen }] : []),
      { label: 'Outage', value: describeOutage(situation, around, change) },
      afterwards(membersAfter(change)),
    ],
    hosts: [
      ...(departure ? [{ host: departure.name, steps: departureSteps(departure, wording) }] : []),
      ...(arrival ? [{ host: arrival.server.host, steps: arrivalSteps(arrival, change, wording) }] : []),
    ],
    warnings: [
      ...takeOverWarnings(situation),
      ...wording.warnings,
      ...(departure ? departureNotes(situation, around, departure) : []),
      ...(arrival ? arrivalWarnings(around, arrival) : []),
    ],
  };
}
