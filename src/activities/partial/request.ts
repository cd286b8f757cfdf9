import type { ApiContact, Contact } from '../../model/contact.js';
import type { Filter } from '../../model/contents/filter.js';
import type { Site } from '../../model/hosted/record.js';
import type { Decimal } from '../../model/member.js';
import type { Reference } from '../../model/resources.js';
import type { SnapshotSource } from '../../model/source.js';

export interface HostsWay {
  /** A member that serves. */
  member: Contact;
  /** The cluster's, before the first write. */
  revision: Decimal;
  /** Each API server, with the path of its EncryptionConfiguration. With none, every key is plain. */
  servers: (ApiContact & { encryptionConfig?: string })[];
}

export interface PartRequest {
  operation: string;
  snapshot: Pick<SnapshotSource, 'name' | 'path'> & { kubernetes?: SnapshotSource['facts']['kubernetes'] };
  only: Filter;
  overwrite: boolean;
  /** The digest of the plan that was approved. */
  approved?: string;
  /** Keys that the servers no longer have. */
  encryptionConfig?: Reference;
  /** A hosted cluster is reached through its API server alone. */
  way: HostsWay | { site: Site };
}
