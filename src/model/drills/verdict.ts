import type { Finding } from '../errors.js';
import type { Decimal } from '../member.js';
import type { Manifest } from '../snapshot.js';
import { countOf } from '../units.js';

/** Paths, or the flag that marks the etcd pod whose programs are to be copied. */
export type DrillPrograms = { version: string } & (
  { etcd: string; etcdctl: string; restoreTool: string } | { dataFlag: string }
);

/** What a scratch etcd held, or the stage at which programs that otherwise work turned the snapshot down. */
export type Reading =
  { revision: Decimal; keyCount: number } | { rejected: 'restore' | 'start' | 'read'; log: string[] };

const DAMAGE = [
  'MANIFEST_DAMAGED',
  'SNAPSHOT_CORRUPT',
  'SNAPSHOT_EMPTY',
  'SNAPSHOT_MISMATCH',
  'SNAPSHOT_MISSING',
  'SNAPSHOT_NO_CHECKSUM',
  'SNAPSHOT_NOT_ETCD',
  'SNAPSHOT_TRUNCATED',
];
const REJECTIONS = { restore: 'would not restore', start: 'would not start on', read: 'could not read back' };

const SAVE_ANOTHER = 'Run `refloat snapshot save` now, and drill the older snapshots before you rely on them.';

/** Whether a failure to fetch a stored snapshot is that snapshot's own, and not the store's, a key's or the worker's. */
export function isDamage({ code }: Finding): boolean {
  return DAMAGE.includes(code);
}

/** The revision may be above the manifest's, since a lease that expires in the scratch etcd raises it. */
export function faultOf(manifest: Manifest, reading: Reading): Finding | undefined {
  const { name, keyCount, revision } = manifest;
  if ('rejected' in reading) {
    const message = `etcd ${REJECTIONS[reading.rejected]} ${name}.`;
    return { code: 'DRILL_REJECTED', message, remedy: SAVE_ANOTHER, log: reading.log };
  }
  if (reading.keyCount === keyCount && BigInt(reading.revision) >= BigInt(revision)) return undefined;
  return mismatch(manifest, reading);
}

export function mismatch(manifest: Manifest, found: { revision: Decimal; keyCount: number }): Finding {
  const [held, promised] = [found, manifest].map(
    (one) => `${countOf(one.keyCount, 'key')} at revision ${one.revision}`,
  );
  const message = `${manifest.name} holds ${held}, and its manifest says ${promised}.`;
  return { code: 'DRILL_MISMATCH', message, remedy: SAVE_ANOTHER };
}
