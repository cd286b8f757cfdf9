// What a folder and a bucket do alike, and then what only a bucket meets. S3 is a real SeaweedFS.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { locateSnapshot } from '../../src/activities/store/locate.js';
import { clustersIn, openStore } from '../../src/activities/store/open.js';
import { makeAgeKey } from '../lab/age.js';
import { makeAuthority } from '../lab/certificates.js';
import { run, scratchDir, until } from '../lab/index.js';
import { start } from '../lab/run.js';
import { startS3 } from '../lab/s3.js';
import { needsPackages } from '../lab/tools.js';
import { refusal } from '../support/refusal.js';
import { onFirst, startS3Front } from '../support/s3-front.js';
import { fileOf, manifestOf, publishBytes } from '../support/snapshots.js';
import { markedSnapshots, MARKER, readBack, withOwnHome } from '../support/stores.js';

const COMPANIONS = { site: '{"hosts": []}', secrets: Buffer.from(`a tar archive with ${MARKER}`) };
const FAILED_DRILL = {
  version: 1,
  at: '2026-01-01T00:00:00.000Z',
  operation: 'drill-1',
  passed: false,
  durationMs: 5,
  problem: { code: 'SNAPSHOT_CORRUPT', message: 'It is corrupt.' },
};

const names = async (store) => (await store.list()).snapshots.map(({ name }) => name);
const withCompanions = (store, name, bytes, companions = Promise.resolve(COMPANIONS)) =>
  store.publish(name, async (into) => void into.write(bytes), manifestOf, { companions });

