import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { copyFile, link, rename, rm, truncate, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { gzipSync } from 'node:zlib';
import { draftFile, newDraft } from '../../src/activities/store/draft-names.js';
import { locateSnapshot } from '../../src/activities/store/locate.js';
import { openStore } from '../../src/activities/store/open.js';
import { verifySnapshot } from '../../src/activities/store/verify.js';
import { scratchDir } from '../lab/index.js';
import { start } from '../lab/run.js';
import { refusal } from '../support/refusal.js';
import { fileOf, manifestOf, publishBytes, sampleSnapshots, sha256 } from '../support/snapshots.js';

const storeIn = (path, cluster) => openStore({ store: { path } }, cluster);
const day = (number) => ({ createdAt: `2026-01-0${number}T00:00:00.000Z` });

/** Runs module code in a process of its own, with `store`, `bytes` and the functions under test in scope. */
function inAnotherProcess(store, path, code, { limit = 'unlimited' } = {}) {
  const from = (file) => JSON.stringify(new URL(`../../src/activities/${file}`, import.meta.url).href);
  const script = `
    import { readFileSync } from 'node:fs';
    import { openStore } from ${from('store/open.js')};
    import { plainSnapshot } from ${from('snapshots/unpack.js')};
    const [storePath, path] = process.argv.slice(1);
    const [store, bytes] = [openStore({ store: { path: storePath } }, 'main'), readFileSync(path)];
    ${code}`;
  const node = [process.execPath, '--import=tsx', '--input-type=module', '-e', script, dirname(store.location), path];
  // Under the limit, tsx would leave cut files in the cache that it shares with every other test.
  const env = { ...process.env, ...(limit !== 'unlimited' && { TSX_DISABLE_CACHE: '1' }) };
  return start('sh', ['-c', `ulimit -f ${limit} && exec "$@"`, 'sh', ...node], { env });
}

describe('a folder store', function () {
  this.timeout(60_000);
  let snapshot, older, store;
  before(async () => ({ snapshot, older } = await sampleSnapshots()));
  beforeEach(() => (store = storeIn(join(scratchDir(), 'my backups'), 'main')));

  const publish = (name, changes, bytes = snapshot) => publishBytes(store, name, bytes, changes);
  const names = async () => (await store.list()).snapshots.map(({ name }) => name);
  const files = () => readdirSync(store.location).sort();
  const pathOf = (name) => join(store.location, `${name}.db`);
  const manifestPathOf = (name) => join(store.location, `${name}.json`);
  const locate = (wanted) => locateSnapshot(store, wanted);

  describe('publishing', () => {
    it('keeps the very bytes, privately, beside a manifest, however they were cut into writes', async () => {
      const name = `it's "a" $(name) -é`;
      const cuts = [0, 1, 20, 50_000, snapshot.length - 40, snapshot.length - 9, snapshot.length];
      const chunks = cuts.slice(1).map((end, index) => snapshot.subarray(cuts[index], end));
      const manifest = await store.publish(name, (into) => pipeline(Readable.from(chunks), into), manifestOf, {});

      assert.deepEqual(files(), [`${name}.db`, `${name}.json`]);
      assert.ok(readFileSync(pathOf(name)).equals(snapshot));
      assert.equal(statSync(pathOf(name)).mode & 0o777, 0o600);
      assert.equal(manifest.sha256, sha256(snapshot).toString('hex'));
      assert.deepEqual(await store.find(name), manifest);
      assert.equal(await store.find('other'), undefined);
    });

    it('never overwrites a snapshot, or a file of someone else', async () => {
      await publish('taken');
      await writeFile(pathOf('foreign'), 'theirs');
      for (const name of ['taken', 'foreign']) await refusal(publish(name, {}, older), 'SNAPSHOT_EXISTS');
      assert.ok(readFileSync(pathOf('taken')).equals(snapshot));
      assert.equal(readFileSync(pathOf('foreign'), 'utf8'), 'theirs');
    });

    it('lets one of several saves of a name win, with its own manifest', async () => {
      const results = await Promise.allSettled(
        [snapshot, older, snapshot, older].map((data) => publish('raced', {}, data)),
      );
      const outcomes = results.map(({ reason }) => reason?.findings[0].code ?? 'won');
      assert.deepEqual(outcomes.sort(), [...Array(3).fill('SNAPSHOT_EXISTS'), 'won']);
      await verifySnapshot(await locate('raced'), scratchDir());
      assert.deepEqual(files(), ['raced.db', 'raced.json']);
    });

    it('leaves nothing when the source fails, or sends less than a whole snapshot', async () => {
      const cause = new Error('the member died');
      const failing = async (into) => {
        into.write(snapshot.subarray(0, 50_000));
        throw cause;
      };
      await assert.rejects(store.publish('a', failing, manifestOf, {}), cause);
      await refusal(publish('a', {}, snapshot.subarray(0, 50_000)), 'SNAPSHOT_TRUNCATED', /new snapshot "a"/);
      await refusal(publish('a', {}, Buffer.from(snapshot).fill(7, 50_000, 50_009)), 'SNAPSHOT_CORRUPT');
      await refusal(publish('a', {}, Buffer.alloc(0)), 'SNAPSHOT_EMPTY');
      assert.deepEqual(files(), []);
    });

    it('says so, and leaves nothing, when there is no room to save or to unpack', async () => {
      const code = `
        const say = (error) => console.log(error.findings[0].code);
        const { gunzipSync } = await import('node:zlib');
        await store.publish('a', async (into) => void into.write(gunzipSync(bytes)), () => ({})).catch(say);
        await plainSnapshot(path, store.location).catch(say);`;
      const { stdout, stderr } = await inAnotherProcess(store, await fileOf(gzipSync(snapshot)), code, { limit: 64 })
        .done;
      assert.equal(stdout, 'STORE_FULL\nSCRATCH_FULL\n', stderr);
      assert.deepEqual(files(), []);
    });

    it('says so when the store is not a folder', async () => {
      store = storeIn(await fileOf('a file'), 'main');
      await refusal(publish('a'), 'STORE_UNUSABLE', /spec\.backup\.store\.path/);
      await refusal(store.list(), 'STORE_UNUSABLE');
    });

    it('never lists a save under way, and sweeps its partial file only once it has died', async () => {
      const code = `await store.publish('slow', (into) => new Promise(() => {
        into.write(bytes, () => console.log('written'));
        setInterval(() => {}, 1000);
      }));`;
      const { child, done } = inAnotherProcess(store, await fileOf(snapshot), code);
      try {
        await once(child.stdout, 'data');
        await publish('first');
        assert.deepEqual(await names(), ['first']);
        assert.equal(files().length, 3);
      } finally {
        child.kill('SIGKILL');
        await done;
      }
      await writeFile(join(store.location, 'etcdctl.db.part'), 'not ours');
      await publish('slow');
      assert.deepEqual(files(), ['etcdctl.db.part', 'first.db', 'first.json', 'slow.db', 'slow.json']);
    });

    it('finishes a save that crashed between its data and its manifest, but not one that lost the name', async () => {
      const manifest = await publish('crashed');
      const text = readFileSync(manifestPathOf('crashed'));
      async function leaveDraft(putData, content) {
        const draft = newDraft();
        const rest = [{ file: 'crashed.json', base64: content.toString('base64') }];
        const plan = { data: { file: 'crashed.db', size: manifest.size }, rest };
        await putData(pathOf('crashed'), join(store.location, draftFile(draft, 'db')));
        await writeFile(join(store.location, draftFile(draft, 'json')), JSON.stringify(plan));
      }
      await rm(manifestPathOf('crashed'));
      await leaveDraft(copyFile, Buffer.from(JSON.stringify({ ...manifest, operation: 'loser' })));
      assert.equal(await store.find('crashed'), undefined);

      await leaveDraft(link, text);
      assert.deepEqual(await store.find('crashed'), manifest);
    });
  });

  describe('listing', () => {
    it('is empty before the folder exists', async () => {
      assert.deepEqual(await store.list(), { snapshots: [], problems: [] });
    });

    it('goes by the time taken, and passes over foreign files, the record and other clusters', async () => {
      await publish('b', day(1));
      await publish('a', day(3));
      await publish('record', day(2));
      await publishBytes(storeIn(dirname(store.location), 'main-2'), 'theirs', snapshot);
      for (const file of ['x.db.part', 'y.db', 'notes.json']) await writeFile(join(store.location, file), '{}');
      mkdirSync(join(store.location, 'folder.json'));

      assert.equal(await store.readRecord(), undefined);
      await store.writeRecord('old');
      await store.writeRecord('new');
      assert.equal(await store.readRecord(), 'new');
      assert.deepEqual(await names(), ['a', 'record', 'b']);
      assert.deepEqual((await store.list()).problems, []);
    });

    it('reports each snapshot that cannot be used, lists the rest, and can delete them all', async () => {
      const all = ['whole', 'garbled', 'future', 'gone', 'cut'];
      for (const name of all) await publish(name, { addedLater: true });
      await writeFile(manifestPathOf('garbled'), '{"version": 1');
      await writeFile(manifestPathOf('future'), '{"version": 2}');
      await rm(pathOf('gone'));
      await truncate(pathOf('cut'), 100);

      const codes = (await store.list()).problems.map(({ code }) => code).sort();
      assert.deepEqual(codes, ['MANIFEST_DAMAGED', 'MANIFEST_TOO_NEW', 'SNAPSHOT_MISSING', 'SNAPSHOT_TRUNCATED']);
      assert.deepEqual(await names(), ['whole']);
      await refusal(store.find('garbled'), 'MANIFEST_DAMAGED');

      await writeFile(pathOf('foreign'), 'theirs');
      for (const name of [...all, 'whole', 'foreign']) await store.delete(name);
      assert.deepEqual(files(), ['foreign.db']);
    });
  });

  describe('finding a snapshot', () => {
    it('takes latest, a name with or without .db, or a path, and brings the manifest', async () => {
      await publish('old', day(1), older);
      const manifest = await publish('new one', day(2));
      const path = pathOf('new one');
      for (const wanted of ['latest', 'new one', 'new one.db', path]) {
        const found = await locate(wanted);
        assert.deepEqual([found.path, found.name, found.manifest], [path, 'new one', manifest]);
      }
      assert.deepEqual((await locateSnapshot(undefined, path)).manifest, manifest);

      await writeFile(`${path}.gz`, gzipSync(snapshot));
      const { facts } = await verifySnapshot(await locate(`${path}.gz`), scratchDir());
      assert.equal(facts.sha256, manifest.sha256);
    });

    it('refuses an empty name, a blank one, a URL of another kind, and latest with an empty store or none', async () => {
      for (const blank of ['', ' \t']) await refusal(locate(blank), 'SNAPSHOT_NAME_INVALID');
      await refusal(locate('ftp://127.0.0.1/key'), 'SNAPSHOT_URL_UNSUPPORTED', /Give s3:/);
      await refusal(locate('latest'), 'STORE_EMPTY');
      await refusal(locateSnapshot(undefined, 'latest'), 'STORE_NOT_SET');
      await refusal(locateSnapshot(undefined, 'nightly'), 'SNAPSHOT_MISSING');
    });

    it('suggests the nearest name, or else the newest', async () => {
      await publish('before-upgrade');
      await refusal(locate('before-upgarde'), 'SNAPSHOT_NOT_FOUND', /Did you mean "before-upgrade"/);
      await refusal(locate('x'.repeat(5000)), 'SNAPSHOT_NOT_FOUND', /newest there: "before-upgrade"/);
    });

    it('does not let latest fall back past a damaged snapshot, but is not stopped by an older one', async () => {
      await publish('whole', day(2));
      await publish('damaged', day(3));
      await writeFile(manifestPathOf('damaged'), '');
      const writtenOn = (number) => utimes(pathOf('damaged'), new Date(), new Date(day(number).createdAt));

      await writtenOn(3);
      await refusal(locate('latest'), 'MANIFEST_DAMAGED', /LATEST_UNCERTAIN.*name it: "whole"/);
      const byPath = await locate(pathOf('damaged'));
      assert.deepEqual([byPath.path, byPath.name, byPath.manifest], [pathOf('damaged'), 'damaged.db', undefined]);
      await writtenOn(1);
      assert.equal((await locate('latest')).name, 'whole');
    });

    it('refuses a whole snapshot that is not the one in the manifest', async () => {
      await publish('swapped');
      await rename(await fileOf(older), pathOf('swapped'));
      await refusal(verifySnapshot(await locate(pathOf('swapped')), scratchDir()), 'SNAPSHOT_MISMATCH');
    });
  });
});
