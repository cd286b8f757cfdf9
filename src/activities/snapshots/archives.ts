import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import yauzl, { type Entry, type Options, type ZipFile } from 'yauzl';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { AgeKeys } from './age-keys.js';
import { corrupt, notEtcd, refuseIfTooLarge, systemCode, truncated, unreadable } from './errors.js';
import { packingOf } from './formats.js';

const CHUNK_BYTES = 64 * 1024;
const MAX_ZIP_ENTRIES = 1000;
/** Folders, and what macOS adds to an archive. */
const LITTER = /\/$|(^|\/)(__MACOSX\/|\._|\.DS_Store$)/;

/** What errors call the snapshot inside an archive. */
export function labelOfPacked(path: string): string {
  return `The file in ${path}`;
}

export async function* gunzipped(path: string, packed?: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const gunzip = zlib.createGunzip({ chunkSize: CHUNK_BYTES });
  try {
    // A failure of either stream surfaces in the reading of the last.
    yield* pipeline(packed ?? createReadStream(path), gunzip, () => undefined);
  } catch (error) {
    throw explain(path, error);
  }
}

/** What is in an age file, gunzipped if need be. */
export async function* decrypted(path: string, keys: AgeKeys): AsyncGenerator<Buffer> {
  const chunks = keys.decrypt(createReadStream(path), path);
  try {
    const first = await chunks.next();
    if (first.done) return;
    const whole = (async function* (): AsyncGenerator<Buffer> {
      yield first.value;
      yield* chunks;
    })();
    yield* packingOf(first.value) === 'gzip' ? gunzipped(path, whole) : whole;
  } finally {
    await chunks.return(undefined);
  }
}

/** The one file in a zip archive. Its name is never used as a path. */
export async function* unzipped(path: string): AsyncGenerator<Buffer> {
  let zip: ZipFile | undefined;
  try {
    const openZip = promisify<string, Options, ZipFile>(yauzl.open);
    zip = await openZip(path, { lazyEntries: true, autoClose: false, decodeStrings: false });
    const entry = await onlyFileIn(zip, path);
    if (entry.isEncrypted()) {
      throw notEtcd(path, 'it is an encrypted zip file', 'Unpack it with `unzip`, and give the snapshot in it.');
    }
    refuseIfTooLarge(labelOfPacked(path), entry.uncompressedSize);

    // yauzl leaves the CRC to its caller, and Node can compute one from 20.15 on.
    const crc32 = zlib.crc32 as typeof zlib.crc32 | undefined;
    let crc = 0;
    const content = await promisify<Entry, Readable>(zip.openReadStream.bind(zip))(entry);
    for await (const chunk of content as AsyncIterable<Buffer>) {
      crc = crc32?.(chunk, crc) ?? entry.crc32;
      yield chunk;
    }
    if (crc !== entry.crc32) throw corrupt(path, 'the file in it does not match its CRC');
  } catch (error) {
    throw explain(path, error);
  } finally {
    zip?.close();
  }
}

async function onlyFileIn(zip: ZipFile, path: string): Promise<Entry> {
  const remedy = 'Unpack the snapshot that you mean with `unzip`, and give that.';
  if (zip.entryCount > MAX_ZIP_ENTRIES) throw notEtcd(path, `it is a zip file of ${zip.entryCount} entries`, remedy);

  const files: Entry[] = [];
  await new Promise((resolve, reject) => {
    zip.on('error', reject).on('end', resolve);
    zip.on('entry', (entry: Entry) => {
      if (!LITTER.test(entry.fileName.toString())) files.push(entry);
      zip.readEntry();
    });
    zip.readEntry();
  });

  const [file, second] = files;
  if (!file) throw notEtcd(path, 'it is a zip file with no file in it');
  if (!second) return file;
  const names = files.slice(0, 3).map(({ fileName }) => JSON.stringify(fileName.toString()));
  throw notEtcd(path, `it is a zip file of ${files.length} files, such as ${names.join(', ')}`, remedy);
}

function explain(path: string, error: unknown): RefloatError {
  if (error instanceof RefloatError) return error;
  const code = systemCode(error);
  const message = messageOf(error);
  if (code === 'Z_BUF_ERROR' || /end of central directory|unexpected EOF/i.test(message)) {
    return truncated(path, 'the archive ends too soon');
  }
  if (/unsupported compression/i.test(message)) {
    return notEtcd(path, `it is a zip file with an ${message}`, 'Unpack it, and give the snapshot in it.');
  }
  return code?.startsWith('E') ? unreadable(path, error) : corrupt(path, `it cannot be unpacked (${message})`);
}
