import type { Contact } from '../../model/contact.js';
import { RefloatError } from '../../model/errors.js';
import { withMember, type MemberClient } from '../etcd/member-client.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';

export function reach<T>(pool: SshPool, contact: Contact, use: (member: MemberClient) => Promise<T>): Promise<T> {
  return withMember(pool.shell(contact.host), contact.endpoint, contact.client, use);
}

/** A change made through etcd's API passes no journal, so the permit is confirmed first. */
export async function reachAsHolder<T>(
  pool: SshPool,
  contact: Contact,
  use: (member: MemberClient) => Promise<T>,
): Promise<T> {
  await journalOf(pool, contact).confirm();
  return reach(pool, contact, use);
}

/** With authentication on, a follower cannot pass a promotion along. */
export async function findLeader(pool: SshPool, voters: Contact[]): Promise<Contact> {
  for (const voter of voters) {
    if ((await reach(pool, voter, (member) => member.status())).isLeader) return voter;
  }
  const finding = { code: 'NO_QUORUM', message: 'No member is the leader.', remedy: 'Run `refloat status`.' } as const;
  throw new RefloatError(finding, { transient: true });
}
