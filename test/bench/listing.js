// `refloat snapshot list` over 10,000 snapshots against 1,000, in a folder and in S3. No host is needed.
import assert from 'node:assert/strict';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { refloat, scratchDir } from '../lab/index.js';
import { resource, withRole } from '../lab/lab.js';
import { startS3 } from '../lab/s3.js';
import { manifestOf } from '../support/snapshots.js';
import { interleave, row } from './sampling.js';
import { timed } from './trial.js';

const COUNTS = [1000, 10_000];
const BATCH = 50;
/** A listing reads no snapshot, and only compares its size. */
const DATA = 'data';

async function fill(put, count) {
  const facts = { members: [], revision: '1', keyCount: 1, bytes: DATA.length, sha256: '0'.repeat(64) };
  async function add(number) {
    const changes = { name: `snapshot-${number}`, createdAt: new Date(number * 3_600_000).toISOString() };
    await put(`${count}/main/${changes.name}.db`, DATA);
    await put(`${count}/main/${changes.name}.json`, JSON.stringify(manifestOf(facts, changes)));
  }
  for (let from = 0; from < count; from += BATCH) {
    await Promise.all(Array.from({ length: BATCH }, (_, index) => add(from + index)));
  }
}

async function timeListing(store, count) {
  const cwd = scratchDir();
  const documents = [
    resource('Host', { name: 'a', labels: { role: 'etcd' } }, { address: '127.0.0.1' }),
    resource('EtcdCluster', { name: 'main' }, { hostSelector: withRole('etcd'), backup: { store } }),
  ];
  await writeFile(join(cwd, 'refloat.yaml'), documents.map((document) => stringify(document)).join('---\n'));
  const { seconds, result } = await timed(() => refloat(['snapshot', 'list'], { cwd, env: { HOME: cwd } }));
  assert.equal(result.stdout.match(/^snapshot-/gm)?.length, count, result.stderr);
  return { seconds };
}

async function rowFor(where, runs, put, storeOf) {
  for (const count of COUNTS) await fill(put, count);
  const contenders = COUNTS.map((count) => ({ name: `${count}`, count }));
  const samples = await interleave(contenders, runs, ({ name, count }) => timeListing(storeOf(name), count));
  const [few, many] = COUNTS.map((count) => samples[count].seconds);
  return row(`Listing 10,000 snapshots in ${where}`, 's', many, '1,000', few, 12);
}

export async function measure({ runs }) {
  const folder = scratchDir();
  async function putFile(file, content) {
    await mkdir(dirname(join(folder, file)), { recursive: true });
    await writeFile(join(folder, file), content);
  }
  const inFolder = await rowFor('a folder', runs, putFile, (name) => ({ path: join(folder, name) }));
  const s3 = await startS3();
  try {
    return [inFolder, await rowFor('S3', runs, s3.put, (prefix) => ({ s3: { ...s3.spec, prefix } }))];
  } finally {
    await s3.down();
  }
}