describe('stores', function () {
  this.timeout(60_000);
  let s3, age, small, large, key, other;
  withOwnHome();
  before(async function () {
    this.timeout(600_000);
    ({ age } = await needsPackages(this, 'age', 'seaweedfs'));
    s3 = await startS3();
    [{ small, large }, key, other] = await Promise.all([markedSnapshots(), makeAgeKey(), makeAgeKey()]);
  });
  after(() => s3?.down());

  /** Each gives a new store's spec, and ways to its files that do not pass through Refloat. */
  const PLACES = {
    'a folder'(path = scratchDir()) {
      const at = (file) => join(path, 'main', file);
      return {
        spec: { path },
        files: async () => (existsSync(at('')) ? readdirSync(at('')).sort() : []),
        read: (file) => readFile(at(file)),
        put: (file, bytes) => mkdir(at(''), { recursive: true }).then(() => writeFile(at(file), bytes)),
      };
    },
    'a bucket'(prefix = `my backups/${randomUUID()}`) {
      const at = (file) => `${prefix}/main/${file}`;
      return {
        spec: { s3: { ...s3.spec, prefix: `/${prefix}/` } },
        at,
        files: async () => (await s3.list(at(''))).map((one) => one.slice(at('').length)),
        uploads: async () => (await s3.uploads()).filter((one) => one.startsWith(prefix)),
        read: (file) => s3.read(at(file)),
        put: (file, bytes) => s3.put(at(file), bytes),
      };
    },
  };

  for (const [title, newPlace] of Object.entries(PLACES)) {
    describe(`in ${title}`, () => {
      let place;
      beforeEach(() => (place = newPlace()));
      const open = (form, cluster = 'main') => openStore({ store: place.spec, ...form }, cluster);
      const sealed = ({ identity } = key) => open({ compression: 'gzip', encryption: { identity } });

      it('keep a snapshot and its secrets so that only the key opens them, with stock age and gunzip (F30)', async () => {
        const name = `it's "a" $(name) é+&%20`;
        const manifest = await withCompanions(sealed(), name, large);
        const suffixes = ['.db.gz.age', '.json', '.secrets.tar.age', '.site'];
        assert.deepEqual(
          await place.files(),
          suffixes.map((suffix) => name + suffix),
        );
        assert.deepEqual(readdirSync(join(process.env.REFLOAT_HOME, 'scratch')), []);
        for (const file of await place.files()) assert.ok(!(await place.read(file)).includes(MARKER), file);

        const [data, plain] = [await fileOf(await place.read(name + suffixes[0])), join(scratchDir(), 'plain')];
        await run('sh', ['-c', '"$1" -d -i "$2" "$3" | gunzip >"$4"', 'sh', age, key.identity.file, data, plain]);
        assert.ok(readFileSync(plain).equals(large));
        const secrets = await run(age, ['-d', '-i', key.identity.file], {
          input: await place.read(name + suffixes[2]),
        });
        assert.equal(secrets, COMPANIONS.secrets.toString());

        assert.ok((await readBack(sealed(), name)).equals(large));
        assert.deepEqual(
          [await sealed().readSite(manifest), await sealed().readSecrets(manifest)],
          Object.values(COMPANIONS),
        );
        await refusal(
          readBack(sealed(other), name),
          'BACKUP_KEY_WRONG',
          new RegExp(`${key.recipient}.*${other.recipient}`),
        );
        await refusal(sealed(other).readSecrets(manifest), 'BACKUP_KEY_WRONG');
        await refusal(readBack(open(), name), 'BACKUP_KEY_MISSING');
        await open().delete(name);
        assert.deepEqual(await place.files(), []);
      });

      it('read every older form, with an identity file of several keys, by name and by path', async () => {
        const blind = open({ encryption: { recipients: [other.recipient] } });
        const stores = { plain: open(), zipped: open({ compression: 'gzip' }), blind, sealed: sealed() };
        for (const [name, store] of Object.entries(stores)) await publishBytes(store, name, small);
        assert.ok(!(await place.read('blind.db.age')).includes(MARKER) && small.includes(MARKER));
        await refusal(readBack(blind, 'blind'), 'BACKUP_KEY_MISSING');

        const both = [key, other].map(({ identity }) => readFileSync(identity.file, 'utf8')).join('\n');
        const store = sealed({ identity: { file: await fileOf(`\uFEFF${both.replaceAll('\n', ' \r\n')}`) } });
        assert.equal((await store.entries()).length, 4);
        for (const { name, path } of await store.entries()) {
          for (const wanted of [name, path]) assert.ok((await readBack(store, wanted)).equals(small), wanted);
        }
        await refusal(publishBytes(store, 'plain', small), 'SNAPSHOT_EXISTS');
      });

      it('tell a cut or changed file from a wrong key', async () => {
        const manifest = await withCompanions(sealed(), 'a', small);
        const whole = await place.read('a.db.gz.age');
        for (const at of [3, 40, 100, whole.length - 30]) {
          await place.put('a.db.gz.age', Buffer.from(whole).fill(whole[at] === 65 ? 66 : 65, at, at + 1));
          await refusal(
            readBack(sealed(), 'a'),
            at === 3 ? 'SNAPSHOT_NOT_ETCD' : 'SNAPSHOT_CORRUPT',
            /main\/a\.db\.gz\.age/,
          );
        }
        await place.put('a.db.gz.age', whole.subarray(0, 300));
        assert.deepEqual(await names(sealed()), []);
        await refusal(readBack(sealed(), 'latest'), 'SNAPSHOT_TRUNCATED');
        await refusal(readBack(sealed(), sealed().pathOf(manifest)), 'SNAPSHOT_CORRUPT');
        await place.put('a.site', COMPANIONS.site.toUpperCase());
        await refusal(sealed().readSite(manifest), 'SNAPSHOT_CORRUPT');
      });

      it('leave nothing of a save that fails, at whatever point (F02)', async () => {
        const cause = new Error('the member died');
        const dying = (into) => new Promise((_, reject) => into.write(large.subarray(0, -50), () => reject(cause)));
        for (const store of [open(), sealed()]) {
          await assert.rejects(store.publish('a', dying, manifestOf), cause);
          await refusal(publishBytes(store, 'a', small.subarray(0, 10_000)), 'SNAPSHOT_TRUNCATED', /new snapshot "a"/);
          await assert.rejects(withCompanions(store, 'a', small, Promise.reject(cause)), cause);
        }
        await assert.rejects(withCompanions(open(), 'a', small), /only in a store that encrypts/);
        assert.deepEqual([await place.files(), (await place.uploads?.()) ?? []], [[], []]);
      });

      it('let one of several saves of a name win, and none replace a foreign file', async () => {
        const results = await Promise.allSettled([1, 2, 3].map(() => withCompanions(sealed(), 'raced', small)));
        const outcomes = results.map(({ reason }) => reason?.findings[0].code ?? 'won');
        assert.deepEqual(outcomes.sort(), ['SNAPSHOT_EXISTS', 'SNAPSHOT_EXISTS', 'won']);
        assert.ok((await readBack(sealed(), 'raced')).equals(small));
        assert.deepEqual(await sealed().readSecrets(await sealed().find('raced')), COMPANIONS.secrets);
        await place.put('theirs.site', 'theirs');
        await refusal(withCompanions(sealed(), 'theirs', small), 'SNAPSHOT_EXISTS');
      });

      it('keep similar names, other clusters and foreign files apart (F07)', async () => {
        const foreign = ['a.db.gz', 'notes.json', 'x.db'];
        for (const name of ['a', 'a.site', 'a.db']) await withCompanions(sealed(), name, small);
        for (const name of ['main-2', 'odd/name']) {
          await publishBytes(open({}, name), 'b', small, { cluster: { name, id: name, etcdClusterId: '1' } });
        }
        for (const file of foreign) await place.put(file, '{}');
        assert.deepEqual(await clustersIn(place.spec), ['main', 'main-2', 'odd/name']);
        assert.deepEqual(await names(open()), ['a.db', 'a.site', 'a']);

        for (const name of ['a', 'x', 'notes']) await open().delete(name);
        for (const name of ['a.site', 'a.db']) {
          assert.equal(await open().readSite(await open().find(name)), COMPANIONS.site);
          await open().delete(name);
        }
        assert.deepEqual([await place.files(), await names(open({}, 'main-2'))], [foreign, ['b']]);
      });

      it('delete many at once, but none that was leased or saved anew since it was listed', async () => {
        const store = sealed();
        for (const name of ['old', 'leased', 'anew']) await withCompanions(store, name, small);
        const entries = await store.entries();
        await store.lease('leased', 'restore-1', Date.now() + 60_000);
        await store.delete('anew');
        await publishBytes(store, 'anew', small);
        assert.deepEqual(await store.deleteEntries(entries), ['anew', 'leased']);
        assert.deepEqual(await names(store), ['anew', 'leased']);
        assert.ok(!(await place.files()).some((file) => file.startsWith('old')));
      });

      it('keep a leased snapshot until it is released or the lease runs out, and remember its drill', async () => {
        const store = open();
        await publishBytes(store, 'a', small);
        await store.recordDrill('a', FAILED_DRILL);
        await store.recordDrill('gone', FAILED_DRILL);
        await store.lease('a', 'restore-1', Date.now() + 60_000);
        await store.lease('a', 'died', Date.now() - 1);
        const [{ usedBy, drill }] = await store.entries();
        assert.deepEqual([usedBy, drill], [['restore-1'], FAILED_DRILL]);
        assert.match((await locateSnapshot(store, 'latest')).warnings[0], /"a" failed its last drill.*It is corrupt/);
        await refusal(store.delete('a'), 'SNAPSHOT_IN_USE', /restore-1/);

        await store.release('restore-1');
        await store.delete('a');
        await publishBytes(store, 'a', small);
        assert.deepEqual(await place.files(), ['a.db', 'a.json']);
      });
    });
  }

  describe('behind a faulty network', () => {
    let place, front;
    beforeEach(async () => ([place, front] = [PLACES['a bucket'](), await startS3Front(s3)]));
    afterEach(() => front.close());
    const storage = (changes, form) => ({
      store: { s3: { ...place.spec.s3, endpoint: front.endpoint, ...changes } },
      ...form,
    });
    const open = (...args) => openStore(storage(...args), 'main');

    /** Saves in another process, and kills that at its first request of a kind. */
    async function crashAt(kind, name) {
      const from = (file) => JSON.stringify(new URL(file, import.meta.url).href);
      const script = `
        import { openStore } from ${from('../../src/activities/store/open.js')};
        import { readFileSync } from 'node:fs';
        const [storage, manifest, name, path] = JSON.parse(process.argv[1]);
        const write = async (into) => void into.write(readFileSync(path));
        const describe = ({ bytes, sha256 }) => ({ ...manifest, size: bytes, sha256 });
        await openStore(storage, 'main').publish(name, write, describe, { companions: Promise.resolve({ site: '{}' }) });`;
      const manifest = manifestOf({ members: [], revision: '1', keyCount: 1 });
      const input = JSON.stringify([storage(), manifest, name, await fileOf(small)]);
      const { child, done, output } = start(process.execPath, [
        '--import=tsx',
        '--input-type=module',
        '-e',
        script,
        input,
      ]);
      front.seen.length = 0;
      front.fault = onFirst(kind, 'hang');
      await until(() => front.seen.includes(kind) || assert.fail(output.stderr));
      return () => (child.kill('SIGKILL'), done);
    }

    it('ride out dropped parts, a busy server, lost answers and a broken download', async () => {
      const faults = [
        onFirst('part', 'drop', 9),
        onFirst('begin', [503, 'SlowDown']),
        onFirst('complete', 'lose the answer'),
        onFirst('put a.json', 'lose the answer'),
        onFirst('get a.db', 'cut the answer', 4),
      ];
      front.fault = (kind) => faults.map((fault) => fault(kind)).find(Boolean);
      await publishBytes(open(), 'a', large);
      assert.ok((await readBack(open(), 'a')).equals(large));
      assert.deepEqual([await place.files(), await place.uploads()], [['a.db', 'a.json'], []]);
      const count = (wanted) => front.seen.filter((kind) => kind === wanted).length;
      assert.deepEqual(['part', 'complete', 'get a.db'].map(count), [11, 2, 5]);
    });

    it('wait for a server that answers with errors while it puts the parts together', async () => {
      front.fault = onFirst('complete', [500, 'InternalError'], 5);
      await publishBytes(open(), 'a', small);
      assert.deepEqual(await place.files(), ['a.db', 'a.json']);
    });

    it('do not count on the server to protect a name that was taken during the upload', async () => {
      const rivalFirst = async (into) => {
        await publishBytes(open(), 'a', small);
        front.seen.length = 0;
        into.write(large);
      };
      await refusal(open().publish('a', rivalFirst, manifestOf), 'SNAPSHOT_EXISTS');
      assert.ok(front.seen.includes('abort') && !front.seen.includes('complete'));
      assert.ok((await readBack(open(), 'a')).equals(small));
    });

    it('publish no part that was changed on its way', async () => {
      front.fault = onFirst('part', 'change a byte');
      await refusal(publishBytes(open(), 'a', small), 'STORE_UNUSABLE', /MD5/);
      assert.deepEqual(await place.files(), []);
    });

    it('say so, and leave nothing, when the bucket is full or the manifest is refused', async () => {
      for (const form of [{}, { compression: 'gzip', encryption: { identity: key.identity } }]) {
        front.fault = (kind) => kind === 'part' && [507, 'XMinioStorageFull'];
        await refusal(publishBytes(open({}, form), 'a', large), 'STORE_FULL');
      }
      front.fault = (kind) => kind === 'put a.json' && [403, 'AccessDenied'];
      await refusal(publishBytes(open(), 'a', small), 'STORE_REFUSED');
      assert.deepEqual([await place.files(), await place.uploads()], [[], []]);
    });

    it("abort the upload of a save once it has died, and never another program's", async () => {
      await s3.client.createMultipartUpload({ Bucket: s3.bucket, Key: place.at('theirs.db') });
      const kill = await crashAt('complete', 'slow');
      try {
        await publishBytes(open(), 'first', small);
        assert.deepEqual([await names(open()), (await place.uploads()).length], [['first'], 2]);
      } finally {
        await kill();
      }
      await publishBytes(open(), 'slow', small);
      assert.deepEqual(await place.files(), ['first.db', 'first.json', 'slow.db', 'slow.json']);
      assert.deepEqual(await place.uploads(), [place.at('theirs.db')]);
    });

    it('finish a save that died between its data and its manifest', async () => {
      await (
        await crashAt('put crashed.site', 'crashed')
      )();
      assert.deepEqual(await names(open(s3.readOnlySpec)), []);
      assert.deepEqual(await names(open()), ['crashed']);
      assert.equal(await open().readSite(await open().find('crashed')), '{}');
      assert.ok((await readBack(open(s3.readOnlySpec), 'crashed')).equals(small));
    });

    it('list page by page, with one read for each snapshot, and fail as a whole if one read does', async () => {
      const manifest = await publishBytes(open(), 'zz', small);
      for (let from = 0; from < 1000; from += 50) {
        await Promise.all(Array.from({ length: 50 }, (_, index) => place.put(`${from + index}.txt`, 'x')));
      }
      front.seen.length = 0;
      assert.deepEqual(await open().list(), { snapshots: [manifest], problems: [] });
      assert.deepEqual(front.seen, ['list', 'list', 'get zz.json']);
      front.fault = (kind) => kind === 'get zz.json' && [500, 'InternalError'];
      await refusal(open().list(), 'STORE_UNREACHABLE');
    });

    it('name a missing bucket, refused keys and a closed port, and repeat no key', async () => {
      const save = (changes) => publishBytes(open(changes), 'a', small);
      const wrong = { file: await fileOf('not-the-secret') };
      await refusal(save({ bucket: 'absent' }), 'STORE_BUCKET_MISSING', /no bucket absent/);
      await refusal(open({ bucket: 'absent' }).list(), 'STORE_BUCKET_MISSING');
      for (const changes of [{ secretAccessKey: wrong }, { accessKeyId: wrong }, s3.readOnlySpec]) {
        const { message } = await refusal(save(changes), 'STORE_REFUSED', /spec\.backup\.store\.s3/);
        for (const secret of ['not-the-secret', ...Object.values(s3.keys)]) assert.ok(!message.includes(secret));
      }
      await refusal(save({ secretAccessKey: { file: await fileOf('[default]\nkey = x') } }), 'REFERENCE_UNRESOLVED');
      await refusal(save({ endpoint: front.endpoint.replace('http', 'https') }), 'STORE_UNUSABLE', /TLS/);
      await refusal(readBack(open(), `s3://${s3.bucket}/absent.db`), 'SNAPSHOT_MISSING');
      front.close();
      await refusal(save(), 'STORE_UNREACHABLE', /ECONNREFUSED/);
    });

    it("use the worker's own AWS variables when given no keys", async () => {
      const { accessKeyId: AWS_ACCESS_KEY_ID, secretAccessKey: AWS_SECRET_ACCESS_KEY } = s3.keys;
      const usual = process.env;
      process.env = {
        REFLOAT_HOME: usual.REFLOAT_HOME,
        AWS_ACCESS_KEY_ID,
        AWS_SECRET_ACCESS_KEY,
        AWS_EC2_METADATA_DISABLED: 'true',
      };
      try {
        await publishBytes(open({ accessKeyId: undefined, secretAccessKey: undefined }), 'a', small);
      } finally {
        process.env = usual;
      }
      assert.deepEqual(await place.files(), ['a.db', 'a.json']);
    });

    it('trust a private CA only when given it, and ask for server-side encryption', async () => {
      const authority = await makeAuthority();
      front.close();
      front = await startS3Front(s3, await authority.issue('s3', { addresses: [s3.address] }));
      await refusal(open().list(), 'STORE_UNTRUSTED');
      const store = open({ ca: { file: authority.cert }, serverSideEncryption: 'AES256' });
      await publishBytes(store, 'a', large);
      assert.ok((await readBack(store, 'a')).equals(large));
      for (const file of ['a.db', 'a.json']) {
        const head = await s3.client.headObject({ Bucket: s3.bucket, Key: place.at(file) });
        assert.equal(head.ServerSideEncryption, 'AES256');
      }
    });
  });

  describe('with a bad key or no room on the worker', () => {
    const open = (encryption) => openStore({ store: { path: scratchDir() }, encryption }, 'main');

    it('refuse before anything is written, and repeat no private key', async () => {
      const secret = /AGE-SECRET-KEY-\w+/.exec(readFileSync(key.identity.file, 'utf8'))[0];
      for (const text of ['# nothing\n', key.recipient, `\n${secret.slice(0, -1)}`, `${secret} extra`]) {
        const store = open({ identity: { file: await fileOf(text) } });
        const { message } = await refusal(publishBytes(store, 'a', small), 'BACKUP_KEY_INVALID', /age-keygen/);
        assert.ok(!message.includes(secret.slice(20, 40)));
        assert.deepEqual(readdirSync(dirname(store.location)), []);
      }
      await refusal(publishBytes(open({ recipients: [`${key.recipient}q`] }), 'a', small), 'BACKUP_KEY_INVALID');
    });

    it('name REFLOAT_HOME when the plain copy cannot be made', async () => {
      process.env.REFLOAT_HOME = await fileOf('a file');
      const store = open({ identity: key.identity });
      await refusal(publishBytes(store, 'a', small), 'SCRATCH_UNWRITABLE', /REFLOAT_HOME/);
      assert.deepEqual(readdirSync(store.location), []);
    });
  });
});
