import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { appendFile, truncate, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { entriesOf } from '../../src/activities/snapshots/entries.js';
import { decodeMeta, encodeMeta } from '../../src/activities/snapshots/bolt-format.js';
import { inspectSnapshot } from '../../src/activities/snapshots/inspect.js';
import { plainSnapshot } from '../../src/activities/snapshots/unpack.js';
import { verifySnapshot } from '../../src/activities/store/verify.js';
import { RefloatError } from '../../src/model/errors.js';
import { run, scratchDir } from '../lab/index.js';
import { refusal } from '../support/refusal.js';
import { fileOf, sampleSnapshots, sha256 } from '../support/snapshots.js';
import { zipOf } from '../support/zip.js';

const GiB = 1024 ** 3;
const SEED = 2026;

describe('a snapshot file', function () {
  this.timeout(60_000);
  let sample, snapshot, body, meta;
  before(async () => {
    sample = await sampleSnapshots();
    ({ snapshot } = sample);
    body = snapshot.subarray(0, -32);
    meta = decodeMeta(snapshot);
  });

  const verifyPath = async (path, options) => (await verifySnapshot({ path }, scratchDir(), options)).facts;
  const verify = async (bytes, options) => verifyPath(await fileOf(bytes), options);
  const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 0x10, at, at + 1);
  const withHeader = (changes) =>
    Buffer.concat([...[0, 1].map((id) => encodeMeta(id, { ...meta, ...changes })), body.subarray(2 * meta.pageSize)]);

  describe('that is whole', () => {
    it('says what a client saw, and its own size and hash', async () => {
      const { members, ...facts } = await verify(snapshot);
      assert.deepEqual(facts, {
        bytes: snapshot.length,
        sha256: sha256(snapshot).toString('hex'),
        hasChecksum: true,
        revision: sample.revision,
        keyCount: sample.keyCount,
        clusterVersion: '3.5',
        authEnabled: false,
        alarms: [],
        kubernetes: { nodes: [], tokenHashes: [] },
      });
      assert.match(JSON.stringify(members), /^\[{"id":"[0-9]+","name":"etcd-1","peerUrls":\["http:[^"]+"\]}\]$/);
    });

    it('gives the same bytes plain, gzipped or zipped, whatever it is called', async () => {
      const litter = [
        { name: 'backup/' },
        { name: '__MACOSX/backup/._a', data: 'x' },
        { name: '.DS_Store', data: 'x' },
      ];
      const forms = {
        'plain.gz': snapshot,
        'a "quoted" $(name).db': gzipSync(snapshot),
        'in two parts': Buffer.concat([gzipSync(snapshot.subarray(0, 10)), gzipSync(snapshot.subarray(10))]),
        'with space.zip': zipOf([{ name: 'snapshot', data: snapshot }]),
        'stored.db': zipOf([...litter, { name: '../../backup/a', data: snapshot, stored: true }]),
      };
      for (const [name, bytes] of Object.entries(forms)) {
        const plain = await plainSnapshot(await fileOf(bytes, name), scratchDir(), {});
        assert.ok(readFileSync(plain).equals(snapshot), name);
      }
    });

    it('is unpacked once, to a private file, and again when the archive changes', async () => {
      const [path, scratch] = [await fileOf(gzipSync(snapshot)), join(scratchDir(), 'new/folder')];
      const plain = await plainSnapshot(path, scratch, {});
      assert.deepEqual([dirname(plain), statSync(plain).mode & 0o777], [scratch, 0o600]);
      assert.equal(await plainSnapshot(path, scratch, { onProgress: assert.fail }), plain);

      await writeFile(path, gzipSync(sample.older));
      assert.ok(readFileSync(await plainSnapshot(path, scratch, {})).equals(sample.older));
    });

    it('stops being read when that is cancelled, and leaves nothing', async () => {
      const scratch = scratchDir();
      for (const bytes of [snapshot, gzipSync(snapshot)]) {
        const verifying = verifySnapshot({ path: await fileOf(bytes) }, scratch, { signal: AbortSignal.abort() });
        await assert.rejects(verifying, { name: 'AbortError' });
      }
      assert.deepEqual(readdirSync(scratch), []);
    });
  });

  describe('with no checksum', () => {
    it('is accepted only with the flag', async () => {
      await refusal(verify(sample.db), 'SNAPSHOT_NO_CHECKSUM', /--allow-db-file/);
      const { hasChecksum, keyCount, revision } = await verify(sample.db, { allowDbFile: true });
      assert.deepEqual([hasChecksum, keyCount, revision], [false, sample.keyCount, sample.revision]);
    });

    it('is not what a snapshot cut at a page is taken for, even with the flag', async () => {
      const cut = body.subarray(0, -meta.pageSize);
      for (const allowDbFile of [false, true]) await refusal(verify(cut, { allowDbFile }), 'SNAPSHOT_TRUNCATED');
    });

    it('is refused when its tree leads in a circle, or out of the file', async () => {
      const branches = [...Array(meta.pages).keys()].filter((id) => body.readUInt16LE(id * meta.pageSize + 8) === 1);
      for (const [child, wording] of [
        [(id) => id, /used twice/],
        [() => meta.pages, /refers to page/],
      ]) {
        const bytes = Buffer.from(body);
        for (const id of branches) bytes.writeUInt32LE(child(id), id * meta.pageSize + 24);
        await refusal(verify(bytes, { allowDbFile: true }), 'SNAPSHOT_CORRUPT', wording);
      }
    });

    it('is read or refused, and nothing else, wherever its structure is damaged', async () => {
      const path = await fileOf('');
      // Aimed at the start of pages, where their headers and tables are.
      const blow = fc.record({ page: fc.nat(meta.pages - 1), offset: fc.nat(200), byte: fc.nat(255) });
      let refused = 0;
      const property = fc.asyncProperty(fc.array(blow, { minLength: 1, maxLength: 6 }), async (blows) => {
        const bytes = Buffer.from(body);
        for (const { page, offset, byte } of blows) bytes[page * meta.pageSize + offset] = byte;
        await writeFile(path, bytes);
        await inspectSnapshot(path, { allowDbFile: true }).catch((error) => {
          if (!(error instanceof RefloatError)) throw error;
          refused++;
        });
      });
      await fc.assert(property, { seed: SEED, numRuns: 400 });
      assert.ok(refused > 100, `only ${refused} were refused`);
    });
  });

  describe('that is looked into', () => {
    const keysIn = async (path) => {
      const keys = [];
      await entriesOf(path)(({ key, value, modRevision }) =>
        keys.push([key.toString('hex'), value.length, modRevision]),
      );
      return keys;
    };

    it('gives each live key once, as a client saw it', async () => {
      const seen = sample.kvs.map((kv) => [kv.key.toString('hex'), kv.value.length, Number(kv.mod_revision)]);
      assert.deepEqual((await keysIn(await fileOf(snapshot))).sort(), seen.sort());
    });

    it('is read or refused, and nothing else, wherever it is damaged', async () => {
      const path = await fileOf('');
      let refused = 0;
      const blow = fc.record({ page: fc.nat(meta.pages - 1), offset: fc.nat(600), byte: fc.nat(255) });
      const property = fc.asyncProperty(fc.array(blow, { minLength: 1, maxLength: 6 }), async (blows) => {
        const bytes = Buffer.from(body);
        for (const { page, offset, byte } of blows) bytes[page * meta.pageSize + offset] = byte;
        await writeFile(path, bytes);
        await keysIn(path).catch((error) => (error instanceof RefloatError ? refused++ : Promise.reject(error)));
      });
      await fc.assert(property, { seed: SEED, numRuns: 200 });
      assert.ok(refused > 20, `only ${refused} were refused`);
    });
  });

  describe('that is damaged', () => {
    it('is refused as truncated wherever it is cut', async () => {
      const lengths = [20, 100, 4096, 5000, 8192, 8192 + 32, body.length - 1, body.length + 1, snapshot.length - 1];
      for (const length of [...lengths, ...fc.sample(fc.integer({ min: 20, max: body.length - 1 }), { seed: SEED })]) {
        await refusal(verify(snapshot.subarray(0, length), { allowDbFile: true }), 'SNAPSHOT_TRUNCATED');
      }
    });

    it('is refused as corrupt whichever bit is flipped, with the flag too', async () => {
      const places = [0, 16, 24, 56, meta.pageSize + 16, body.length - 1, snapshot.length - 1];
      for (const at of [...places, ...fc.sample(fc.nat(snapshot.length - 1), { seed: SEED })]) {
        await refusal(verify(flipped(snapshot, at), { allowDbFile: true }), 'SNAPSHOT_CORRUPT');
      }
    });

    it('is refused when something was added to it', async () => {
      await refusal(verify(Buffer.concat([snapshot, Buffer.from('\n')])), 'SNAPSHOT_CORRUPT', /added after/);
      await refusal(verify(Buffer.concat([snapshot, snapshot])), 'SNAPSHOT_CORRUPT', /added after/);
    });

    it('is refused when it was damaged before its checksum was made', async () => {
      const hollow = Buffer.from(body).fill(0, meta.root * meta.pageSize, (meta.root + 1) * meta.pageSize);
      await refusal(verify(Buffer.concat([hollow, sha256(hollow)])), 'SNAPSHOT_CORRUPT', /page/);
    });

    it('is refused when its archive is cut or damaged, and leaves nothing unpacked', async () => {
      const scratch = scratchDir();
      const unpack = async (bytes) => plainSnapshot(await fileOf(bytes), scratch, {});
      const [gzip, zip] = [gzipSync(snapshot), zipOf([{ name: 'a', data: snapshot }])];
      for (const archive of [gzip, zip]) {
        for (const length of [5, 1000, archive.length - 1]) {
          await refusal(unpack(archive.subarray(0, length)), 'SNAPSHOT_TRUNCATED');
        }
        await refusal(unpack(flipped(archive, archive.length >> 1)), 'SNAPSHOT_CORRUPT');
      }
      await refusal(unpack(zipOf([{ name: 'a', data: snapshot, crc: 1 }])), 'SNAPSHOT_CORRUPT', /CRC/);
      await refusal(unpack(zipOf([{ name: 'a', data: snapshot, size: 100_000 }])), 'SNAPSHOT_CORRUPT');
      assert.deepEqual(readdirSync(scratch), []);
    });

    it('is named by its archive, not by the unpacked copy', async () => {
      const path = await fileOf(gzipSync(snapshot.subarray(0, 70_000)), 'nightly.gz');
      await refusal(verifyPath(path), 'SNAPSHOT_TRUNCATED', /The file in \S+nightly\.gz is truncated/);
    });
  });

  describe('that is something else', () => {
    it('is refused when missing, empty, a folder or a pipe', async () => {
      const pipe = join(scratchDir(), 'pipe');
      await run('mkfifo', [pipe]);
      await refusal(verifyPath(`${pipe}.db`), 'SNAPSHOT_MISSING');
      await refusal(verifyPath(pipe), 'SNAPSHOT_NOT_A_FILE', /pipe/);
      await refusal(verifyPath(dirname(pipe)), 'SNAPSHOT_NOT_A_FILE', /folder/);
      for (const bytes of ['', gzipSync(''), zipOf([{ name: 'a' }])]) await refusal(verify(bytes), 'SNAPSHOT_EMPTY');
    });

    it('is refused with what it looks like', async () => {
      const folder = dirname(await fileOf(snapshot));
      await run('tar', ['-cf', 'archive', 'snapshot.db'], { cwd: folder });
      const tar = readFileSync(join(folder, 'archive'));
      const two = ['a', 'b'].map((name) => ({ name, data: snapshot }));
      for (const [bytes, wording] of [
        ['Error: context deadline exceeded\n', /text/],
        ['x', /text/],
        [Buffer.alloc(100_000), /zeros/],
        [Buffer.concat([Buffer.of(0), randomBytes(100_000).fill(1, 0, 5000)]), /does not begin as a database/],
        [Buffer.from('28b52ffd0000', 'hex'), /zstd/],
        ['-----BEGIN AGE ENCRYPTED FILE-----\n', /encrypted with age/],
        [tar, /tar archive/],
        [gzipSync(tar), /The file in .* tar archive/],
        [gzipSync(gzipSync(snapshot)), /The file in .* gzip/],
        [zipOf([]), /empty zip/],
        [zipOf([{ name: 'folder/' }]), /no file in it/],
        [zipOf(two), /2 files, such as "a", "b"/],
        [zipOf([{ ...two[0], flags: 1 }]), /encrypted zip/],
        [Buffer.from(body.toString('latin1').replaceAll('meta', 'metb'), 'latin1'), /some other program/],
      ]) {
        await refusal(verify(bytes), 'SNAPSHOT_NOT_ETCD', wording);
      }
    });

    it('is refused by its size or its header, unread, when over the limit', async () => {
      const sparse = await fileOf(snapshot);
      await truncate(sparse, 16 * GiB + 1);
      await refusal(verifyPath(sparse, { onProgress: assert.fail }), 'SNAPSHOT_TOO_LARGE', /limit is 16.0 GiB/);
      await truncate(sparse, 15 * GiB);
      await refusal(verifyPath(sparse, { onProgress: assert.fail }), 'SNAPSHOT_CORRUPT', /far beyond/);

      const boastful = gzipSync(withHeader({ pages: (17 * GiB) / meta.pageSize }));
      await refusal(verify(boastful, { onProgress: assert.fail }), 'SNAPSHOT_TOO_LARGE');
    });

    it('is not unpacked far when it is a bomb', async () => {
      const zeros = Buffer.concat(Array(20 * 1024).fill(gzipSync(Buffer.alloc(1024 ** 2))));
      const path = await fileOf(zeros);
      await refusal(verifyPath(path, { onProgress: assert.fail }), 'SNAPSHOT_NOT_ETCD');

      await writeFile(path, gzipSync(snapshot));
      await appendFile(path, zeros);
      let unpacked = 0;
      await refusal(
        verifyPath(path, { onProgress: ({ bytes }) => (unpacked = bytes) }),
        'SNAPSHOT_CORRUPT',
        /far beyond/,
      );
      assert.ok(unpacked < GiB / 4);
    });
  });
});
