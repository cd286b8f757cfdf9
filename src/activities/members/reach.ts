import type { Contact } from '../../model/contact.js';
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
