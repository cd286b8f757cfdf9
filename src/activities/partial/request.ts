import type { ApiContact, Contact } from '../../model/contact.js';
import type { Filter } from '../../model/contents/filter.js';
import type { Decimal } from '../../model/member.js';
import type { Reference } from '../../model/resources.js';
import type { SnapshotSource } from '../../model/source.js';

export interface PartRequest {
  operation: string;
  snapshot: Pick<SnapshotSource, 'name' | 'path'> & { kubernetes?: SnapshotSource['facts']['kubernetes'] };
  only: Filter;
  overwrite: boolean;
  /** A member that serves. */
  member: Contact;
  /** Each API server, with the path of its EncryptionConfiguration. With none, every key is plain. */
  servers: (ApiContact & { encryptionConfig?: string })[];
  /** Keys that the servers no longer have. */
  encryptionConfig?: Reference;
  /** The cluster's revision before the first write. */
  since?: Decimal;
}
