import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { run, until } from '../lab/index.js';
import { inParallel } from '../lab/run.js';
import { writeOutageDuring } from './writer.js';

export async function timed(action) {
  const began = performance.now();
  const result = await action();
  return { seconds: (performance.now() - began) / 1000, result };
}

/** So that no run pays for the files, or the unwritten pages, of the one before. */
async function tidyHosts(lab) {
  await inParallel(lab.hosts, ({ sh, dataDir }) => sh(`rm -rf ${dataDir}.refloat ${dataDir}.old /var/tmp/snapshot.db`));
  await run('sync', []);
}

async function checkSnapshot(lab, expected) {
  const files = readdirSync(lab.store, { recursive: true }).map((name) => join(lab.store, name));
  const [largest] = files.sort((a, b) => statSync(b).size - statSync(a).size);
  const { totalKey } = JSON.parse(await run(lab.etcdTools.etcdutl, ['snapshot', 'status', largest, '-w', 'json']));
  assert.ok(totalKey >= expected.keys, `The snapshot has ${totalKey} of ${expected.keys} keys.`);
}

async function checkRestored(lab, expected) {
  await lab.awaitHealthy();
  assert.equal(await lab.etcdctl(['get', 'after-snapshot']), '', 'A write made after the snapshot is still there.');
  assert.deepEqual(await lab.digest({ prefix: 'fill/' }), expected);
  async function membersAgree() {
    const answer = await lab.etcdctl(['endpoint', 'hashkv', '--cluster', '--command-timeout=60s', '-w', 'json']);
    const hashes = JSON.parse(answer).map(({ HashKV }) => HashKV.hash);
    return hashes.length === lab.hosts.length && new Set(hashes).size === 1;
  }
  await until(membersAgree, { timeout: 120_000, what: 'all members to hold the same data' });
}

/** One checked save and, with `restore`, one checked restore of the serving cluster. Gives seconds and MB. */
export async function trial(lab, contender, { expected, restore }) {
  await rm(lab.store, { recursive: true, force: true });
  await tidyHosts(lab);
  const saved = await timed(contender.save);
  await checkSnapshot(lab, expected);
  if (!restore) return { save: saved.seconds };

  await lab.put('after-snapshot', 'must go');
  await tidyHosts(lab);
  let restored;
  const outage = await writeOutageDuring(lab, async () => (restored = await timed(contender.restore)));
  await checkRestored(lab, expected);
  const figures = { save: saved.seconds, restore: restored.seconds, outage };
  if (!restored.result.memory) return figures;
  return { ...figures, memory: Math.max(await saved.result.memory, await restored.result.memory) };
}
