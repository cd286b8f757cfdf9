import { aliasesOfSeat } from '../checks/identify.js';
import type { Finding } from '../errors.js';
import type { ListedMember } from '../member.js';
import type { Host } from '../resources.js';
import { mayHold, nameOf } from '../spares.js';
import { isMember, peerOf, samePeer, type Server } from '../survey.js';
import { providerIdOf, type Machine, type NodeView } from './machine.js';

/** A `leftover` has this cluster's files, or a seat or Node, and is no working node. It is cleared, and then blank. */
export type Presence = 'blank' | 'server' | 'worker' | 'leftover' | 'foreign' | 'unseen';

/** One selected Host, as it was seen. */
export interface Sighting {
  host: Host;
  /** Absent when it did not answer, or was not asked. */
  machine?: Machine;
  /** Its control plane, if it has one of this cluster. */
  server?: Server;
  failures: Finding[];
}

export interface Citizen extends Sighting {
  name: string;
  presence: Presence;
  node?: NodeView;
  /** In a stacked etcd. */
  seat?: ListedMember;
}

export interface Register {
  cluster: string;
  /** Absent when there is no cluster yet. */
  caSha256?: string;
  nodes: NodeView[];
  /** Absent when etcd is external. */
  seats?: ListedMember[];
  /** The hosts that the operator has named for a reset. */
  reset: string[];
}

/** A Node that Refloat joined is known by its provider id. Any other goes by its name, or else its address. */
function nodeOf({ host, machine }: Sighting, { cluster, nodes }: Register): NodeView | undefined {
  const own = nodes.find(({ providerId }) => providerId === providerIdOf(cluster, nameOf(host)));
  const others = nodes.filter(({ providerId }) => !providerId?.startsWith('refloat://'));
  const named = machine?.traces.length ? nodes.find(({ name }) => name === machine.nodeName) : undefined;
  const places = machine?.traces.length ? machine.addresses : [];
  const aliases = [nameOf(host), host.spec.address, ...places].map((alias) => alias.toLowerCase());
  return (
    own ?? named ?? others.find(({ name, addresses }) => [name, ...addresses].some((alias) => aliases.includes(alias)))
  );
}

function seatOf(
  { host, server, machine }: Sighting,
  node: NodeView | undefined,
  seats: ListedMember[],
): ListedMember | undefined {
  if (server && isMember(server)) return seats.find((seat) => samePeer(seat, peerOf(server)));
  const places = [...(machine?.addresses ?? []), ...(node ? [node.name, ...node.addresses] : [])];
  return seats.find((seat) => mayHold(host, seat) || aliasesOfSeat(seat).some((alias) => places.includes(alias)));
}

function presenceOf({ machine, host }: Sighting, found: Pick<Citizen, 'node' | 'seat'>, register: Register): Presence {
  const { node, seat } = found;
  if (machine === undefined) return seat || node?.isServer ? 'server' : node ? 'worker' : 'unseen';
  if (machine.isUnfinished) return 'leftover';
  // A Node that reports, under the name of a host that is blank, is some other machine.
  if (machine.traces.length === 0) return node?.isReady ? 'foreign' : node || seat ? 'leftover' : 'blank';
  if (machine.caSha256 === undefined || machine.caSha256 !== register.caSha256)
    return register.reset.includes(nameOf(host)) ? 'leftover' : 'foreign';
  if (register.seats ? seat !== undefined : machine.isServer && node !== undefined) return 'server';
  return node && !machine.isServer ? 'worker' : 'leftover';
}

export function censusOf(sightings: Sighting[], register: Register): Citizen[] {
  return sightings.map((sighting) => {
    const { machine } = sighting;
    const isTheirs = machine?.traces.length && !machine.isUnfinished && machine.caSha256 !== register.caSha256;
    // Another cluster's host may share a name with one of this cluster's Nodes, which is then none of its own.
    const node = isTheirs ? undefined : nodeOf(sighting, register);
    const found = { node, seat: isTheirs ? undefined : seatOf(sighting, node, register.seats ?? []) };
    return { ...sighting, ...found, name: nameOf(sighting.host), presence: presenceOf(sighting, found, register) };
  });
}

export function inOtherCluster({ name, machine, node }: Pick<Citizen, 'name' | 'machine' | 'node'>): Finding {
  const trace = machine?.traces[0];
  return {
    code: 'HOST_IN_OTHER_CLUSTER',
    host: name,
    message: trace
      ? `It has ${trace}, of a cluster that is not known to be this one.`
      : `It is blank, and the Node ${node?.name}, which goes by its name or address, is Ready.`,
    remedy: trace
      ? `Take it out of the selector. To set that cluster's files aside and use the host, pass --reset ${name}.`
      : "Check the Host's name and address. If it was just reinstalled, wait a minute.",
  };
}
