import { CancellationScope } from '@temporalio/workflow';
import { refuseIfAny } from '../../model/errors.js';
import type { Seat } from '../../model/permit.js';
import { serversOf } from '../../model/survey.js';
import { failuresOf } from '../engine/failures.js';
import type { Operation } from '../engine/operation.js';
import type { Glance } from './backups/glance.js';
import { takeFirstThenRest } from './permit-rules.js';

/** Holds the servers that answered for one part of an `apply`. `work` gets each one's seat. */
export async function withServerPermits<T>(
  operation: Operation<'apply'>,
  seen: Glance,
  part: string,
  work: (seat: (host: string) => Seat) => Promise<T>,
): Promise<T> {
  refuseIfAny(seen.busy);
  const servers = serversOf(seen).map(({ host }) => host);
  const earlier = [...new Set(serversOf(seen).flatMap(({ permit }) => permit?.operation ?? []))];
  // A host gives an operation its permit only once, and a rollout may have had this one's.
  const permit = { ...operation.permit(), operation: `${operation.id}-${part}` };
  const seat = (host: string): Seat => ({ ...operation.seat(host), operation: permit.operation });
  const takePermit = (host: string): Promise<void> =>
    operation.quietly({ host }).takePermit({ ...seat(host), permit, earlier });
  try {
    await takeFirstThenRest(servers, takePermit);
    return await work(seat);
  } finally {
    const revoke = (host: string): Promise<unknown> =>
      failuresOf(operation.quietly({ host, reconnectMs: 0 }).revokePermit(seat(host)));
    await CancellationScope.nonCancellable(() => Promise.all(servers.map(revoke)));
  }
}
