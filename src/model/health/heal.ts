import { checkApplied } from '../applied.js';
import type { Finding } from '../errors.js';
import type { Decimal, ListedMember } from '../member.js';
import type { OperationKind } from '../operation.js';
import type { Target } from '../resources.js';
import { mayHold, nameOf } from '../spares.js';
import { hasData, isLeftOut, peerOf, samePeer, type LiveCluster } from '../survey.js';
import { toMilliseconds } from '../units.js';
import type { HealthSettings } from './settings.js';
import { isBusy, silentSeats, soleCluster, type Sight } from './sight.js';

const LONGEST_BACKOFF_MS = toMilliseconds('6h');
/** A heal longer ago than this has no bearing on the next. */
const FORGOTTEN_MS = toMilliseconds('1d');
/** Endings that say nothing of whether the fix would have worked. */
const INCONCLUSIVE = ['CANCELLED', 'OPERATION_ABANDONED', 'OPERATION_IN_PROGRESS', 'PERMIT_LOST', 'PLAN_STALE'];

/** From the least destructive: start it on its data, move it to a spare, or join it afresh where it is. */
export type Fix = 'start' | 'spare' | 'rejoin';

/** It is kept with the heal's own workflow, so that it outlives the worker and the checks. */
export interface Heal {
  memberId: Decimal;
  host: string;
  fix: Fix;
  /** Counts heals, of any member, that came less than a day apart. */
  attempt: number;
  /** The code that each earlier fix of this member failed with. */
  failed: Partial<Record<Fix, string>>;
  /** The hosts to leave alone. */
  without: string[];
}

export interface LastHeal extends Heal {
  /** Absent while it runs. */
  ended?: { at: number; code: string };
}

export interface HealCase {
  sight: Sight;
  /** The target as the documents give it, spares and all. */
  written: Target;
  /** The members that have been down for long enough. */
  due: Decimal[];
  latest?: LastHeal;
}

/** With neither, there is nothing to do yet. */
export interface HealDecision {
  heal?: Heal;
  /** Why a member that is due cannot be healed. */
  obstacles: Finding[];
}

/** One id for all of a cluster's heals, so that Temporal runs one at a time. */
export const healWorkflowId = (cluster: string): string => `${cluster.slice(0, 127)}-heal`;
export const HEAL_MEMO = 'heal';

export function backoffAfter({ attempt }: Heal, { healBackoffMs }: HealthSettings): number {
  return Math.min(healBackoffMs * 2 ** (attempt - 1), LONGEST_BACKOFF_MS);
}

/** The operation that carries a heal out. */
export function operationOf({ fix, host, without }: Heal): { kind: OperationKind; options: object } {
  if (fix === 'spare') return { kind: 'apply', options: { heal: host } };
  return fix === 'start'
    ? { kind: 'start', options: { without } }
    : { kind: 'memberReplace', options: { host, without } };
}

function hostOf({ members, target }: Sight, seat: ListedMember): string | undefined {
  const seen = members.filter((member) => samePeer(seat, peerOf(member))).map(({ host }) => host);
  const unseen = target.hosts.filter((host) => !members.some((member) => member.host === nameOf(host)));
  const hosts = seen.length > 0 ? seen : unseen.filter((host) => mayHold(host, seat)).map(nameOf);
  return hosts.length === 1 ? hosts[0] : undefined;
}

function failuresOf(last: LastHeal | undefined, memberId: Decimal): Heal['failed'] {
  if (last?.ended === undefined || last.memberId !== memberId || last.ended.code === 'OK') return {};
  return INCONCLUSIVE.includes(last.ended.code) ? last.failed : { ...last.failed, [last.fix]: last.ended.code };
}

const hasSpare = ({ spares = [] }: Sight): boolean =>
  spares.some(({ state, permit }) => (state === 'blank' || state === 'idle') && !permit);

