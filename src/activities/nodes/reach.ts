import type { NodesContact } from '../../model/contact.js';
import { hostedApi } from '../hosted/reach.js';
import { confirmPermit } from '../hosted/record.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';

export function apiAt(pool: SshPool, contact: NodesContact): KubernetesApi {
  return 'site' in contact ? hostedApi(contact.site) : new KubernetesApi(pool.shell(contact.host), contact.api);
}

/** A change made through the API passes no journal, so the permit is confirmed first. */
export async function apiAsHolder(pool: SshPool, contact: NodesContact, signal?: AbortSignal): Promise<KubernetesApi> {
  await ('site' in contact ? confirmPermit(contact) : journalOf(pool, contact, signal).confirm());
  return apiAt(pool, contact);
}
