// Reads a stopped member's database. Upstream starts a temporary etcd on a copy for this, which costs far more.
import { readFileSync } from 'node:fs';

const MAGIC = 0xed0cdaed;
const [HEADER, ELEMENT, BRANCH] = [16, 16, 1];
const TOMBSTONE_KEY_LENGTH = 18;

/** The `[key, value]` pairs of one bbolt bucket, in order. */
export function readBucket(path, name) {
  const file = readFileSync(path);
  if (file.length < 8192 || file.readUInt32LE(HEADER) !== MAGIC) throw new Error(`${path}: invalid database`);
  const page = (id) => file.subarray(Number(id) * file.readUInt32LE(HEADER + 8));

  function* walk(node) {
    for (let index = 0; index < node.readUInt16LE(10); index++) {
      const element = node.subarray(HEADER + index * ELEMENT);
      if (node.readUInt16LE(8) & BRANCH) {
        yield* walk(page(element.readBigUInt64LE(8)));
        continue;
      }
      const [start, keySize, valueSize] = [4, 8, 12].map((offset) => element.readUInt32LE(offset));
      yield [element.subarray(start, start + keySize), element.subarray(start + keySize, start + keySize + valueSize)];
    }
  }

  const transaction = (id) => page(id).readBigUInt64LE(HEADER + 48);
  const meta = page(transaction(0) > transaction(1) ? 0 : 1);
  const [, bucket] = [...walk(page(meta.readBigUInt64LE(HEADER + 16)))].find(([key]) => `${key}` === name) ?? [];
  if (!bucket) return [];
  const root = bucket.readBigUInt64LE(0);
  return [...walk(root === 0n ? bucket.subarray(16) : page(root))];
}

/** The text fields of a protobuf message, by number. */
function textFields(bytes) {
  let at = 0;
  function varint() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (!(bytes[at++] & 128)) return value;
    }
  }
  const fields = {};
  while (at < bytes.length) {
    const [tag, number] = [varint(), varint()];
    if ((tag & 7) === 2) fields[tag >> 3] = bytes.toString('utf8', at, (at += number));
  }
  return fields;
}

/** etcd's live keys under a prefix, with their values. */
export function readKeys(path, prefix) {
  const live = new Map();
  for (const [revision, record] of readBucket(path, 'key')) {
    if (!record.subarray(0, prefix.length + 3).includes(prefix)) continue;
    const { 1: key, 5: value } = textFields(record);
    if (revision.length === TOMBSTONE_KEY_LENGTH) live.delete(key);
    else if (key.startsWith(prefix)) live.set(key, value);
  }
  return live;
}
