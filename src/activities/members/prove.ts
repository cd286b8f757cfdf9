import type { Proof } from '../../model/checks/verdict.js';
import type { Contact } from '../../model/contact.js';
import { messageOf } from '../../model/errors.js';
import type { Decimal } from '../../model/member.js';
import type { SshPool } from '../ssh/pool.js';
import { reach, reachAsHolder } from './reach.js';

/** A client's compaction that lands between two members' hashes makes them differ once. Diverged data always does. */
const HASH_ROUNDS = 3;

export interface ProofRequest {
  members: [Contact, ...Contact[]];
  /** The revision to count keys at. */
  revision?: Decimal;
}

const isCompacted = (error: unknown): boolean => messageOf(error).includes('has been compacted');

/** Hashes at a probe write's revision, since the newest revision keeps moving while clients write. */
async function hashEach(pool: SshPool, { members }: ProofRequest): Promise<Proof['hashes']> {
  const [first] = members;
  const probed = await reachAsHolder(pool, first, (member) => member.probeWrite(`/refloat/probe/${first.operation}`));
  return Promise.all(
    members.map(async (contact) => ({
      host: contact.host.metadata.name,
      hash: await reach(pool, contact, (member) => member.hashAt(probed)),
    })),
  );
}

async function countKeys(pool: SshPool, { members: [first], revision }: ProofRequest): Promise<number | undefined> {
  if (revision === undefined) return undefined;
  return reach(pool, first, (member) => member.countKeys(revision)).catch((error: unknown) => {
    if (isCompacted(error)) return undefined;
    throw error;
  });
}

export async function proveMembers(pool: SshPool, request: ProofRequest): Promise<Proof> {
  const keyCount = await countKeys(pool, request);
  for (let round = 1; round < HASH_ROUNDS; round++) {
    try {
      const hashes = await hashEach(pool, request);
      if (hashes.every(({ hash }) => hash === hashes[0]?.hash)) return { keyCount, hashes };
    } catch (error) {
      if (!isCompacted(error)) throw error;
    }
  }
  return { keyCount, hashes: await hashEach(pool, request) };
}
