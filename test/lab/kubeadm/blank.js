// Hosts with no Kubernetes, and what a Cluster's spec needs for Refloat to build on them, or to upgrade what is there.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { ARCH } from '../artifacts.js';
import { forward } from '../rancher/stand-in/forward.js';
import { inParallel } from '../run.js';
import { numbered, startSystemdLab } from '../systemd/index.js';
import { MACHINE_ADDRESS } from '../systemd/network.js';
import { ensureKubernetes, KUBERNETES_VERSION } from '../tools.js';
import { IGNORED_CHECKS, KUBE_PROXY, KUBELET } from './build.js';
import { API_PORT, clusterClient } from './client.js';
import { COREDNS_TAG, ensureImages, ETCD_TAG, programsInHost, REPOSITORY } from './images.js';
import { describe, logsOf } from './index.js';
import { disableContainerd, PACKAGES, prepareMachine, runtimeFiles } from './node.js';

export const CNI_MANIFEST = fileURLToPath(new URL('cni.yaml', import.meta.url));
const BALANCER_PORT = 16443;

export async function sha256Of(file) {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

/** For `startSystemdLab`: the images link to these programs. */
export async function mountsOf(versions) {
  const mounts = [];
  for (const version of versions)
    mounts.push({ from: (await ensureKubernetes(version)).dir, to: programsInHost(version) });
  return mounts;
}

/** Lays the lab's programs and images out as a mirror has them, and gives the fields of a spec that use them. */
export async function suppliesOf(lab, versions) {
  const [artifacts, archives] = ['artifacts', 'images'].map((name) => join(lab.dir, name));
  await mkdir(archives);
  for (const version of versions) {
    const programs = await ensureKubernetes(version);
    const folder = join(artifacts, `v${version}/bin/linux/${ARCH}`);
    await mkdir(folder, { recursive: true });
    await inParallel(['kubeadm', 'kubelet', 'kubectl'], async (name) => {
      const sum = `${programs[name]}.sha256`;
      if (!existsSync(sum)) await writeFile(sum, await sha256Of(programs[name]));
      for (const file of [programs[name], sum]) await symlink(file, join(folder, basename(file)));
    });
    const images = await ensureImages({ dir: programs.dir, version, hostRoot: lab.hosts[0].root });
    await symlink(join(programs.dir, basename(images)), join(archives, `v${version}`));
  }
  return {
    artifacts: { path: artifacts },
    images: { repository: REPOSITORY, archives },
    kubeadm: { ignorePreflightErrors: IGNORED_CHECKS },
  };
}

function patchesOf(isStacked) {
  const etcd = isStacked ? { local: { imageTag: ETCD_TAG } } : undefined;
  return [KUBELET, KUBE_PROXY, { kind: 'ClusterConfiguration', dns: { imageTag: COREDNS_TAG }, etcd }].map((patch) =>
    stringify(patch),
  );
}

/**
 * Hosts that have containerd's package, stopped, and nothing else of Kubernetes. The lab's file has a Cluster that
 * builds on them, behind a load balancer on the machine's side of the lab. See docs/lab.md.
 */
export async function startBlankNodesLab({
  controlPlanes = 1,
  workers = 0,
  externalEtcd = 0,
  versions = [KUBERNETES_VERSION],
} = {}) {
  const names = [...numbered('cp', controlPlanes), ...numbered('worker', workers), ...numbered('etcd', externalEtcd)];
  const beforeBoot = (host) => disableContainerd(host).then(() => prepareMachine(host));
  const mounts = await mountsOf(versions);
  const lab = await startSystemdLab({
    names,
    members: [],
    etcd: false,
    packages: PACKAGES,
    mounts,
    beforeBoot,
    describe,
  });
  const named = (prefix) => lab.hosts.filter(({ name }) => name.startsWith(prefix));
  const balancer = forward(MACHINE_ADDRESS, BALANCER_PORT, () =>
    named('cp').map(({ address }) => `${address}:${API_PORT}`),
  );
  const { down } = lab;
  Object.assign(lab, {
    programs: await ensureKubernetes(versions[0]),
    controlPlanes: named('cp'),
    workers: named('worker'),
    etcdHosts: named('etcd'),
    logs: ({ hosts = lab.hosts, lines = 12 } = {}) => logsOf(hosts, lines),
    down: () => down().finally(() => balancer.close()),
  });
  try {
    const documents = lab.documents();
    const { spec } = documents.at(-1);
    const files = await runtimeFiles(lab.hosts[0]);
    Object.assign(spec, await suppliesOf(lab, versions), {
      version: versions[0],
      network: { cni: { manifests: [{ file: CNI_MANIFEST }] } },
    });
    spec.kubeadm.patches = patchesOf(externalEtcd === 0);
    spec.controlPlane.endpoint = `${MACHINE_ADDRESS}:${BALANCER_PORT}`;
    for (const group of [spec.controlPlane, ...(spec.workers ?? [])]) group.files = files;
    lab.writeFile('refloat.yaml', documents);
    return Object.assign(lab, clusterClient(lab), { documents: () => structuredClone(documents) });
  } catch (error) {
    await lab.down();
    throw error;
  }
}
