import { crc32, deflateRawSync } from 'node:zlib';

/** Little-endian fields, each `[bytes, value]`. */
function fields(...list) {
  return Buffer.concat(
    list.map(([bytes, value]) => {
      const field = Buffer.alloc(bytes);
      field.writeUIntLE(value, 0, bytes);
      return field;
    }),
  );
}

/** A zip archive of `{name, data}` entries. `stored`, `flags`, `crc` and `size` let a test make odd ones. */
export function zipOf(entries) {
  const [bodies, directory] = [[], []];
  let offset = 0;
  for (const { name, data = '', stored, flags = 0, crc = crc32(data), size = data.length } of entries) {
    const [label, packed] = [Buffer.from(name), stored ? Buffer.from(data) : deflateRawSync(data)];
    const kind = fields([2, 20], [2, flags], [2, stored ? 0 : 8], [4, 0]);
    const sizes = fields([4, crc], [4, packed.length], [4, size], [2, label.length], [2, 0]);
    bodies.push(Buffer.concat([fields([4, 0x04034b50]), kind, sizes, label, packed]));
    directory.push(fields([4, 0x02014b50], [2, 20]), kind, sizes, Buffer.alloc(10), fields([4, offset]), label);
    offset += bodies.at(-1).length;
  }
  const list = Buffer.concat(directory);
  const counts = fields([2, entries.length], [2, entries.length], [4, list.length], [4, offset], [2, 0]);
  return Buffer.concat([...bodies, list, fields([4, 0x06054b50], [4, 0]), counts]);
}
