import { RefloatError } from '../errors.js';
import type { ClusterNode } from '../kubernetes.js';
import type { ListedMember } from '../member.js';
import type { Seen } from '../situation.js';
import { hasData, hexId, isMember, peerOf, samePeer, serversOf, type LiveCluster } from '../survey.js';
import { hostnameOf } from './membership.js';

const SERVER_ROLE = /^node-role\.kubernetes\.io\/(control-plane|master|etcd)$/;

/** What a server has in the cluster, found without its help. */
export interface Identity {
  /** Every name, address and peer URL that it goes by, in lower case. */
  aliases: string[];
  seat?: ListedMember;
  node?: string;
}

const lower = (texts: (string | undefined)[]): string[] => [
  ...new Set(texts.flatMap((text) => text?.toLowerCase() || [])),
];
const overlap = (a: string[], b: string[]): boolean => a.some((alias) => b.includes(alias));

/** RKE2 and k3s add eight hexadecimal digits to the Node's name. */
const withoutSuffix = (name: string): string => name.replace(/-[0-9a-f]{8}$/, '');

export function aliasesOfSeat({ id, name, peerUrls }: ListedMember): string[] {
  return lower([hexId(id), name, withoutSuffix(name), ...peerUrls, ...peerUrls.map(hostnameOf)]);
}

export const isKnownAs = (seat: ListedMember, aliases: string[]): boolean => overlap(aliasesOfSeat(seat), aliases);

export const isServerNode = ({ labels }: ClusterNode): boolean =>
  Object.keys(labels).some((label) => SERVER_ROLE.test(label));

/** Feature discovery alone gives a Node kilobytes of labels, which for hundreds of Nodes fit in no payload. */
export const withRolesOnly = (node: ClusterNode): ClusterNode => ({
  ...node,
  labels: Object.fromEntries(Object.entries(node.labels).filter(([label]) => SERVER_ROLE.test(label))),
});

const aliasesOfNode = ({ name, addresses }: ClusterNode): string[] => lower([name, ...addresses]);

export function describeSeat({ id, name, peerUrls }: ListedMember): string {
  return `${name || 'a member with no name yet'} (${hexId(id)}, ${peerUrls.join(', ')})`;
}

function ownAliases(seen: Seen, name: string): string[] {
  const spec = seen.target.hosts.find(({ metadata }) => metadata.name === name)?.spec;
  const server = serversOf(seen).find(({ host }) => host === name);
  const peer = server && isMember(server) ? peerOf(server) : spec?.etcd;
  return lower([name, spec?.address, server?.kubernetes?.settings.nodeName, peer?.name, ...(peer?.peerUrls ?? [])]);
}

function ambiguous(name: string, candidates: string[], remedy: string): RefloatError {
  return new RefloatError({
    code: 'MEMBER_AMBIGUOUS',
    message: `${name} could be ${candidates.join(' or ')}.`,
    remedy,
  });
}

/** The seats that none of the other hosts is seen to hold. */
export function unclaimedSeats({ members }: Seen, { listed, serving }: LiveCluster, name: string): ListedMember[] {
  const others = members.filter((member) => member.host !== name && hasData(member));
  return listed.filter(
    (seat) =>
      !serving.some(({ host, status }) => host !== name && status?.memberId === seat.id) &&
      !others.some((member) => samePeer(seat, peerOf(member))),
  );
}

/** The Hosts, other than this one, that could not be asked and may hold the seat. */
export function absentClaimants(seen: Seen, seat: ListedMember, name: string): string[] {
  const inFile = seen.target.hosts.map(({ metadata }) => metadata.name);
  return seen.without.filter(
    (other) => other !== name && inFile.includes(other) && isKnownAs(seat, ownAliases(seen, other)),
  );
}

function findSeat(seen: Seen, cluster: LiveCluster, name: string, aliases: string[]): ListedMember | undefined {
  const free = unclaimedSeats(seen, cluster, name);
  // No two members share an id or a peer URL, while names and addresses can be reused.
  const exact = free.filter(({ id, peerUrls }) => overlap(lower([hexId(id), ...peerUrls]), aliases));
  const seats = exact.length > 0 ? exact : free.filter((seat) => isKnownAs(seat, aliases));
  if (seats.length <= 1) return seats[0];
  throw ambiguous(name, seats.map(describeSeat), 'Remove the right one by its id, with `refloat member remove ID`.');
}

/** A worker's Node is never taken for a server's, unless the server itself gives that name. */
function nodesKnownAs(seen: Seen, nodes: ClusterNode[], name: string, aliases: string[]): ClusterNode[] {
  const nodeNames = new Map(serversOf(seen).map(({ host, kubernetes }) => [host, kubernetes?.settings.nodeName]));
  const taken = serversOf(seen).flatMap(({ host, kubernetes }) =>
    host !== name && kubernetes?.facts.unitRunning ? kubernetes.settings.nodeName : [],
  );
  if (nodeNames.has(name))
    return nodes.filter((node) => node.name === nodeNames.get(name) && !taken.includes(node.name));
  return nodes.filter(
    (node) => !taken.includes(node.name) && isServerNode(node) && overlap(aliasesOfNode(node), aliases),
  );
}

/** `name` is a Host, or else a member's name, id, address or peer URL. It never chooses between two. */
export function identify(
  seen: Seen,
  cluster: LiveCluster,
  nodes: ClusterNode[],
  name: string,
  alsoKnownAs: string[] = [],
): Identity {
  const own = lower([...ownAliases(seen, name), ...alsoKnownAs]);
  // A Node ties a host's SSH address to the name and the network that etcd knows it by, and so does a seat.
  const withNodes = lower([...own, ...nodesKnownAs(seen, nodes, name, own).flatMap(aliasesOfNode)]);
  const seat = findSeat(seen, cluster, name, withNodes);
  const aliases = lower([...withNodes, ...(seat ? aliasesOfSeat(seat) : [withoutSuffix(name)])]);
  const found = nodesKnownAs(seen, nodes, name, aliases).map((node) => node.name);
  if (found.length > 1) {
    const candidates = found.map((node) => `the Node ${node}`);
    throw ambiguous(name, candidates, "Correct the Host's name or address, or delete the Node that is out of date.");
  }
  const isHost = seen.target.hosts.some(({ metadata }) => metadata.name === name);
  const rivals = seat && isHost ? absentClaimants(seen, seat, name) : [];
  if (seat && rivals.length > 0 && !overlap(lower(seat.peerUrls), own)) {
    throw ambiguous(describeSeat(seat), [name, ...rivals], 'Give each of these Hosts its `etcd.peerUrls`.');
  }
  return { aliases, seat, node: found[0] };
}
