// Each strikes a running command, and has undone its own harm by the time that it returns.
import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { killProcesses } from '../lab/index.js';
import { asColleague } from '../support/cluster.js';
import { runnerPid, temporalPid } from '../support/processes.js';
import { HOLD_FILE } from './checker.js';
import { RESTORE } from './operations.js';

/** Longer than the heartbeat's deadline and a workflow task's. */
const OUTAGE_MS = 7000;

const kill = (pid) => pid && killProcesses([{ pid }]);
const outage = ({ command }) => Promise.race([sleep(OUTAGE_MS), command.done]);

function signal(pid, name) {
  try {
    if (pid) process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

async function whileFrozen({ lab }, action) {
  const pid = runnerPid(lab);
  signal(pid, 'SIGSTOP');
  try {
    await action();
  } finally {
    signal(pid, 'SIGCONT');
  }
}

async function cutOff(scene, port) {
  await scene.victim.isolate(port);
  await outage(scene);
  await scene.victim.rejoin();
}

async function restoreAsRival(scene, ...flags) {
  scene.rival = await asColleague(scene.lab, 'rival-home').refloat(...RESTORE, ...flags);
}

/** After these, the operation must still end as `done`. */
export const HARMLESS = {
  'kill the worker': ({ lab }) => kill(runnerPid(lab)),
  'kill the CLI': ({ command }) => command.child.kill('SIGKILL'),
  'kill Temporal': ({ lab }) => kill(temporalPid(lab)),
  'freeze the worker': (scene) => whileFrozen(scene, () => sleep(OUTAGE_MS)),
};

export const FAULTS = {
  ...HARMLESS,
  'cut SSH': ({ lab }) => Promise.all(lab.hosts.map((host) => host.cutSsh())),
  'delay SSH': (scene) => cutOff(scene, 22),
  'partition a member': (scene) => cutOff(scene, 2380),
  async 'reboot a host'(scene) {
    const isHeld = () => existsSync(join(scene.victim.root, HOLD_FILE));
    await scene.victim.powerOff();
    const wasHeld = isHeld();
    await scene.victim.powerOn();
    if (!wasHeld) return;
    await scene.victim.startEtcd();
    scene.startedWhileHeld = (await scene.victim.isEtcdRunning()) && isHeld();
  },
  async 'fill a disk'(scene) {
    const ballast = `${scene.victim.stateDir}/ballast`;
    await scene.victim.sh(`cat /dev/zero >${ballast} 2>/dev/null || true`);
    await outage(scene);
    await scene.victim.sh(`rm ${ballast}`);
  },
  async 'stop the store'(scene) {
    const { store, s3 } = scene.lab;
    if (s3) return s3.whileStopped(() => outage(scene));
    renameSync(store, `${store}.away`);
    writeFileSync(store, 'not a folder');
    await outage(scene);
    rmSync(store);
    renameSync(`${store}.away`, store);
  },
  cancel: ({ lab }) => lab.refloat('ops', 'cancel', '--detach'),
  'start a rival': (scene) => restoreAsRival(scene),
  'take over': (scene) => whileFrozen(scene, () => restoreAsRival(scene, '--take-over')),
};

/** A rival restores, for which there must be a cluster and a snapshot. */
export const FAULTS_OF_A_CREATION = Object.keys(FAULTS).filter(
  (name) => !['start a rival', 'take over'].includes(name),
);
