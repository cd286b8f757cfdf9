/** A group's need for hosts, besides those that it has. */
export interface Demand {
  group: string;
  count: number;
  /** The free hosts that its selector matches. */
  eligible: string[];
  /** The hosts that it has, which count toward the spread over failure domains. */
  has?: string[];
}

export interface Assignment {
  /** The hosts that each group gets. One that is short gets as many as there are. */
  hosts: Map<string, string[]>;
  /** Groups that compete for too few hosts: together they need more than their selectors match. */
  shortages: { groups: string[]; needed: number; found: number }[];
}

/**
 * Gives each group its hosts, and no host twice. Where selectors overlap, an earlier group gives a host up for another
 * that suits it, so there is a shortage only when no choice at all would do. Earlier groups are served first.
 */
export function assignHosts(demands: Demand[], domainOf: (host: string) => string = () => ''): Assignment {
  const owners = new Map<string, Demand>();
  const taken = new Map(demands.map((demand) => [demand, new Set<string>()]));

  function emptiestDomainFirst(demand: Demand): string[] {
    const counts = new Map<string, number>();
    for (const host of [...(demand.has ?? []), ...taken.get(demand)!])
      counts.set(domainOf(host), (counts.get(domainOf(host)) ?? 0) + 1);
    return demand.eligible.toSorted((a, b) => (counts.get(domainOf(a)) ?? 0) - (counts.get(domainOf(b)) ?? 0));
  }

  /** `asked` gathers the groups that were asked to make room. */
  function giveOneMore(demand: Demand, asked: Set<Demand>): boolean {
    asked.add(demand);
    const order = emptiestDomainFirst(demand);
    const canSpare = (host: string): boolean => !asked.has(owners.get(host)!) && giveOneMore(owners.get(host)!, asked);
    const host = order.find((one) => !owners.has(one)) ?? order.find(canSpare);
    if (host === undefined) return false;
    taken.get(owners.get(host) ?? demand)!.delete(host);
    owners.set(host, demand);
    taken.get(demand)!.add(host);
    return true;
  }

  let rivalries: Set<Demand>[] = [];
  for (const demand of demands) {
    while (taken.get(demand)!.size < demand.count) {
      const asked = new Set<Demand>();
      if (giveOneMore(demand, asked)) continue;
      const joined = rivalries.filter((rivals) => [...rivals].some((one) => asked.has(one)));
      const all = new Set([asked, ...joined].flatMap((rivals) => [...rivals]));
      rivalries = [...rivalries.filter((rivals) => !joined.includes(rivals)), all];
      break;
    }
  }
  return {
    hosts: new Map(demands.map((demand) => [demand.group, [...taken.get(demand)!].sort()])),
    shortages: rivalries.map((rivals) => {
      const groups = demands.filter((demand) => rivals.has(demand));
      return {
        groups: groups.map(({ group }) => group),
        needed: groups.reduce((sum, { count }) => sum + count, 0),
        found: new Set(groups.flatMap(({ eligible }) => eligible)).size,
      };
    }),
  };
}
