import type { Finding } from '../errors.js';
import type { Drill, Manifest } from '../snapshot.js';
import type { Keep } from '../spec/schedule.js';
import { gapsIn } from './freshness.js';
import { periodsIn, type Periods } from './periods.js';

/** What retention needs to know of a store's entry. */
export interface Candidate {
  name: string;
  time: number;
  manifest?: Pick<Manifest, 'operation' | 'secrets' | 'kept'> & { cluster: { id: string } };
  savedAs?: string;
  problem?: Finding;
  companionProblems?: Finding[];
  drill?: Pick<Drill, 'passed'>;
  usedBy: string[];
}

export interface Policy {
  keep: Keep;
  timeZone: string;
  /** Refloat's id for the cluster. Its name may have been another's. */
  clusterId: string;
  /** Later snapshots stay and are not counted, so that a wrong clock cannot crowd out the real newest. */
  asOf: number;
}

export interface Verdict {
  name: string;
  kept: boolean;
  reason: string;
}

const RULES = ['last', 'hourly', 'daily', 'weekly', 'monthly'] as const;

type Dated = Candidate & { periods: Periods };

export function describeKeep(keep: Keep): string {
  return RULES.flatMap((rule) => (keep[rule] ? `${rule} ${keep[rule]}` : [])).join(', ');
}

/** Why retention has no say over it. */
function exemption({ name, time, manifest, savedAs }: Candidate, { clusterId, asOf }: Policy): string | undefined {
  if (manifest === undefined) return 'it has no readable manifest';
  if (manifest.cluster.id !== clusterId) return 'it is of another cluster';
  if (savedAs !== undefined) return 'a person renamed or copied it';
  if (!name.includes(manifest.operation)) return 'a person named it';
  return time > asOf ? 'it is dated after this prune began' : undefined;
}

function flawOf({ problem, drill }: Candidate): string | undefined {
  if (problem) return 'it is damaged';
  return drill?.passed === false ? 'it failed its last drill' : undefined;
}

/** For each snapshot that the rules choose, its place in each, as in `daily 2`. */
function choose(newestFirst: Dated[], keep: Keep): Map<string, string[]> {
  const places = new Map<string, string[]>();
  for (const rule of RULES) {
    const filled = new Set<string | number>();
    for (const { name, periods } of newestFirst) {
      if (filled.size >= (keep[rule] ?? 0)) break;
      const period = rule === 'last' ? name : periods[rule];
      if (filled.has(period)) continue;
      filled.add(period);
      places.set(name, [...(places.get(name) ?? []), `${rule} ${filled.size}`]);
    }
  }
  return places;
}

/** Whether each snapshot stays, and why, newest first. */
export function judge(candidates: Candidate[], policy: Policy): Verdict[] {
  const newestFirst = candidates.toSorted((a, b) => b.time - a.time || (a.name < b.name ? 1 : -1));
  const periodsOf = periodsIn(policy.timeZone);
  const governed = newestFirst
    .filter((one) => exemption(one, policy) === undefined)
    .map((one) => ({ ...one, periods: periodsOf(one.time) }));
  const good = governed.filter((one) => flawOf(one) === undefined);
  const chosen = choose(good, policy.keep);
  // The drill may have been at fault, so a flawed snapshot stays for as long as a good one would have.
  const chosenIfGood = choose(governed, policy.keep);
  const proven = good.find(({ drill }) => drill?.passed);
  // Every backup of a cluster may lack one thing, such as a CA's key, and a later one still lack more.
  const fewestGaps = good.reduce((fewest, one) => Math.min(fewest, gapsIn(one)), Infinity);
  const fullest = fewestGaps === Infinity ? undefined : good.find((one) => gapsIn(one) === fewestGaps);

  const reasonToKeep = (one: Candidate): string | undefined => {
    const flaw = flawOf(one);
    if (chosen.has(one.name)) return chosen.get(one.name)?.join(', ');
    if (one.name === good[0]?.name) return 'it is the newest good one';
    if (one.name === proven?.name) return 'it is the newest that passed a drill';
    if (one.name === fullest?.name)
      return `it is the newest that lacks ${fewestGaps ? 'least' : 'nothing'} for a rebuild`;
    if (one.usedBy.length > 0) return `${one.usedBy.join(' and ')} is using it`;
    if (good.length === 0) return `${flaw}, but there is no good one`;
    return flaw && chosenIfGood.has(one.name) ? `${flaw}, and is not counted` : undefined;
  };
  return newestFirst.map((one) => {
    const reason = exemption(one, policy) ?? reasonToKeep(one);
    return { name: one.name, kept: reason !== undefined, reason: reason ?? 'no rule keeps it' };
  });
}
