import { existsSync, realpathSync } from 'node:fs';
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

const PACKAGED = {
  seaweedfs: ['weed'],
  age: ['age', 'age-keygen'],
  rclone: ['rclone'],
  helm: ['helm'],
  prometheus: ['prometheus', 'promtool'],
  ipmi: ['ipmitool', 'ipmi_sim'],
};

/** Fetches a package unless it is there, and gives its programs' paths, as in `{prometheus, promtool}`. */
export async function ensurePackage(name) {
  const paths = PACKAGED[name].map((program) => [program, join(tools.bin, program)]);
  if (!paths.every(([, path]) => existsSync(path))) await run(join(checkout, 'scripts/tools.sh'), [name]);
  return Object.fromEntries(paths);
}

/** Like `ensurePackage` for several, in a `before` hook. But where one cannot be had it skips a suite, and says why. */
export async function needsPackages(context, ...names) {
  const programs = {};
  for (const name of names) {
    const found = await ensurePackage(name).catch((error) => {
      if (process.env.CI === 'true') throw error;
      const suite = context.runnable().parent;
      suite.skipReason = error.stderr?.trim().split('\n').at(-1);
      console.warn(`SKIPPED: ${suite.skipReason}`);
      context.skip();
    });
    Object.assign(programs, found);
  }
  return programs;
}

export const KUBERNETES_VERSION = '1.33.4';
export const NEXT_KUBERNETES_VERSION = '1.34.3';

/** Fetches one version's programs unless they are there, and gives their paths. `dir` can be mounted into a host. */
export async function ensureKubernetes(version = KUBERNETES_VERSION) {
  const name = `kubernetes-${version}`;
  if (!existsSync(join(dir, name, 'kubeadm'))) await run(join(checkout, 'scripts/tools.sh'), [name]);
  const folder = realpathSync(join(dir, name));
  return {
    dir: folder,
    kubeadm: join(folder, 'kubeadm'),
    kubelet: join(folder, 'kubelet'),
    kubectl: join(folder, 'kubectl'),
    apiserver: join(folder, 'kube-apiserver'),
    controllerManager: join(folder, 'kube-controller-manager'),
    scheduler: join(folder, 'kube-scheduler'),
    proxy: join(folder, 'kube-proxy'),
    coredns: join(folder, 'coredns'),
  };
}

export const ETCD_SERIES = Object.keys(tools.etcd);
