import { isLoopback, isWildcard, parseUrl } from '../../distributions/host/urls.js';
import { findingsOf, RefloatError, type Finding } from '../../model/errors.js';
import type { KubernetesSettings } from '../../model/kubernetes.js';
import type { MemberSettings, MemberStatus } from '../../model/member.js';
import { addressSchema, type Host } from '../../model/resources.js';

/** What one host says of its member. */
export interface Sighting {
  settings: MemberSettings;
  /** Absent while etcd does not answer, and then `silence` says why. */
  status?: MemberStatus;
  silence?: Finding;
}

export interface Surveyor {
  /** Runs before each round of visits, to ask about host keys and passwords. */
  prepare(hosts: Host[]): Promise<unknown>;
  look(host: Host): Promise<Sighting>;
}

export interface Survey {
  members: {
    host: Host;
    /** `etcd` is for a standalone or external member, and comes last. */
    roles: ('control-plane' | 'worker' | 'etcd')[];
    /** It was reached and read. */
    isChecked?: boolean;
    settings?: MemberSettings;
    kubernetes?: KubernetesSettings;
  }[];
  /** The API's address, unless that is one server's own. */
  endpoint?: string;
  /** Whether the members are those of a running etcd, or those that its files name. */
  source: 'live' | 'files';
  warnings: Finding[];
}

type Member = { name: string; peerUrls: string[]; id?: string };
type Visit = { host: Host; isGiven: boolean } & ({ seen: Sighting } | { seen?: undefined; failure: Finding[] });
type Reached = Visit & { seen: Sighting };

const memberIn = ({ settings, status }: Sighting): Member => ({ ...settings, id: status?.memberId });
const memberOf = ({ seen }: Reached): Member => memberIn(seen);

export function isSameMember(a: Member, b: Member): boolean {
  return (a.id !== undefined && a.id === b.id) || a.peerUrls.some((url) => b.peerUrls.includes(url));
}

/** Older files may name a member at an address that it has since left. */
const isNamesake = (a: Member, b: Member): boolean => a.name === b.name && a.name !== 'default';

export function distinct<Item>(items: Item[], isSame: (a: Item, b: Item) => boolean): Item[] {
  return items.filter((item, index) => !items.slice(0, index).some((earlier) => isSame(earlier, item)));
}

/** Each member once, however many addresses led to it. */
function reachedIn(visits: Visit[]): Reached[] {
  const reached = visits.filter((visit): visit is Reached => visit.seen !== undefined);
  return distinct(reached, (a, b) => isSameMember(memberOf(a), memberOf(b)));
}

/** A running etcd knows the members of today. The files know only those that each member first started with. */
export function membersSeenBy(sightings: Sighting[]): { members: Member[]; source: Survey['source'] } {
  const statuses = sightings.flatMap((seen) => (seen.status?.members ? seen.status : []));
  const live = (statuses.find(({ hasQuorum }) => hasQuorum) ?? statuses[0])?.members;
  if (live) return { members: live, source: 'live' };
  const found = sightings.map(memberIn);
  const others = sightings
    .flatMap(({ settings }) => settings.initialCluster)
    .filter((member) => !found.some((own) => isNamesake(own, member)));
  return { members: distinct([...found, ...others], isSameMember), source: 'files' };
}

/** A member's loopback address means its own machine, which is this one only if the first host is too. */
function addressesOf({ peerUrls }: Member, first: Host): string[] {
  const isLocal = isLoopback(first.spec.address) && !first.spec.ssh?.jump;
  return peerUrls
    .flatMap((url) => parseUrl(url)?.host ?? [])
    .filter(
      (address) =>
        addressSchema.safeParse(address).success && !isWildcard(address) && (isLocal || !isLoopback(address)),
    );
}

function visitFor(member: Member, visits: Visit[], first: Host): Visit | undefined {
  const addresses = addressesOf(member, first);
  return (
    reachedIn(visits).find((visit) => isSameMember(memberOf(visit), member)) ??
    visits.find(({ host }) => addresses.includes(host.spec.address)) ??
    visits.find(({ host, isGiven, seen }) => isGiven && !seen && host.spec.address === member.name)
  );
}

async function visitAll(hosts: Host[], isGiven: boolean, surveyor: Surveyor): Promise<Visit[]> {
  await surveyor.prepare(hosts);
  const visit = (host: Host): Promise<Visit> =>
    surveyor.look(host).then(
      (seen) => ({ host, isGiven, seen }),
      (error: unknown) => ({ host, isGiven, failure: findingsOf(error, host.metadata.name) }),
    );
  return Promise.all(hosts.map(visit));
}

