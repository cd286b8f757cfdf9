// Zip archives of one file, laid out as Go writes them: the sizes follow the data.
import { gzipSync, inflateRawSync } from 'node:zlib';

const [LOCAL, DESCRIPTOR, CENTRAL, END] = [0x04034b50, 0x08074b50, 0x02014b50, 0x06054b50];
const [VERSION, HAS_DESCRIPTOR, DEFLATE, FIRST_DAY] = [20, 8, 8, 0x21];

const shorts = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const longs = (...values) => Buffer.from(Uint32Array.from(values).buffer);

export function zip(fileName, content) {
  // A gzip stream is the same deflate data, between a 10-byte header and the same checksum.
  const gzip = gzipSync(content, { level: 1 });
  const [name, data] = [Buffer.from(fileName), gzip.subarray(10, -8)];
  const sizes = longs(gzip.readUInt32LE(gzip.length - 8), data.length, content.length);
  const format = shorts(VERSION, HAS_DESCRIPTOR, DEFLATE, 0, FIRST_DAY);
  const header = [longs(LOCAL), format, longs(0, 0, 0), shorts(name.length, 0), name];
  const entry = Buffer.concat([...header, data, longs(DESCRIPTOR), sizes]);
  const index = Buffer.concat([
    longs(CENTRAL),
    shorts(VERSION),
    format,
    sizes,
    shorts(name.length, 0, 0, 0, 0),
    longs(0, 0),
    name,
  ]);
  return Buffer.concat([entry, index, longs(END), shorts(0, 0, 1, 1), longs(index.length, entry.length), shorts(0)]);
}

export function unzip(archive) {
  const end = archive.lastIndexOf(longs(END));
  if (end < 0) throw new Error('zip: not a valid zip file');
  if (archive.readUInt16LE(end + 10) !== 1) throw new Error('unexpected compressed etcd snapshot contents');
  const index = archive.subarray(archive.readUInt32LE(end + 16));
  const entry = archive.subarray(index.readUInt32LE(42));
  const data = entry.subarray(30 + entry.readUInt16LE(26) + entry.readUInt16LE(28)).subarray(0, index.readUInt32LE(20));
  return index.readUInt16LE(10) === DEFLATE ? inflateRawSync(data) : data;
}
