import type { Decimal } from '../member.js';
import { quorumOf } from '../quorum.js';
import type { HealthSettings } from './settings.js';
import { isBusy, silentSeats, soleCluster, type Sight } from './sight.js';

/** How much later than the next but one a check may end, and still follow on: it may have waited for a dead host. */
const SLOW_CHECK_MS = 45_000;
const LEAST_CHECKS = 3;

/** By member id: how long it has been seen to be down, without a break. */
export type Outages = Record<Decimal, { since: number; checks: number }>;

export interface Tracked {
  checkedAt: number;
  outages: Outages;
}

/** The worker's own failure to reach a member proves nothing, so a quorum must say that it has lost touch too. */
export function confirmedDown(sight: Sight): Decimal[] {
  const live = soleCluster(sight);
  if (live === undefined || isBusy(sight)) return [];
  const views = live.serving.map(({ host }) => sight.links[host]).filter((view) => view !== undefined);
  if (views.length < quorumOf(live.listed.filter(({ isLearner }) => !isLearner).length)) return [];
  return silentSeats(live)
    .filter(({ id, isLearner }) => !isLearner && !views.some((view) => view.includes(id)))
    .map(({ id }) => id);
}

/** Time in which nobody was looking does not count, so after a gap every outage begins anew. */
export function trackOutages(before: Tracked | undefined, sight: Sight, { intervalMs }: HealthSettings): Tracked {
  const { now } = sight;
  const gap = now - (before?.checkedAt ?? -Infinity);
  const earlier = gap >= 0 && gap <= 2 * intervalMs + SLOW_CHECK_MS ? before!.outages : {};
  const outages = confirmedDown(sight).map((id) => {
    const { since, checks } = earlier[id] ?? { since: now, checks: 0 };
    return [id, { since, checks: checks + 1 }] as const;
  });
  return { checkedAt: now, outages: Object.fromEntries(outages) };
}

/** The members that have been down for long enough to be healed. */
export function overdue({ checkedAt, outages }: Tracked, { healAfterMs }: HealthSettings): Decimal[] {
  return Object.entries(outages)
    .filter(([, { since, checks }]) => checks >= LEAST_CHECKS && checkedAt - since >= healAfterMs)
    .map(([id]) => id);
}
