// What a systemd lab takes on the machine itself. There is one of each, so labs take turns.
import { createHash } from 'node:crypto';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run, succeeds } from '../run.js';
import { tools } from '../tools.js';
import { makeWorkspace } from '../workspace.js';

/** Names the machine's link to the lab, the switch's network namespace, and the hosts' cgroups. */
export const NAME = 'refloat-lab';

/** Outside the checkout, which a host's root may not be allowed to enter. */
export const STATE = `/var/lib/${NAME}`;

/** Root in a host is this unprivileged user outside it. */
export const ID_SHIFT = 100_000;

const script = (name) => fileURLToPath(new URL(name, import.meta.url));
const TEARDOWN = [script('teardown.sh'), STATE, NAME];

/** Waits for the machine-wide lock. It passes to the workspace's janitor, which holds it until all is removed. */
export async function takeMachine() {
  const lock = openSync(`/run/${NAME}.lock`, 'w');
  try {
    const flock = (...options) => run('flock', [...options, '3'], { stdio: ['ignore', 'pipe', 'pipe', lock] });
    if (!(await succeeds(flock('--nonblock')))) {
      console.error('lab: waiting for another systemd lab to end');
      await flock();
    }
    await run(TEARDOWN[0], TEARDOWN.slice(1));
    return makeWorkspace({ teardown: TEARDOWN, hold: [lock] });
  } finally {
    closeSync(lock);
  }
}

/** The archive of the hosts' root file system, built once for each recipe and set of extra packages. */
export async function ensureImage(packages) {
  const recipe = [...['image.sh', 'customize-image.sh'].map((name) => readFileSync(script(name), 'utf8')), ...packages];
  const archive = join(tools.dir, `rootfs-${createHash('sha256').update(recipe.join()).digest('hex').slice(0, 8)}.tar`);
  const building = [script('image.sh'), archive, `${ID_SHIFT}`, ...packages];
  await run('flock', ['--close', `${archive}.lock`, ...building], { stdio: ['ignore', 'ignore', 'inherit'] });
  return archive;
}

/** Gives the path of the hosts' root file system. */
export async function unpackImage({ mark }, packages = []) {
  const archive = await ensureImage(packages);
  const image = join(STATE, 'image');
  await run('install', ['-d', '-m', '710', '-g', `${ID_SHIFT}`, STATE]);
  await mkdir(image);
  const env = { ...process.env, ...mark };
  await run('tar', ['--extract', '--numeric-owner', '--file', archive, '--directory', image], { env });
  return image;
}
