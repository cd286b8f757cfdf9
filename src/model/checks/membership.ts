import type { Finding } from '../errors.js';
import { quorumOf } from '../quorum.js';
import type { Host } from '../resources.js';
import { absentHosts, unknownHost, type Seen } from '../situation.js';
import { isLeftOut, liveClusters, peerOf, samePeer, type Member, type Peer } from '../survey.js';

export function hostnameOf(url: string): string {
  return /^\w+:\/\/\[?(.*?)\]?(:\d+)?\/?$/.exec(url)?.[1] ?? url;
}

function namesOf({ name, peerUrls }: Peer): string[] {
  return [name, ...peerUrls.map(hostnameOf)].filter((text) => text !== '');
}

function runsOn(peer: Peer, { metadata, spec }: Host): boolean {
  return namesOf(peer).some((name) => [metadata.name, spec.address, spec.etcd?.name].includes(name));
}

/**
 * Everyone who may be a member. A quorum knows for sure. Without one, every trace counts, because a forgotten member
 * that comes back is worse than a question too many.
 */
export function knownPeers({ members, record }: Seen, snapshotPeers: Peer[] = []): Peer[] {
  const current = members.filter((member) => !isLeftOut(member, record));
  const everRestored = record?.entries.some(({ state }) => state === 'done' || state === 'unverified');
  const traces: Peer[][] = [
    liveClusters(members, record).flatMap(({ listed }) => listed),
    current.flatMap(({ status }) => status?.members ?? []),
    everRestored ? (record?.current.members ?? []) : [],
    [...current.flatMap(({ settings }) => settings.initialCluster), ...snapshotPeers],
  ];
  const peers = traces.find((trace) => trace.length > 0) ?? [];
  return peers.filter((peer, index) => peers.findIndex((other) => samePeer(peer, other)) === index);
}

function isOn(peer: Peer, member: Member): boolean {
  return samePeer(peer, peerOf(member)) || peer.name === member.settings.name;
}

/** The peers that are on none of the hosts that take part. */
export function missingPeers({ members }: Seen, peers: Peer[]): Peer[] {
  return peers.filter((peer) => !members.some((member) => isOn(peer, member)));
}

/** The hosts left out that may run etcd. */
function absentMembers(seen: Seen): Host[] {
  const etcdHosts = seen.target.layout.external?.etcd;
  return absentHosts(seen).filter(({ metadata }) => etcdHosts?.includes(metadata.name) ?? true);
}

/** The file's hosts must be distinct members of one cluster. */
export function checkOneCluster({ members }: Seen): Finding[] {
  return members.flatMap((member, index): Finding[] => {
    const earlier = members.slice(0, index);
    const twin = earlier.find((other) => isOn(peerOf(member), other));
    const id = member.record?.clusterId;
    const stranger = earlier.find(({ record }) => id !== undefined && record !== undefined && record.clusterId !== id);
    const other = twin ?? stranger;
    if (other === undefined) return [];
    return [
      {
        code: 'NOT_ONE_CLUSTER',
        host: member.host,
        message: twin
          ? `It has the same etcd name or peer URL as ${other.host}.`
          : `Its record is of cluster ${id}, and that of ${other.host} is of cluster ${other.record?.clusterId}.`,
        remedy: twin
          ? 'Take the wrong host out of the file, or correct `etcd.name` and `etcd.peerUrls`.'
          : `Take the wrong host out of the file. If a host has moved here, move record.json out of ${member.stateDir} on it.`,
      },
    ];
  });
}

/** Every member takes part, unless `--without` names it. */
export function checkNobodyForgotten(seen: Seen, peers: Peer[]): Finding[] {
  const { target, without } = seen;
  const missing = missingPeers(seen, peers);
  const nameable = [
    ...[...target.hosts, ...target.workers].map(({ metadata }) => metadata.name),
    ...missing.flatMap(namesOf),
  ];
  const typos = without.filter((name) => !nameable.includes(name));
  if (typos.length > 0) return typos.flatMap((name) => unknownHost(name, nameable).findings);

  const absent = absentMembers(seen);
  const unnamed = missing.filter(
    (peer) => !namesOf(peer).some((name) => without.includes(name)) && !absent.some((host) => runsOn(peer, host)),
  );
  // An absent host cannot be asked for its peer URL, which may be on another network than its SSH address.
  const unmatchedHosts = absent.filter((host) => !missing.some((peer) => runsOn(peer, host)));
  const unexplained = unmatchedHosts.filter((host) => !seen.record?.current.leftOut.includes(host.spec.address));
  if (unnamed.length <= unexplained.length) return [];
  return unnamed.map((peer) => ({
    code: 'MEMBER_NOT_IN_FILE',
    message: `The member ${namesOf(peer)[0]} (${peer.peerUrls.join(', ')}) is on no Host of the file.`,
    remedy: `Add a Host for it. If it is gone for good, pass --without ${namesOf(peer)[0]}.`,
  }));
}

/** Members that are left out keep their data. Enough of them could go on as a second cluster, taking writes. */
export function checkFenced(seen: Seen, peers: Peer[], fenced: boolean): Finding[] {
  const { without } = seen;
  const missing = missingPeers(seen, peers);
  const possibleQuorum =
    missing.length >= quorumOf(peers.length) ||
    absentMembers(seen).length >= quorumOf(seen.members.length + absentMembers(seen).length);
  if (!possibleQuorum || fenced || without.length === 0) return [];
  return [
    {
      code: 'QUORUM_LEFT_OUT',
      message: `${without.join(', ')} could form a quorum of their own, and take writes beside the restored cluster.`,
      remedy: 'Power them off or cut them off from clients, then say so with --fenced.',
    },
  ];
}
