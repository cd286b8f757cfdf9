import { isIP } from 'node:net';
import type { Leads, Role } from '../../distributions/distribution.js';
import { isLoopback, isWildcard, parseUrl } from '../../distributions/host/urls.js';
import { findingsOf, type Finding } from '../../model/errors.js';
import type { ClusterNode, KubernetesSettings } from '../../model/kubernetes.js';
import { addressSchema, type Host } from '../../model/resources.js';
import { distinct, membersSeenBy, type Sighting } from './survey.js';

/** What one host says of its node. */
export interface NodeSighting extends Omit<Leads, 'authority'> {
  role: Role;
  caSha256?: string;
  /** Tells one machine from another, whichever address led to it. */
  machine: string;
  kubernetes?: KubernetesSettings;
  /** The distribution's own member. */
  etcd?: Sighting;
}

export interface NodeSurveyor {
  prepare(hosts: Host[]): Promise<unknown>;
  lookAtNode(host: Host): Promise<NodeSighting>;
  lookAtEtcd(host: Host): Promise<Sighting & { machine: string }>;
  listNodes(host: Host, seen: NodeSighting): Promise<ClusterNode[]>;
}

/** A `guessed` address was only a lead: it may be a load balancer's, or that of a server long gone. */
type Origin = 'given' | 'listed' | 'guessed';
export type NodeVisit = { host: Host; origin: Origin; seen?: NodeSighting; failure: Finding[] };
export type ReachedNode = NodeVisit & { seen: NodeSighting };
export type Named = { name: string; addresses: string[] };

const isServerNode = ({ labels }: ClusterNode): boolean =>
  ['control-plane', 'master', 'etcd'].some((role) => `node-role.kubernetes.io/${role}` in labels);
const isRemote = (address: string): boolean =>
  addressSchema.safeParse(address).success && !isWildcard(address) && !isLoopback(address);

export const hostsOf = (urls: string[]): string[] => urls.flatMap((url) => parseUrl(url)?.host ?? []);

export const isSameNode = (a: Named, b: Named): boolean =>
  a.name === b.name || a.addresses.some((address) => isRemote(address) && b.addresses.includes(address));

/** An IP address is best: a Node's name need not resolve. */
export function addressFor({ name, addresses }: Named): string | undefined {
  const usable = [...addresses, name].filter(isRemote);
  return usable.find((address) => isIP(address)) ?? usable[0];
}

/** Another machine with the login of `first`. */
export const besideOf = (first: Host, address: string, name = address): Host => ({
  ...first,
  metadata: { name },
  spec: { ...first.spec, address },
});

/** Visits the given hosts, and every server that they lead to. A worker is visited only if it was given. */
export class NodeSearch {
  readonly visits: NodeVisit[] = [];
  /** Absent while no API server has answered. */
  nodes?: ClusterNode[];
  readonly apiFailures: Finding[] = [];

  constructor(private readonly surveyor: NodeSurveyor) {}

  /** Every visit that found a node of this cluster. A guess may lead into another. */
  get sighted(): ReachedNode[] {
    const all = this.visits.filter((visit): visit is ReachedNode => visit.seen !== undefined);
    const ours = all.find(({ seen }) => seen.caSha256)?.seen.caSha256;
    return all.filter(({ seen }) => (seen.caSha256 ?? ours) === ours);
  }

  /** Each machine once, and never at an address that only passes on to it. */
  get reached(): ReachedNode[] {
    const direct = this.sighted.filter((visit) => !this.isDetour(visit));
    return distinct(direct, (a, b) => a.seen.machine === b.seen.machine && a.seen.nodeName === b.seen.nodeName);
  }

  get hasExternalEtcd(): boolean {
    return this.sighted.some(({ seen }) => seen.externalEtcd);
  }

  /** The members of the distribution's own etcd. */
  get ownEtcd(): ReturnType<typeof membersSeenBy> {
    return membersSeenBy(this.hasExternalEtcd ? [] : this.sighted.flatMap(({ seen }) => seen.etcd ?? []));
  }

