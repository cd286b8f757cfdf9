import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from '../run.js';
import { tools } from '../tools.js';

const SCRIPT = fileURLToPath(new URL('images.sh', import.meta.url));

/** A name that can never resolve, so a missing image is not looked for anywhere. */
export const REPOSITORY = 'images.invalid';
export const ETCD_TAG = '3.5.16-0';
export const COREDNS_TAG = 'v1.8.4';
export const PAUSE_IMAGE = `${REPOSITORY}/pause:3.10`;

/** Where hosts, and their containers, see each version's programs. */
export const PROGRAMS_ROOT = '/opt/kubernetes';
export const programsInHost = (version) => `${PROGRAMS_ROOT}/${version}`;

/** Builds the images beside the programs in `dir`, once for each recipe, and gives their folder as a host sees it. */
export async function ensureImages({ dir, version, hostRoot }) {
  const settings = [REPOSITORY, version, programsInHost(version), tools.etcd['3.5'].dir, ETCD_TAG, COREDNS_TAG];
  const recipe = [readFileSync(SCRIPT, 'utf8'), REPOSITORY, PROGRAMS_ROOT, ETCD_TAG, COREDNS_TAG].join();
  const name = `images-${createHash('sha256').update(recipe).digest('hex').slice(0, 8)}`;
  if (!existsSync(join(dir, name))) await run(SCRIPT, [join(dir, name), hostRoot, ...settings]);
  return `${programsInHost(version)}/${name}`;
}
