import type { Decimal } from './member.js';

/** Room for the writes that land between looking at a cluster and stopping it. */
const MARGIN = 1_000_000_000n;
/** Faster than any etcd writes, yet the result stays exact in a double for two thousand years. */
const REVISIONS_PER_MILLISECOND = 100n;

export function highestOf(revisions: (Decimal | undefined)[]): Decimal {
  return revisions.reduce<Decimal>((high, next) => (BigInt(next ?? 0) > BigInt(high) ? (next ?? high) : high), '0');
}

/** A revision above any that a client has seen. The clock covers the case where every trace of those is lost. */
export function raisedRevision(seen: (Decimal | undefined)[], now: number): Decimal {
  return highestOf([String(BigInt(highestOf(seen)) + MARGIN), String(BigInt(now) * REVISIONS_PER_MILLISECOND)]);
}
