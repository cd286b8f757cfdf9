// A kubeadm lab as a management cluster with a real kubelet, for hosted control planes and plugins' Jobs.
import { readFileSync, writeFileSync } from 'node:fs';
import { copyFile, mkdir, realpath } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { asYaml, installChart, SYSTEM_NAMESPACE } from '../management.js';
import { run } from '../run.js';
import { ensureKubernetes, ensurePackage, KUBERNETES_VERSION, tools } from '../tools.js';
import { mountsOf } from './blank.js';
import { COREDNS_TAG, ensureImages, ETCD_TAG, PROGRAMS_ROOT, REPOSITORY } from './images.js';
import { startKubeadmLab } from './index.js';

export const TOOLBOX_IMAGE = `${REPOSITORY}/toolbox:1`;
export const HOSTED_IMAGES = {
  repository: REPOSITORY,
  etcd: `${REPOSITORY}/etcd:${ETCD_TAG}`,
  coreDns: `${REPOSITORY}/coredns:${COREDNS_TAG}`,
};

/** A folder with helm alone, which any user of a host may read. */
async function helmMount() {
  const from = join(tools.dir, 'helm-for-pods');
  await mkdir(from, { recursive: true, mode: 0o755 });
  if (!existsSync(join(from, 'helm')))
    await copyFile(await realpath((await ensurePackage('helm')).helm), join(from, 'helm'));
  return { from, to: `${PROGRAMS_ROOT}/helm` };
}

/** Its `versions` are those that may be hosted. Its `spareHosts` can become workers. */
export async function startHostingLab({ spareHosts = 0, versions = [KUBERNETES_VERSION] } = {}) {
  const mounts = [...(await mountsOf(versions.slice(1))), await helmMount()];
  return startKubeadmLab({ spareHosts, mounts });
}

/** Readies a lab from `startHostingLab`, and gives what `startRig` takes. */
export async function managementOn(lab, versions = [KUBERNETES_VERSION]) {
  const [host] = lab.controlPlanes;
  for (const version of versions) {
    const folder = await ensureImages({ dir: (await ensureKubernetes(version)).dir, version, hostRoot: host.root });
    const names =
      version === versions[0] ? ['toolbox'] : ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
    for (const name of names) await host.sh(`ctr --namespace k8s.io images import ${folder}/${name}.tar`);
  }
  await lab.kubectl(['taint', 'nodes', '--all', 'node-role.kubernetes.io/control-plane-']);

  const admin = parse(readFileSync(join(host.root, 'etc/kubernetes/admin.conf'), 'utf8'));
  function kubeconfigFor(name, user, namespace) {
    const contexts = [{ name: 'lab', context: { cluster: admin.clusters[0].name, user: name, namespace } }];
    const file = join(lab.dir, `${name}.kubeconfig`);
    writeFileSync(file, stringify({ ...admin, users: [{ name, user }], contexts, 'current-context': 'lab' }), {
      mode: 0o600,
    });
    return file;
  }
  const kubeconfig = kubeconfigFor('admin', admin.users[0].user);
  const { helm } = await ensurePackage('helm');
  let volumes = 0;
  const management = {
    dir: lab.dir,
    kubeconfig,
    api: lab.api,
    kubectl: lab.kubectl,
    down: async () => undefined,
    helm: (args) => run(helm, args, { env: { HOME: lab.dir, KUBECONFIG: kubeconfig } }),
    apply: (objects) => lab.kubectl(['apply', '-f', '-'], { input: asYaml(objects) }),
    /** The controller runs beside the lab, since its image cannot be built here. */
    async install(values) {
      const installed = await installChart(management, values, (user) =>
        kubeconfigFor('controller', user, SYSTEM_NAMESPACE),
      );
      await lab.kubectl(['--namespace', SYSTEM_NAMESPACE, 'scale', 'deployment', 'refloat', '--replicas=0']);
      await lab.kubectl(['--namespace', SYSTEM_NAMESPACE, 'delete', 'pvc', '--all', '--wait=false']);
      return installed;
    },
    /** The lab has no provisioner, so each etcd member needs one of these. Gives their folders on the host. */
    async addVolumes(count) {
      const names = Array.from({ length: count }, () => `volume-${++volumes}`);
      const paths = names.map((name) => `/var/lib/kubelet/lab-volumes/${name}`);
      await host.sh(`mkdir -p -m 777 ${paths.join(' ')}`);
      for (const [index, name] of names.entries()) {
        const spec = { capacity: { storage: '8Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: paths[index] } };
        await lab.api('/api/v1/persistentvolumes', { method: 'POST', body: { metadata: { name }, spec } });
      }
      return paths;
    },
  };
  return management;
}
