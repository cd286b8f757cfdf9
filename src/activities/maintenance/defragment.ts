import type { Contact } from '../../model/contact.js';
import { RefloatError } from '../../model/errors.js';
import { etcdBusy, hasCode } from '../etcd/failures.js';
import { reach, reachAsHolder } from '../members/reach.js';
import type { SshPool } from '../ssh/pool.js';

export interface DefragmentRequest {
  member: Contact;
  /** The members that must serve meanwhile. */
  others: Contact[];
}

async function requireQuorumOn(pool: SshPool, contact: Contact): Promise<void> {
  const { hasQuorum } = await reach(pool, contact, (member) => member.status());
  const place = { host: contact.host.metadata.name, url: contact.endpoint.url };
  if (!hasQuorum) throw etcdBusy(place, 'cover for another member', 'it has no quorum');
}

/** Asks the others itself, since an attempt may come days after the workflow last looked. */
export async function defragment(pool: SshPool, { member, others }: DefragmentRequest): Promise<void> {
  await Promise.all(others.map((other) => requireQuorumOn(pool, other)));
  try {
    await reachAsHolder(pool, member, ({ maintenance }) => maintenance.defragment());
  } catch (error) {
    // Unlike a lost SSH connection this is not tried again, since it may be what crashed etcd.
    if (!hasCode(error, 'ETCD_DOWN')) throw error;
    throw new RefloatError({
      code: 'DEFRAG_FAILED',
      host: member.host.metadata.name,
      message: `The defragmentation did not finish. ${(error as RefloatError).findings[0]?.message}`,
      remedy: "Read etcd's log, and check its disk's free space.",
    });
  }
}
