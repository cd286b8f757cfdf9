// An operator who has lost every host and the laptop too, and has only the store, its key and SSH access.
import assert from 'node:assert/strict';
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { generateIdentity } from 'age-encryption';
import { refloat, until } from '../lab/index.js';
import { inParallel } from '../lab/run.js';
import { expectExit } from './cluster.js';

/** Gives the lab's file these backup settings, and a key. */
export async function backUpTo(lab, backup) {
  const ageKey = join(lab.dir, 'age.key');
  await writeFile(ageKey, `${await generateIdentity()}\n`);
  const documents = lab.documents();
  Object.assign(documents.at(-1).spec.backup, { encryption: { identity: { file: ageKey } }, ...backup });
  lab.writeFile('refloat.yaml', documents);
  return ageKey;
}

/** Has a worker take one backup by the file's schedule, and gives its manifest. */
export async function awaitScheduledBackup(lab) {
  const worker = lab.spawnRefloat('worker');
  try {
    await expectExit(lab, 0, 'apply', '--yes');
    const newest = async () => (await expectExit(lab, 0, 'snapshot', 'list')).snapshots[0];
    return await until(newest, { timeout: 90_000, interval: 1000, what: 'a scheduled backup' });
  } finally {
    worker.child.kill('SIGTERM');
    await worker.done;
  }
}

export const destroy = (hosts) => inParallel(hosts, (host) => host.powerOff());

/** Another machine's folder, with an empty REFLOAT_HOME. It stands in for the lab in `expectExit`. */
export async function newLaptop(lab, { s3, ageKey, name = 'laptop' }) {
  const dir = join(lab.dir, name);
  await mkdir(dir);
  const own = { [lab.privateKey]: 'ssh.key', [lab.knownHosts]: 'known_hosts', ...(ageKey && { [ageKey]: 'age.key' }) };
  for (const [from, to] of Object.entries(own)) await copyFile(from, join(dir, to));
  const keys = s3 && { AWS_ACCESS_KEY_ID: s3.keys.accessKeyId, AWS_SECRET_ACCESS_KEY: s3.keys.secretAccessKey };
  const env = { ...lab.env, ...keys, HOME: dir, REFLOAT_HOME: join(dir, 'home') };
  const laptop = { dir, env, file: join(dir, 'refloat.yaml'), refloat: (...args) => refloat(args, { env, cwd: dir }) };

  const store = s3 ? [`s3://${s3.bucket}`, '--s3-endpoint', s3.endpoint] : [lab.store];
  const files = ['-i', 'ssh.key', '--known-hosts', 'known_hosts', ...(ageKey ? ['--age-identity', 'age.key'] : [])];
  const { code, stdout, stderr } = await laptop.refloat('init', '--from-store', ...store, ...files);
  assert.equal(code, 0, stderr);
  return { ...laptop, said: stdout + stderr };
}

/** The command that moves each of `from` to the host at the same place in `to`. */
export const rebuilding = (from, to) => [
  ...['restore', '--snapshot', 'latest'],
  ...from.flatMap(({ name }, index) => ['--map', `${name}=${to[index].address}`]),
];

/** What a spare host of the lab has, and a freshly installed one would not. */
export const makeBlank = (hosts) => inParallel(hosts, (host) => host.sh('rm -rf /etc/etcd'));
