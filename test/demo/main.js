// `make demo [KEEP=1]`: loses a real etcd cluster and gets it back.
import assert from 'node:assert/strict';
import { prepareForHands, untilInterrupted } from '../lab/by-hand.js';
import { spawnRefloat, startLoopbackLab } from '../lab/index.js';

const KEYS = 50;

let steps = 0;
function narrate(text) {
  const line = `${++steps}. ${text}`;
  console.log(`\n${process.stdout.hasColors?.() ? `\x1b[1m${line}\x1b[0m` : line}`);
}

/** Runs the CLI on this terminal, as the user would. */
function show(lab, ...args) {
  console.log(`$ refloat ${args.join(' ')}`);
  return spawnRefloat(args, { env: lab.env, cwd: lab.dir, stdio: ['ignore', 'inherit', 'inherit'] }).done;
}

async function mustSucceed(running) {
  const { code, signal } = await running;
  if (code !== 0) throw new Error(`refloat ended with ${code ?? signal}.`);
}

async function loseAndRestore(lab) {
  narrate('Write some data');
  for (let n = 1; n <= KEYS; n++) await lab.put(`/orders/${n}`, JSON.stringify({ order: n, total: n * 7 }));
  const written = await lab.dump();
  console.log(`${KEYS} keys, such as /orders/1 = ${written['/orders/1']}`);

  narrate('Take a snapshot');
  await mustSucceed(show(lab, 'snapshot', 'save'));

  narrate('Destroy the cluster');
  for (const host of lab.hosts) {
    await host.wipe();
    console.log(`${host.name}: etcd killed, ${host.dataDir} deleted`);
  }

  narrate('Restore it');
  await mustSucceed(show(lab, 'restore', '--snapshot', 'latest', '--yes'));

  narrate('Compare the data, with etcdctl');
  for (const host of lab.hosts) {
    assert.deepEqual(await lab.dump(host), written);
    console.log(`${host.name}: all ${KEYS} keys are back, with their values`);
  }
}

async function keepUp(lab) {
  narrate('Look around');
  const interrupted = untilInterrupted();
  console.log(`${prepareForHands(lab)}\n`);
  await Promise.race([interrupted, show(lab, 'ui').then(() => interrupted)]);
}

let lab;
try {
  narrate('Start three hosts on loopback addresses, each with a real sshd and a real etcd');
  lab = await startLoopbackLab();
  for (const { name, address, sshPort, clientUrl } of lab.hosts) {
    console.log(`${name}: ssh at ${address}:${sshPort}, etcd at ${clientUrl}`);
  }
  await loseAndRestore(lab);
  if (process.env.KEEP === '1') await keepUp(lab);
  else console.log('\nTo keep this cluster, and see the restore in the Temporal UI: make demo KEEP=1');
} catch (error) {
  console.error(`\nThe demo failed: ${error.message}`);
  process.exitCode = 1;
} finally {
  narrate('Clean up');
  await lab?.down();
  console.log('Nothing is left running.');
}
