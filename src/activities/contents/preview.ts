import type { Contact } from '../../model/contact.js';
import { changesInPlan } from '../../model/contents/changes.js';
import type { Plan } from '../../model/operation.js';
import type { SnapshotFacts } from '../../model/snapshot.js';
import { scratchFolder } from '../backups/scratch.js';
import { reach } from '../members/reach.js';
import { plainSnapshot } from '../snapshots/unpack.js';
import type { SshPool } from '../ssh/pool.js';
import { byRevision, byValue, compare } from './compare.js';
import { catalogOf, entriesOf, type Entry } from '../snapshots/entries.js';
import { keysOf } from './live.js';
import { tenantEntries, type Tenant } from './tenant.js';

export interface PreviewRequest {
  operation: string;
  snapshot: Pick<SnapshotFacts, 'kubernetes'> & { path: string };
  /** `isRelated`: the snapshot is from this cluster's own history. */
  present: { member: Contact; isRelated: boolean } | { tenant: Tenant };
}

/** Another cluster's revisions may be the same by chance, so a key that both have counts as changed. */
const neverSame = ({ key, value }: Entry): Buffer => Buffer.concat([Buffer.of(Number(value.length > 0)), key]);

/** What a whole restore would change, for its plan. */
export async function previewChanges(
  pool: SshPool,
  { operation, snapshot, present }: PreviewRequest,
  signal: AbortSignal,
): Promise<Pick<Plan, 'facts' | 'warnings'>> {
  const plainPath = await plainSnapshot(snapshot.path, await scratchFolder(operation), { signal });
  const saved = { snapshot: entriesOf(plainPath, () => signal.throwIfAborted()), catalog: catalogOf(snapshot) };
  // A tenant's snapshot is written afresh, and has none of the cluster's revisions.
  if ('tenant' in present)
    return changesInPlan(
      await compare({ ...saved, present: tenantEntries(pool, present.tenant, signal), stamp: byValue }),
    );
  const stamp = present.isRelated ? byRevision : neverSame;
  return changesInPlan(
    await reach(pool, present.member, (member) => compare({ ...saved, present: keysOf(member, signal), stamp })),
  );
}
