// What etcd keeps in its bbolt buckets. The same from 3.4 to 3.6.
import type { SnapshotFacts } from '../../model/snapshot.js';

export const COMPACTION_KEYS = ['finishedCompactRev', 'scheduledCompactRev'];

/** A revision is its main number, `_` and a number within the transaction. A deletion's key has a `t` after that. */
const REVISION_BYTES = 17;
const SEPARATOR = '_'.charCodeAt(0);
const TOMBSTONE = 't'.charCodeAt(0);

export function isRevision(bytes: Buffer): boolean {
  return (bytes.length === REVISION_BYTES || isTombstone(bytes)) && bytes[8] === SEPARATOR;
}

export function isTombstone(revision: Buffer): boolean {
  return revision.length === REVISION_BYTES + 1 && revision[REVISION_BYTES] === TOMBSTONE;
}

export function decodeRevision(revision: Buffer): bigint {
  return revision.readBigInt64BE(0);
}

export function encodeRevision(main: bigint): Buffer {
  const revision = Buffer.alloc(REVISION_BYTES);
  revision.writeBigInt64BE(main, 0);
  revision[8] = SEPARATOR;
  return revision;
}

const WIRE_TYPE = { varint: 0, bytes: 2 };
const KEY_FIELD = 1;
const VALUE_FIELD = 5;
const EMPTY = Buffer.alloc(0);

/**
 * The client's key in a KeyValue message, or undefined when that is malformed. The key is empty in the marker that
 * `etcdutl --bump-revision` leaves.
 */
export function keyOfRecord(record: Buffer): Buffer | undefined {
  return fieldOfRecord(record, KEY_FIELD);
}

export function valueOfRecord(record: Buffer): Buffer {
  return fieldOfRecord(record, VALUE_FIELD) ?? EMPTY;
}

function encodeVarint(number: bigint): number[] {
  return number < 128n ? [Number(number)] : [Number(number & 127n) | 128, ...encodeVarint(number >> 7n)];
}

/** The KeyValue message of a key that was made at `revision`, and never changed. */
export function encodeRecord(key: Buffer, value: Buffer, revision: bigint): Buffer {
  const headOf = (field: number, { length }: Buffer): Buffer =>
    Buffer.of(field * 8 + WIRE_TYPE.bytes, ...encodeVarint(BigInt(length)));
  const counts = [revision, revision, 1n].flatMap((count, index) => [
    (KEY_FIELD + 1 + index) * 8,
    ...encodeVarint(count),
  ]);
  return Buffer.concat([headOf(KEY_FIELD, key), key, Buffer.from(counts), headOf(VALUE_FIELD, value), value]);
}

/** This runs for every revision in a file, so it steps over fields and decodes none. */
function fieldOfRecord(record: Buffer, field: number): Buffer | undefined {
  let at = 0;
  const varint = (): number => {
    for (let value = 0, scale = 1; at < record.length; scale *= 128) {
      const byte = record[at++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    return NaN;
  };

  let found: Buffer = EMPTY;
  while (at < record.length) {
    const tag = varint();
    const number = varint();
    if (Number.isNaN(number) || tag < 8) return undefined;
    if (tag % 8 === WIRE_TYPE.varint) continue;
    if (tag % 8 !== WIRE_TYPE.bytes || at + number > record.length) return undefined;
    if (tag >>> 3 === field) found = record.subarray(at, at + number);
    at += number;
  }
  return found;
}

/** An alarm is stored as a key: an AlarmMember message, whose last byte is its kind. */
export function decodeAlarm(key: Buffer): string {
  return ['NONE', 'NOSPACE', 'CORRUPT'][key.at(-1) ?? 0] ?? 'UNKNOWN';
}

/** Undefined when it is malformed. The id comes from the key, since JSON.parse would round the one in the value. */
export function decodeMember(key: Buffer, value: Buffer): SnapshotFacts['members'][number] | undefined {
  try {
    const { name = '', peerURLs } = JSON.parse(value.toString()) as { name?: unknown; peerURLs: unknown[] | null };
    if (typeof name !== 'string') return undefined;
    return { id: BigInt(`0x${key.toString()}`).toString(), name, peerUrls: (peerURLs ?? []).map(String) };
  } catch {
    return undefined;
  }
}
