import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from './run.js';

export const checkout = fileURLToPath(new URL('../..', import.meta.url));
const dir = join(checkout, '.tools');

const etcdSeries = (series, programs) => ({
  dir: join(dir, `etcd-${series}`),
  ...Object.fromEntries(programs.map((program) => [program, join(dir, `etcd-${series}`, program)])),
});

/** Where `scripts/tools.sh` puts things, for example `tools.temporal` and `tools.etcd['3.5'].etcdutl`. */
export const tools = {
  dir,
  bin: join(dir, 'bin'),
  temporal: join(dir, 'bin/temporal'),
  shellcheck: join(dir, 'bin/shellcheck'),
  sshd: join(dir, 'bin/sshd'),
  nssWrapper: join(dir, 'libnss_wrapper.so'),
  etcd: { 3.4: etcdSeries('3.4', ['etcd', 'etcdctl']), 3.5: etcdSeries('3.5', ['etcd', 'etcdctl', 'etcdutl']) },
};

/** The programs of one etcd series, as `[name, path]`. */
export function etcdPrograms(series) {
  if (!tools.etcd[series]) throw new Error(`The lab has etcd ${Object.keys(tools.etcd).join(' and ')}, not ${series}.`);
  return Object.entries(tools.etcd[series]).filter(([name]) => name !== 'dir');
}

/** Lets one test file run on a checkout where `make` has not. */
export async function ensureTools() {
  const needed = [tools.sshd, tools.temporal, ...Object.values(tools.etcd).map(({ etcd }) => etcd)];
  if (!needed.every(existsSync)) await run(join(checkout, 'scripts/tools.sh'), []);
}
