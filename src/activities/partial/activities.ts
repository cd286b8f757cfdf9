import type { Contact } from '../../model/contact.js';
import { changesInPlan } from '../../model/contents/changes.js';
import type { Decimal } from '../../model/member.js';
import type { Plan } from '../../model/operation.js';
import { scratchFolder } from '../backups/scratch.js';
import { byRevision, compare } from '../contents/compare.js';
import { catalogOf, entriesOf, type Entry } from '../contents/entries.js';
import { keysOf } from '../contents/live.js';
import { reach } from '../members/reach.js';
import { plainSnapshot } from '../snapshots/unpack.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import type { PartRequest } from './request.js';
import { restorePart, type PartOutcome } from './restore-part.js';

export interface PartialActivities {
  /** What a whole restore would change. `isRelated`: the snapshot is from this cluster's own history. */
  previewChanges: Activity<
    Contact & Pick<PartRequest, 'snapshot'> & { isRelated: boolean },
    Pick<Plan, 'facts' | 'warnings'>
  >;
  planPart: Activity<Omit<PartRequest, 'since'>, PartOutcome>;
  restorePart: Activity<PartRequest & { since: Decimal }, PartOutcome>;
}

/** Another cluster's revisions may be the same by chance, so a key that both have counts as changed. */
const neverSame = ({ key, value }: Entry): Buffer => Buffer.concat([Buffer.of(Number(value.length > 0)), key]);

export function partialActivities(pool: SshPool): PartialActivities {
  return {
    previewChanges: durable(async (request, { signal }) => {
      const plainPath = await plainSnapshot(request.snapshot.path, await scratchFolder(request.operation), { signal });
      const changes = await reach(pool, request, (member) =>
        compare({
          snapshot: entriesOf(plainPath, () => signal.throwIfAborted()),
          present: keysOf(member, signal),
          catalog: catalogOf(request.snapshot),
          stamp: request.isRelated ? byRevision : neverSame,
        }),
      );
      return changesInPlan(changes);
    }),
    planPart: durable((request, { signal }) => restorePart(pool, request, signal)),
    restorePart: durable((request, { signal }) => restorePart(pool, request, signal)),
  };
}
