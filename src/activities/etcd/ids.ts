import { createHash } from 'node:crypto';
import type { Decimal } from '../../model/member.js';

const ID_BYTES = 8;

function idOf(data: Buffer | string): Buffer {
  return createHash('sha1').update(data).digest().subarray(0, ID_BYTES);
}

/**
 * The cluster id that `snapshot restore` gives: a hash of the member ids, each a hash of the member's peer URLs and
 * the token. The URLs must be spelt as in `--initial-cluster`.
 */
export function restoredClusterId(members: { peerUrls: string[] }[], token: string): Decimal {
  const memberIds = members.map(({ peerUrls }) => idOf(peerUrls.toSorted().join('') + token));
  return idOf(Buffer.concat(memberIds.sort((a, b) => a.compare(b))))
    .readBigUInt64BE()
    .toString();
}