/** Visits the given hosts, then every member that they name, and so on, with the login of the first that answers. */
async function explore(given: Host[], leads: Host[], surveyor: Surveyor): Promise<{ visits: Visit[]; first: Host }> {
  const visits = [...(await visitAll(given, true, surveyor)), ...(await visitAll(leads, false, surveyor))];
  const first = reachedIn(visits)[0]?.host;
  if (!first) throw new RefloatError(visits.flatMap((visit) => (visit.seen ? [] : visit.failure)));

  for (;;) {
    const unvisited = membersSeenBy(reachedIn(visits).map(({ seen }) => seen)).members.filter(
      (member) => !visitFor(member, visits, first),
    );
    const addresses = new Set(unvisited.flatMap((member) => addressesOf(member, first).slice(0, 1)));
    if (addresses.size === 0) return { visits, first };
    const hosts = [...addresses].map((address) => ({
      ...first,
      metadata: { name: address },
      spec: { ...first.spec, address },
    }));
    visits.push(...(await visitAll(hosts, false, surveyor)));
  }
}

/** A given host that runs no listed member. It may have been left out of a restore, so it is kept if in doubt. */
function judgeOutsider(visit: Reached, members: Member[]): Finding {
  const host = visit.host.metadata.name;
  const ownMembers = visit.seen.status?.members ?? [];
  if (ownMembers.length > 0 && !ownMembers.some((own) => members.some((member) => isSameMember(own, member)))) {
    throw new RefloatError({
      code: 'INIT_TWO_CLUSTERS',
      host,
      message: 'Its etcd belongs to another cluster than that of the other hosts.',
      remedy: 'Run `refloat init` once for each cluster, each with its own -f.',
    });
  }
  return {
    code: 'INIT_NOT_A_MEMBER',
    host,
    message: 'The running cluster does not list it as a member.',
    remedy: 'Remove it from the file, unless it should join again.',
  };
}

export function leftOut({ name, peerUrls }: Member): Finding {
  return {
    code: 'INIT_MEMBER_LEFT_OUT',
    message: `The member ${name} at ${peerUrls.join(', ')} is not in the file: that address leads to no machine of its own.`,
    remedy: "Run `refloat init` again, naming every member's host.",
  };
}

export const MEMBERS_FROM_FILES: Finding = {
  code: 'INIT_MEMBERS_FROM_FILES',
  message: "No etcd gave its member list, so the members are those that etcd's files name.",
  remedy: 'Check that none has joined or left since those files were written.',
};

/** Why a running etcd would not answer, as when it wants a password. Each cause is given once. */
export function refusals(sightings: Sighting[]): Finding[] {
  const causes = sightings.flatMap(({ silence }) => (silence && silence.code !== 'ETCD_DOWN' ? silence : []));
  return distinct(causes, (a, b) => a.code === b.code);
}

/** Hosts take their members' names, which is how etcd's logs and tools speak of them. */
function named(listed: Map<Visit, string>): Survey['members'] {
  const names = [...listed.values()];
  return [...listed].map(([{ host, seen }, name]) => {
    const isUsable = /^[^\p{Cc}\s][^\p{Cc}]{0,252}$/u.test(name) && names.indexOf(name) === names.lastIndexOf(name);
    return {
      host: isUsable ? { ...host, metadata: { name } } : host,
      roles: ['etcd'],
      isChecked: seen !== undefined,
      settings: seen?.settings,
    };
  });
}

/** Finds every member of the cluster that the given hosts belong to. `leads` are listed only if they are members. */
export async function surveyCluster(given: Host[], surveyor: Surveyor, leads: Host[] = []): Promise<Survey> {
  const { visits, first } = await explore(given, leads, surveyor);
  const reached = reachedIn(visits);
  const sightings = reached.map(({ seen }) => seen);
  const { members, source } = membersSeenBy(sightings);
  const warnings = [...refusals(sightings), ...(source === 'files' ? [MEMBERS_FROM_FILES] : [])];
  const listed = new Map<Visit, string>();

  const hasOwnHost = (member: Member): boolean => reached.some((visit) => isSameMember(memberOf(visit), member));
  const unconfirmed = members.filter((member) => !hasOwnHost(member));
  const others = source === 'files' ? distinct(unconfirmed, isNamesake) : unconfirmed;
  for (const member of [...members.filter(hasOwnHost), ...others]) {
    const visit = visitFor(member, visits, first);
    if (!visit || listed.has(visit) || (visit.seen && !reached.includes(visit))) warnings.push(leftOut(member));
    else listed.set(visit, visit.seen?.settings.name ?? member.name);
    if (visit && !visit.seen) warnings.push(...visit.failure);
  }
  for (const visit of visits.filter((each) => each.isGiven && !listed.has(each))) {
    // Nothing shows which member this host is, so listing it could list one machine twice.
    if (!visit.seen) throw new RefloatError(visit.failure);
    if (!reached.includes(visit)) continue;
    warnings.push(judgeOutsider(visit, members));
    listed.set(visit, visit.seen.settings.name);
  }
  return {
    members: named(listed).sort((a, b) => (a.host.metadata.name < b.host.metadata.name ? -1 : 1)),
    source,
    warnings,
  };
}