/** Whether a heal may have removed a member, and failed to add another. */
export function isShortOfMembers(sight: Sight): boolean {
  const { cluster } = sight.target;
  const replicas = cluster.kind === 'EtcdCluster' ? (cluster.spec.replicas ?? 0) : 0;
  return (soleCluster(sight)?.listed.length ?? Infinity) < replicas;
}

function repeatHeal({ sight, written, latest }: HealCase, settings: HealthSettings): Heal | undefined {
  if (latest?.fix !== 'spare' || latest.ended === undefined || ['OK', 'CANCELLED'].includes(latest.ended.code)) return;
  const isDue = sight.now - latest.ended.at >= backoffAfter(latest, settings);
  if (!isDue || !isShortOfMembers(sight) || !hasSpare(sight) || checkApplied(sight.record, written).length > 0) return;
  const { memberId, host, fix, failed, attempt } = latest;
  return { memberId, host, fix, failed, attempt: attempt + 1, without: [] };
}

/** The fixes that could work, in order, or else why there is none. */
function fixesFor(sight: Sight, live: LiveCluster, host: string, failed: Heal['failed']): Fix[] | string {
  const member = sight.members.find((one) => one.host === host);
  if (member && (member.facts.held || isLeftOut(member, sight.record))) return 'an operation has held it down';

  // etcd admits no member while another is missing.
  const isAlone = silentSeats(live).length === 1;
  // A member that is only cut off by the network would not get back in, so its data is not touched.
  const isBroken = member && (!hasData(member) || failed.start === 'MEMBER_STOPPED');
  const fixes: Fix[] = [
    ...(member && hasData(member) && member.status === undefined ? ['start' as const] : []),
    ...(isAlone && hasSpare(sight) ? ['spare' as const] : []),
    ...(isAlone && isBroken ? ['rejoin' as const] : []),
  ];
  if (fixes.length > 0) return fixes;
  return isAlone ? 'there is no spare host to take its place' : 'another member is not healthy either';
}

function blocked(host: string | undefined, reason: string): Finding {
  const remedy = 'Run `refloat status` for what you can do.';
  return { code: 'HEAL_BLOCKED', host, message: `autoHeal cannot mend the member: ${reason}.`, remedy };
}

export function decideHeal(found: HealCase, settings: HealthSettings): HealDecision {
  const { sight, written, due, latest } = found;
  const live = soleCluster(sight);
  if (!settings.autoHeal || !live || isBusy(sight) || (latest && !latest.ended)) return { obstacles: [] };
  const seats = silentSeats(live).filter(({ id }) => due.includes(id));
  const heal = silentSeats(live).length === 0 ? repeatHeal(found, settings) : undefined;
  if (seats.length === 0) return { ...(heal && { heal }), obstacles: [] };
  const stale = checkApplied(sight.record, written);
  if (stale.length > 0) return { obstacles: stale };

  const sinceLast = sight.now - (latest?.ended?.at ?? -Infinity);
  const last = sinceLast < FORGOTTEN_MS ? latest : undefined;
  const heals: Heal[] = [];
  const obstacles: Finding[] = [];
  for (const seat of seats) {
    const host = hostOf(sight, seat);
    const failed = failuresOf(last, seat.id);
    const fixes =
      host === undefined ? `no one Host is known to hold ${seat.name}` : fixesFor(sight, live, host, failed);
    if (typeof fixes === 'string') {
      obstacles.push(blocked(host, fixes));
      continue;
    }
    const untried = fixes.find((fix) => !failed[fix]);
    const needed = [host, ...live.serving.map((member) => member.host)];
    heals.push({
      memberId: seat.id,
      host: host!,
      fix: untried ?? fixes[0]!,
      attempt: (last?.attempt ?? 0) + 1,
      failed: untried ? failed : {},
      without: sight.target.hosts.map(nameOf).filter((name) => !needed.includes(name)),
    });
  }
  if (last && sinceLast < backoffAfter(last, settings)) return { obstacles };
  // A member that cannot be mended must not keep another waiting.
  return { heal: heals.find(({ memberId }) => memberId !== last?.memberId) ?? heals[0], obstacles };
}
