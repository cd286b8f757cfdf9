import { describeHosts, resource, withRole } from '../lab.js';
import { inParallel } from '../run.js';
import { numbered, startSystemdLab } from '../systemd/index.js';
import { ensureKubernetes, KUBERNETES_VERSION } from '../tools.js';
import { buildCluster } from './build.js';
import { clusterClient } from './client.js';
import { ensureImages, programsInHost } from './images.js';
import { disableContainerd, PACKAGES, prepareDisk, prepareNode, runScript } from './node.js';

const ROLES = { cp: 'control-plane', worker: 'worker', etcd: 'etcd', spare: 'spare' };

const roleOf = ({ name }) => ROLES[name.split('-')[0]];
const having = (role, hosts) => hosts.filter((host) => roleOf(host) === role);
const isNode = (host) => roleOf(host) !== 'etcd';

export function describe(lab, pathTo) {
  const has = (role) => having(role, lab.hosts).length > 0;
  const spec = {
    distribution: 'kubeadm',
    controlPlane: { hostSelector: withRole('control-plane') },
    ...(has('worker') && { workers: [{ name: 'workers', hostSelector: withRole('worker') }] }),
    ...(has('etcd') && { etcdRef: { name: 'main-etcd' } }),
    backup: { store: { path: pathTo(lab.store) } },
  };
  return [
    ...describeHosts(lab, pathTo, roleOf),
    ...(has('etcd') ? [resource('EtcdCluster', { name: 'main-etcd' }, { hostSelector: withRole('etcd') })] : []),
    resource('Cluster', { name: 'main' }, spec),
  ];
}

async function beforeBoot(host, all) {
  await disableContainerd(host);
  if (isNode(host)) await prepareDisk(host, all.filter(isNode));
}

export async function logsOf(hosts, lines) {
  const tail = (host) => runScript(host, 'logs.sh', [`${lines}`]).catch(({ message }) => `${message}\n`);
  return (await inParallel(hosts, async (host) => `=== ${host.name}\n${await tail(host)}`)).join('');
}

/** Systemd hosts with a cluster that kubeadm built, and that Refloat has never seen. See docs/lab.md. */
export async function startKubeadmLab(options = {}) {
  const { controlPlanes = 1, workers = 0, spareHosts = 0, externalEtcd = 0, version = KUBERNETES_VERSION } = options;
  const programs = await ensureKubernetes(version);
  const members = numbered('etcd', externalEtcd);
  const lab = await startSystemdLab({
    names: [...numbered('cp', controlPlanes), ...numbered('worker', workers), ...members],
    spareHosts,
    members,
    etcd: externalEtcd > 0 && '3.5',
    tls: externalEtcd > 0,
    packages: PACKAGES,
    mounts: [{ from: programs.dir, to: programsInHost(version) }, ...(options.mounts ?? [])],
    beforeBoot,
    describe,
  });
  Object.assign(lab, {
    programs,
    controlPlanes: having('control-plane', lab.hosts),
    workers: having('worker', lab.hosts),
    etcdHosts: having('etcd', lab.hosts),
    logs: ({ hosts = lab.hosts, lines = 12 } = {}) => logsOf(hosts, lines),
  });
  Object.assign(lab, clusterClient(lab));

  try {
    const images = await ensureImages({ dir: programs.dir, version, hostRoot: lab.hosts[0].root });
    const nodes = [...lab.hosts, ...lab.spareHosts].filter(isNode);
    await inParallel(nodes, (host) => prepareNode(host, { version, images, isWorker: roleOf(host) === 'worker' }));
    await buildCluster(lab, { ...options, version });
    await lab.awaitReady();
    return lab;
  } catch (cause) {
    const logs = await lab.logs();
    await lab.down();
    throw new Error(`${cause.message}\n${logs}`, { cause });
  }
}
