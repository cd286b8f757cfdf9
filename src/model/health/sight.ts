import { permitOf } from '../diagnosis.js';
import type { Decimal, ListedMember } from '../member.js';
import { unfinishedEntry } from '../record.js';
import type { Seen } from '../situation.js';
import { liveClusters, type LiveCluster, type Survey } from '../survey.js';

/** What one check saw. */
export interface Sight extends Seen, Pick<Survey, 'failures' | 'spares'> {
  /** By serving host, the members that its etcd is connected to. Absent where it was not asked, or did not say. */
  links: Record<string, Decimal[] | undefined>;
  now: number;
}

/** Nothing unless exactly one cluster serves. */
export function soleCluster({ members, record }: Pick<Seen, 'members' | 'record'>): LiveCluster | undefined {
  const clusters = liveClusters(members, record);
  return clusters.length === 1 ? clusters[0] : undefined;
}

/** The seats whose members the worker did not find serving. */
export function silentSeats({ listed, serving }: LiveCluster): ListedMember[] {
  return listed.filter(({ id }) => !serving.some(({ status }) => status?.memberId === id));
}

/** An operation is at work, or has been left halfway. */
export function isBusy(seen: Seen): boolean {
  return permitOf(seen) !== undefined || unfinishedEntry(seen.record) !== undefined;
}
