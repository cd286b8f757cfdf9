import { spawnSync } from 'node:child_process';
import { environmentFile } from '../etcd-settings.js';
import { assembleLab, makeCredentials } from '../lab.js';
import { inParallel } from '../run.js';
import { ensureTools } from '../tools.js';
import { createHost } from './host.js';
import { takeMachine, unpackImage } from './machine.js';
import { createNetwork } from './network.js';

const TURN_TIMEOUT = 30 * 60_000;

export const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index + 1}`);

const isRoot = () => process.getuid() === 0;

/** Why this process cannot have a systemd lab, if it cannot. */
export function obstacle() {
  if (!isRoot()) return 'the systemd lab needs root';
  const canUnshare = (...namespaces) => spawnSync('unshare', [...namespaces, 'true']).status === 0;
  if (!canUnshare('--mount', '--net') || !canUnshare('--user')) {
    return 'the systemd lab needs namespaces, which root may not create here';
  }
}

/**
 * Call it first in a mocha hook or test that starts a systemd lab, with its `this`. It skips, and says why, where
 * there can be none. As root with CI=true it fails instead.
 */
export function needsSystemdLab(context) {
  const reason = obstacle();
  if (reason) {
    if (isRoot() && process.env.CI === 'true') throw new Error(`CI may not skip this: ${reason}.`);
    const runnable = context.runnable();
    (runnable.type === 'hook' ? runnable.parent : runnable).skipReason = reason; // for ../reporter.js
    console.warn(`SKIPPED: ${reason}`);
    context.skip();
  }
  // The time includes building the image and waiting for the lock.
  if (context.timeout() !== 0) context.timeout(Math.max(context.timeout(), TURN_TIMEOUT));
}

/** Debian hosts with systemd, each in a container with a user namespace. See docs/lab.md. */
export async function startSystemdLab(options = {}) {
  const { hosts: count = 3, spareHosts: spares = 0, etcd = '3.4', tls, auth, etcdEnv, mounts = [], packages } = options;
  const { names = numbered('etcd', count), members: memberNames = names, beforeBoot, describe } = options;
  const reason = obstacle();
  if (reason) throw new Error(`Cannot start: ${reason}.`);
  await ensureTools();
  const workspace = await takeMachine();
  try {
    const image = await unpackImage(workspace, packages);
    await createNetwork();
    const credentials = await makeCredentials(workspace.dir, { tls, auth });
    const all = await inParallel([...names, ...numbered('spare', spares)], (name, index) => {
      const role = memberNames.includes(name) ? { name, etcd } : { name };
      return createHost({ ...role, number: index + 1, image, mounts, workspace, credentials });
    });
    const [hosts, spareHosts] = [all.slice(0, names.length), all.slice(names.length)];
    const members = hosts.filter(({ name }) => memberNames.includes(name));
    if (etcd) await inParallel(members, (host) => host.writeEnvFile(environmentFile(host, members, etcdEnv)));
    if (beforeBoot) await inParallel(all, (host) => beforeBoot(host, all));
    await inParallel(all, (host) => host.powerOn());

    return Object.assign(await assembleLab({ workspace, credentials, hosts, spareHosts, members, etcd, describe }), {
      allowOnlyJump: (jump = spareHosts[0]) =>
        inParallel(all, (host) => host.limitMachineTo(host === jump ? [22] : [])),
      allowAll: () => inParallel(all, (host) => host.limitMachineTo(undefined)),
    });
  } catch (error) {
    await workspace.remove();
    throw error;
  }
}
