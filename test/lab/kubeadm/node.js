// Turns a systemd host into one that kubeadm can run on.
import { readFile, rm, symlink } from 'node:fs/promises';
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

// A real host gets all this from its boot. The lab masks systemd's own unit for kernel settings.
const BOOT_UNIT = `[Unit]
Description=Routes, kernel settings and shared mounts for a Kubernetes node in the lab
Before=containerd.service kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=mount --make-rshared /
ExecStart=sh -c 'cat /etc/sysctl.d/90-*.conf | sysctl --quiet --load -'
ExecStart=ip -batch /etc/lab-routes
`;

// A user namespace may not lower a process's OOM score, load AppArmor profiles or limit huge pages.
const RUNTIME_CONFIG = `version = 2

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${PAUSE_IMAGE}"
  disable_apparmor = true
  disable_hugetlb_controller = true
  restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  base_runtime_spec = "/etc/containerd/base-spec.json"
`;

/** Before the first boot: what a container lacks of a machine that Kubernetes could run on. */
export async function prepareMachine(host, routes = []) {
  const { disk } = host;
  for (const path of DEBIANS_ETCD) await remove(host, path);
  // Containers' overlays cannot be kept on the overlay that is the host's disk.
  for (const path of ['/var/lib/containerd', '/var/lib/kubelet']) await disk.mountPlainFolder(path);
  await disk.write(
    '/etc/lab-routes',
    [`default via ${NOWHERE}`, ...routes].map((route) => `route replace ${route}\n`).join(''),
  );
  await disk.write(POD_RESOLV_CONF, `nameserver ${NOWHERE}\n`);

  await disk.write('/etc/systemd/system/lab-node.service', BOOT_UNIT);
  await symlink('../lab-node.service', join(host.root, '/etc/systemd/system/multi-user.target.wants/lab-node.service'));
  // The kubelet gives up if containerd does not answer.
  await disk.mkdir('/etc/systemd/system/containerd.service.d');
  await disk.write('/etc/systemd/system/containerd.service.d/lab.conf', '[Unit]\nBefore=kubelet.service\n');
}

/** Each node has a bridge for its pods, and a route to every other node's. */
export async function prepareDisk(host, nodes) {
  const { disk } = host;
  const others = nodes.filter((node) => node !== host);
  await prepareMachine(
    host,
    others.map((node) => `${podSubnet(node)} via ${node.address}`),
  );

  const ipam = { type: 'host-local', subnet: podSubnet(host) };
  const bridge = { type: 'bridge', bridge: 'cni0', isDefaultGateway: true, hairpinMode: true, ipam };
  for (const path of ['/etc/cni', '/etc/cni/net.d']) await disk.mkdir(path);
  await disk.write(
    '/etc/cni/net.d/10-lab.conflist',
    JSON.stringify({ cniVersion: '0.4.0', name: 'lab', plugins: [bridge] }),
  );
}

/** containerd's settings. Every container starts from its defaults, and the programs that the images link to. */
export async function runtimeFiles(host) {
  const spec = JSON.parse(await host.sh('ctr oci spec'));
  delete spec.process.rlimits; // 1024 open files, which containerd drops only from a spec of its own
  spec.mounts.push({ type: 'bind', source: PROGRAMS_ROOT, destination: PROGRAMS_ROOT, options: ['rbind', 'ro'] });
  return [
    { path: '/etc/containerd/base-spec.json', content: JSON.stringify(spec) },
    { path: '/etc/containerd/config.toml', content: RUNTIME_CONFIG },
  ];
}

/** After the first boot. A worker gets no control-plane image. */
export async function prepareNode(host, { version, images, isWorker }) {
  for (const { path, content } of await runtimeFiles(host)) await host.disk.write(path, content);
  const archives = [...EVERY_NODES_IMAGES, ...(isWorker ? [] : CONTROL_PLANE_IMAGES)].map(
    (name) => `${images}/${name}.tar`,
  );
  await runScript(host, 'prepare-host.sh', [programsInHost(version), ...archives]);
}
