import { countOf } from '../units.js';
import { assignHosts, type Assignment } from './assignment.js';
import type { Role } from './facts.js';
import { mismatch, type HardwareFinding, type Severity } from './findings.js';

export interface Group {
  name: string;
  role: Role;
  /** The hosts that its selector matches, but for those of another cluster. */
  selected: string[];
  /** Without it, the group takes every selected host that no other needs. */
  replicas?: number;
  maxSurge?: number;
}

/** A host that is in the cluster now. */
export interface Incumbent {
  host: string;
  role: Role;
  isOutdated?: boolean;
}

export interface Staffing {
  /** Of every selected host. A spare has the role of the last group that selects it. */
  roles: Map<string, Role>;
  findings: HardwareFinding[];
}

/** Groups of workers may select the same host, so each is filled before any has more than it asks for. */
function seat(groups: Group[], incumbents: Incumbent[]): Incumbent[][] {
  const fits = ({ role, selected }: Group, one: Incumbent): boolean => one.role === role && selected.includes(one.host);
  const { hosts } = assignHosts(
    groups.map((group) => ({
      group: group.name,
      count: group.replicas ?? 0,
      eligible: incumbents.filter((one) => fits(group, one)).map(({ host }) => host),
    })),
  );
  const groupOf = (one: Incumbent): Group | undefined =>
    groups.find(({ name }) => hosts.get(name)!.includes(one.host)) ??
    groups.find((group) => group.replicas === undefined && fits(group, one)) ??
    groups.find((group) => fits(group, one));
  const seats = incumbents.map(groupOf);
  return groups.map((group) => incumbents.filter((_, index) => seats[index] === group));
}

function shortagesIn(
  { shortages }: Assignment,
  severity: Severity,
  purpose: (groups: string[]) => string,
): HardwareFinding[] {
  return shortages.map(({ groups, needed, found }) =>
    mismatch({
      code: 'TOO_FEW_HOSTS',
      check: 'capacity',
      severity,
      subject: 'The list',
      expected: `${countOf(needed, 'free host')} for ${groups.join(' and ')}${purpose(groups)}`,
      found: `${found}`,
      remedy: 'Add Hosts with the labels that they select, or lower replicas or maxSurge.',
    }),
  );
}

/** Says which host would do what, and whether there are enough for a create, a scale-up, or an upgrade's surge. */
export function staff(groups: Group[], incumbents: Incumbent[], domainOf?: (host: string) => string): Staffing {
  const seated = seat(groups, incumbents);
  const roles = new Map(groups.flatMap(({ role, selected }) => selected.map((host): [string, Role] => [host, role])));
  const inUse = new Set(incumbents.map(({ host }) => host));
  const takesAll = groups.filter(({ role, replicas }) => role !== 'worker' && replicas === undefined);

  function assign(surgeOf: (group: Group, has: Incumbent[]) => number): Assignment {
    const demands = groups.map((group, index) => {
      const has = seated[index]!;
      const isTaken = (host: string): boolean =>
        takesAll.some((other) => other !== group && other.selected.includes(host));
      const eligible = group.selected.filter((host) => !inUse.has(host) && !isTaken(host));
      const byDefault = takesAll.includes(group) ? Math.max(has.length + eligible.length, 1) : has.length;
      const count = Math.max((group.replicas ?? byDefault) + surgeOf(group, has) - has.length, 0);
      return { group: group.name, count, eligible, has: has.map(({ host }) => host) };
    });
    return assignHosts(demands, domainOf);
  }

  const surgeNow = ({ maxSurge = 0, replicas = Infinity }: Group, has: Incumbent[]): number =>
    Math.min(maxSurge, replicas, has.filter(({ isOutdated }) => isOutdated).length);
  const now = assign(surgeNow);
  for (const { name, role } of groups) for (const host of now.hosts.get(name)!) roles.set(host, role);
  for (const { host, role } of incumbents) roles.set(host, role);

  const surging = groups.filter((group, index) => surgeNow(group, seated[index]!) > 0).map(({ name }) => name);
  const errors = shortagesIn(now, 'error', (names) =>
    names.some((name) => surging.includes(name)) ? ', with maxSurge' : '',
  );
  const later = assign(({ maxSurge = 0, replicas }, has) => Math.min(maxSurge, replicas ?? has.length));
  return {
    roles,
    findings: errors.length > 0 ? errors : shortagesIn(later, 'warning', () => ', with maxSurge at the next upgrade'),
  };
}