  /** The servers that the API, etcd or a detour speaks of. Of two Nodes at one address, the live one counts. */
  get servers(): Named[] {
    const members = this.ownEtcd.members.map(({ name, peerUrls }) => ({
      // RKE2 and k3s add a random part to the Node's name.
      name: name.replace(/-[0-9a-f]{8}$/, '') || (hostsOf(peerUrls)[0] ?? ''),
      addresses: hostsOf(peerUrls),
    }));
    const detours = this.sighted.filter((visit) => this.isDetour(visit)).map(({ seen }) => this.ownOf(seen));
    return distinct<Named>([...this.liveFirst().filter(isServerNode), ...members, ...detours], isSameNode);
  }

  get workers(): ClusterNode[] {
    return this.liveFirst().filter((node) => !isServerNode(node));
  }

  /** A node's name and addresses, by its files and the API. */
  ownOf({ nodeName, addresses, etcd }: NodeSighting): Named {
    const listed = this.nodes?.find(({ name }) => name === nodeName)?.addresses ?? [];
    return { name: nodeName, addresses: [...listed, ...addresses, ...hostsOf(etcd?.settings.peerUrls ?? [])] };
  }

  visitFor(node: Named): NodeVisit | undefined {
    const isAt = ({ host: { spec } }: NodeVisit): boolean => [node.name, ...node.addresses].includes(spec.address);
    return (
      this.reached.find((visit) => isSameNode(this.ownOf(visit.seen), node) || isAt(visit)) ??
      this.visits.find((visit) => isAt(visit) && !this.sighted.includes(visit as ReachedNode))
    );
  }

  async visit(hosts: Host[], origin: Origin): Promise<void> {
    await this.surveyor.prepare(hosts);
    const visit = (host: Host): Promise<NodeVisit> =>
      this.surveyor.lookAtNode(host).then(
        (seen) => ({ host, origin, seen, failure: [] }),
        (error: unknown) => ({ host, origin, failure: findingsOf(error, host.metadata.name) }),
      );
    const round = await Promise.all(hosts.map(visit));
    this.visits.push(...round);
    const withApi = this.sighted.filter((one) => round.includes(one) && one.seen.kubernetes?.api);
    if (this.nodes || withApi.length === 0) return;
    try {
      this.nodes = await Promise.any(withApi.map(({ host, seen }) => this.surveyor.listNodes(host, seen)));
    } catch (error) {
      this.apiFailures.push(...(error as AggregateError).errors.flatMap((cause) => findingsOf(cause)));
    }
  }

  /** Goes on until no lead is left. Guesses are followed only while the API has not answered. */
  async follow(moreGuesses: string[] = []): Promise<void> {
    for (;;) {
      const isNew = (address: string): boolean => !this.visits.some(({ host }) => host.spec.address === address);
      const listed = this.servers.filter((node) => !this.visitFor(node)).flatMap((node) => addressFor(node) ?? []);
      const guesses = [...this.sighted.flatMap(({ seen }) => seen.servers), ...moreGuesses].filter(
        (address) => !this.nodes && isRemote(address) && !this.visitFor({ name: address, addresses: [address] }),
      );
      const origin = listed.some(isNew) ? 'listed' : 'guessed';
      const addresses = [...new Set((origin === 'listed' ? listed : guesses).filter(isNew))];
      if (addresses.length === 0) return;
      await this.visit(
        addresses.map((address) => besideOf(this.sighted[0]!.host, address)),
        origin,
      );
    }
  }

  private liveFirst(): ClusterNode[] {
    return (this.nodes ?? []).toSorted((a, b) => Number(b.ready) - Number(a.ready));
  }

  /** A shared address leads to some server today, and to another tomorrow. */
  private isDetour({ origin, host: { spec }, seen }: ReachedNode): boolean {
    if (origin !== 'guessed') return false;
    const { name, addresses } = this.ownOf(seen);
    const isOwn = addresses.includes(spec.address) || [spec.address, spec.address.split('.')[0]].includes(name);
    return !isOwn && addresses.some(isRemote);
  }
}
