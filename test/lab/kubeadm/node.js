// Turns a systemd host into one that kubeadm can run on.
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { join as commandText } from 'shlex';
import { PAUSE_IMAGE, PROGRAMS_ROOT, programsInHost } from './images.js';

export const PACKAGES = ['busybox-static', 'containerd', 'containernetworking-plugins', 'nftables', 'runc'];
export const POD_RANGE = '10.244.0.0/16';
export const POD_RESOLV_CONF = '/etc/resolv.pods';

/** Kubernetes wants a default route and CoreDNS an upstream. Nothing has this address, so no packet leaves the lab. */
const NOWHERE = '10.77.0.254';

const DEBIANS_ETCD = [
  '/usr/bin/etcd',
  '/usr/bin/etcdctl',
  '/usr/lib/systemd/system/etcd.service',
  '/etc/systemd/system/etcd2.service',
  '/etc/init.d/etcd',
  '/etc/default/etcd',
  '/etc/etcd',
  '/var/lib/etcd',
];
const EVERY_NODES_IMAGES = ['pause', 'kube-proxy', 'coredns'];
const CONTROL_PLANE_IMAGES = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

const remove = (host, path) => rm(join(host.root, path), { recursive: true, force: true });
const podSubnet = ({ address }) => `10.244.${address.split('.')[3]}.0/24`;

/** Runs one of this folder's scripts in a host. */
export async function runScript(host, name, args) {
  return host.sh(`sh -s -- ${commandText(args)}`, { input: await readFile(new URL(name, import.meta.url)) });
}

export const disableContainerd = (host) =>
  remove(host, '/etc/systemd/system/multi-user.target.wants/containerd.service');

/** Before the first boot. Each node has a bridge for its pods, and a route to every other node's. */
export async function prepareDisk(host, nodes) {
  const { disk } = host;
  for (const path of DEBIANS_ETCD) await remove(host, path);
  // Containers' overlays cannot be kept on the overlay that is the host's disk.
  for (const path of ['/var/lib/containerd', '/var/lib/kubelet']) await disk.mountPlainFolder(path);

  const others = nodes.filter((node) => node !== host);
  const routes = [`default via ${NOWHERE}`, ...others.map((node) => `${podSubnet(node)} via ${node.address}`)];
  await disk.write('/etc/lab-routes', routes.map((route) => `route replace ${route}\n`).join(''));
  await disk.write(POD_RESOLV_CONF, `nameserver ${NOWHERE}\n`);

  const ipam = { type: 'host-local', subnet: podSubnet(host) };
  const bridge = { type: 'bridge', bridge: 'cni0', isDefaultGateway: true, hairpinMode: true, ipam };
  for (const path of ['/etc/cni', '/etc/cni/net.d']) await disk.mkdir(path);
  await disk.write(
    '/etc/cni/net.d/10-lab.conflist',
    JSON.stringify({ cniVersion: '0.4.0', name: 'lab', plugins: [bridge] }),
  );
}

/** What every container starts from: containerd's defaults, and the programs that the images link to. */
async function writeBaseSpec(host) {
  const spec = JSON.parse(await host.sh('ctr oci spec'));
  delete spec.process.rlimits; // 1024 open files, which containerd drops only from a spec of its own
  spec.mounts.push({ type: 'bind', source: PROGRAMS_ROOT, destination: PROGRAMS_ROOT, options: ['rbind', 'ro'] });
  await host.disk.write('/etc/containerd/base-spec.json', JSON.stringify(spec));
}

/** After the first boot. A worker gets no control-plane image. */
export async function prepareNode(host, { version, images, isWorker }) {
  await writeBaseSpec(host);
  const archives = [...EVERY_NODES_IMAGES, ...(isWorker ? [] : CONTROL_PLANE_IMAGES)].map(
    (name) => `${images}/${name}.tar`,
  );
  await runScript(host, 'prepare-host.sh', [programsInHost(version), PAUSE_IMAGE, ...archives]);
}
