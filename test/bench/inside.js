// `snapshot diff` at two sizes, the cost of a plan's summary, and what a client sees of a partial restore.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startLoopbackLab } from '../lab/index.js';
import { isAlive, readProc } from '../lab/processes.js';
import { assertExit, expectExit } from '../support/cluster.js';
import { factsOf, partOf } from '../support/inside.js';
import { withClient } from '../support/snapshots.js';
import { interleave, row } from './sampling.js';
import { timed } from './trial.js';

const MIB = 1024 ** 2;
const SMALL_MIB = 100;
/** Small values are the hard case, since memory follows the number of keys. */
const VALUE_BYTES = 900;
const KEYS_PER_FOLDER = 10_000;
const BATCH = 100;
const WRITERS = 8;

const folderOf = (number) => `/folder-${number}/`;
const keyOf = (index) => Buffer.from(`${folderOf(Math.floor(index / KEYS_PER_FOLDER))}key-${index}`);

async function putFolder(client, folder) {
  const starts = Array.from(
    { length: KEYS_PER_FOLDER / BATCH },
    (_, batch) => folder * KEYS_PER_FOLDER + batch * BATCH,
  );
  async function write() {
    for (let start; (start = starts.pop()) !== undefined;) {
      const value = randomBytes(VALUE_BYTES);
      await client.kv.txn({
        success: Array.from({ length: BATCH }, (_, index) => ({ request_put: { key: keyOf(start + index), value } })),
      });
    }
  }
  await Promise.all(Array.from({ length: WRITERS }, write));
}

/** Two snapshots of at least `mib`, between which one folder is deleted, one rewritten and one added. */
async function savePair(lab, state, mib) {
  const files = ['old', 'new'].map((age) => join(lab.dir, `${mib}-${age}.db`));
  await withClient(lab, async (client) => {
    while (Number((await client.maintenance.status()).dbSize) < mib * MIB) await putFolder(client, state.folders++);
    await lab.etcdctl(['snapshot', 'save', files[0]]);
    state.deleted = folderOf(state.folders - 1);
    await client.delete().prefix(state.deleted);
    await putFolder(client, 0);
    await putFolder(client, state.folders++);
    await lab.etcdctl(['snapshot', 'save', files[1]]);
  });
  return { name: `${mib}`, files };
}

async function timeDiff(lab, files) {
  let peakKiB = 0;
  const { seconds, result } = await timed(async () => {
    const { child, done } = lab.spawnRefloat('snapshot', 'diff', ...files, '-o', 'json');
    for (; isAlive(child.pid); await sleep(20)) {
      peakKiB = Math.max(peakKiB, Number(/^VmHWM:\s+(\d+)/m.exec(readProc(child.pid, 'status'))?.[1] ?? 0));
    }
    return done;
  });
  assert.deepEqual(Object.values(assertExit(result, 0).total), Array(3).fill(KEYS_PER_FOLDER));
  return { seconds, memory: (peakKiB * 1024) / 1e6 };
}

async function timePlan(lab, file, { flags, expected }) {
  const { seconds, result } = await timed(() =>
    expectExit(lab, 0, 'restore', '--snapshot', file, '--dry-run', ...flags),
  );
  assert.match(factsOf(result.plan).Differences, expected);
  return { seconds };
}

/** A write and a read every 10 ms, each with a second to be answered and no second try. */
function requestsDuringRestore(lab, file, prefix) {
  return withClient(lab, async (client) => {
    await client.delete().prefix(prefix);
    const answers = [];
    const key = Buffer.from('client');
    const timer = setInterval(() => {
      const options = { deadline: Date.now() + 1000 };
      const requests = [client.kv.put({ key, value: key }, options), client.kv.range({ key }, options)];
      answers.push(...requests.map((request) => request.then(Boolean, () => false)));
    }, 10);
    const { result } = await expectExit(lab, 0, ...partOf(file, `prefix=${prefix}`), '--yes').finally(() =>
      clearInterval(timer),
    );
    assert.equal(result.created.count, KEYS_PER_FOLDER);
    return { sent: answers.length, answered: (await Promise.all(answers)).filter(Boolean).length };
  });
}

export async function measure({ runs, size }) {
  const lab = await startLoopbackLab({ hosts: 1, etcdEnv: { ETCD_QUOTA_BACKEND_BYTES: 8192 * MIB } });
  try {
    const state = { folders: 0 };
    const small = await savePair(lab, state, SMALL_MIB);
    const [saved] = small.files;
    const plans = [
      { name: 'summed up', flags: ['--timeout', 'preview=10s'], expected: /^10000 would vanish/ },
      { name: 'bare', flags: ['--timeout', 'preview=1ms'], expected: /^not known/ },
    ];
    const planned = await interleave(plans, runs, (plan) => timePlan(lab, saved, plan));
    const { client } = await interleave([{ name: 'client' }], runs, () =>
      requestsDuringRestore(lab, saved, state.deleted),
    );
    const large = { ...(await savePair(lab, state, size + 1)), name: 'large' };
    await lab.hosts[0].killEtcd();
    console.error(`The larger snapshots hold ${(state.folders - 2) * KEYS_PER_FOLDER} keys.`);
    const diffs = await interleave([small, large], runs, ({ files }) => timeDiff(lab, files));
    const total = (counts) => [counts.reduce((sum, count) => sum + count)];
    return [
      row(
        `Diff of two ${size} MiB snapshots`,
        's',
        diffs.large.seconds,
        `at ${SMALL_MIB} MiB`,
        diffs[SMALL_MIB].seconds,
        12,
      ),
      row(`Memory of that diff`, 'MB', diffs.large.memory, 'the limit', [500], 1),
      row('Requests during partial restores', 'requests', total(client.sent), 'answered', total(client.answered), 1),
      row(
        `A restore's plan at ${SMALL_MIB} MiB`,
        's',
        planned['summed up'].seconds,
        'without its summary',
        planned.bare.seconds,
      ),
    ];
  } finally {
    await lab.down();
  }
}
