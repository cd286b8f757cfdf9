// A backup to S3 through the CLI, against `etcdctl snapshot save` followed by an upload with rclone.
import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { makeAgeKey } from '../lab/age.js';
import { run, startLoopbackLab } from '../lab/index.js';
import { startS3 } from '../lab/s3.js';
import { ensurePackage } from '../lab/tools.js';
import { fileWith } from '../support/cluster.js';
import { runnerPeakMemory } from './memory.js';
import { interleave, row } from './sampling.js';
import { timed } from './trial.js';

const MIB = 1024 ** 2;
const SMALL_MIB = 100;

async function byRefloat(lab, s3, form) {
  const file = fileWith(lab, (_, { spec }) => (spec.backup = { store: { s3: s3.spec }, ...form }));
  const { child, done } = lab.spawnRefloat('snapshot', 'save', '-f', file);
  const memory = runnerPeakMemory(child.pid);
  const { code, stderr } = await done;
  assert.equal(code, 0, stderr);
  return { memory };
}

/** `pack` is a pipeline that the file goes through. */
async function byStockTools(lab, s3, pack) {
  const file = join(lab.dir, 'stock.db');
  const env = {
    PATH: lab.env.PATH,
    HOME: lab.env.HOME,
    RCLONE_S3_PROVIDER: 'SeaweedFS',
    RCLONE_S3_ENDPOINT: s3.endpoint,
    RCLONE_S3_ACCESS_KEY_ID: s3.keys.accessKeyId,
    RCLONE_S3_SECRET_ACCESS_KEY: s3.keys.secretAccessKey,
  };
  await lab.etcdctl(['snapshot', 'save', file], { host: 0 });
  const script = pack ? `<"$0" ${pack} | rclone rcat "$1"` : 'rclone copyto "$0" "$1"';
  await run('bash', ['-o', 'pipefail', '-c', script, file, `:s3:${s3.bucket}/main/stock.db`], { env });
  await rm(file);
  return {};
}

/** Each has a server of its own, which gives its disk space back at once. */
async function trial({ name, save }, mib) {
  const s3 = await startS3();
  try {
    await run('sync', []);
    const { seconds, result } = await timed(() => save(s3));
    const { Contents } = await s3.client.listObjectsV2({ Bucket: s3.bucket, Prefix: 'main/' });
    // The lab's data is random, so nothing can make it smaller.
    assert.ok(
      Contents.some(({ Size }) => Size >= mib * MIB),
      `${name} stored no whole snapshot.`,
    );
    const memory = await result.memory;
    assert.notEqual(memory, 0, 'Found no runner process to measure.');
    return { seconds, ...(memory && { memory }) };
  } finally {
    await s3.down();
  }
}

export async function measure({ runs, size }) {
  await ensurePackage('rclone');
  const { identity, recipient } = await makeAgeKey();
  const lab = await startLoopbackLab({ hosts: 1, etcdEnv: { ETCD_QUOTA_BACKEND_BYTES: 8192 * MIB } });
  const contenders = [
    { name: 'plain', save: (s3) => byRefloat(lab, s3) },
    { name: 'stock', save: (s3) => byStockTools(lab, s3) },
    { name: 'sealed', save: (s3) => byRefloat(lab, s3, { compression: 'gzip', encryption: { identity } }) },
    { name: 'stockSealed', save: (s3) => byStockTools(lab, s3, `gzip -1 | age -r ${recipient}`) },
  ];
  try {
    await lab.fill(SMALL_MIB * MIB);
    const small = await interleave(contenders.slice(0, 1), runs, (contender) => trial(contender, SMALL_MIB));
    await lab.fill((size - SMALL_MIB) * MIB);
    const large = await interleave(contenders, runs, (contender) => trial(contender, size));
    const [packed, memory] = ['with gzip and age', `Worker memory, ${size} MiB to S3`];
    return [
      row('Backup to S3', 's', large.plain.seconds, '`etcdctl` and `rclone`', large.stock.seconds, 1.25),
      row(`Backup to S3, ${packed}`, 's', large.sealed.seconds, `the same ${packed}`, large.stockSealed.seconds, 1.25),
      row(memory, 'MB', large.plain.memory, `at ${SMALL_MIB} MiB`, small.plain.memory, 1.1),
      row(`${memory} ${packed}`, 'MB', large.sealed.memory, 'the limit', [500], 1),
    ];
  } finally {
    await lab.down();
  }
}
