import { describeHosts, resource, withRole } from '../lab.js';
import { inParallel } from '../run.js';
import { numbered, startSystemdLab } from '../systemd/index.js';
import { until } from '../until.js';
import { addClusterMethods, PATIENCE } from './cluster.js';
import { configurationOf } from './configuration.js';
import { extendHost } from './host.js';
import { artifactsOf, install, mountsFor, removeEtcd, startBalancer } from './install.js';

const BALANCER = 'balancer';
const isAgent = ({ name }) => name.startsWith('agent-');
const isNode = ({ name }) => name !== BALANCER;

// A real install looks for its address on a default route, which hosts lack, and its kubelet is in a user namespace.
const forUpstream = ({ address }) => ({
  'node-ip': address,
  'kubelet-arg': ['feature-gates=KubeletInUserNamespace=true'],
  'kube-proxy-arg': ['conntrack-max-per-core=0'],
  snapshotter: 'native',
});

const describeAs = (distribution) => (lab, pathTo) => {
  const hosts = lab.hosts.filter(isNode);
  const spec = {
    distribution,
    controlPlane: { hostSelector: withRole('control-plane') },
    ...(hosts.some(isAgent) && { workers: [{ name: 'workers', hostSelector: withRole('worker') }] }),
    backup: { store: { path: pathTo(lab.store) } },
  };
  const roleOf = (host) => (isAgent(host) ? 'worker' : 'control-plane');
  return [...describeHosts({ ...lab, hosts }, pathTo, roleOf), resource('Cluster', { name: 'main' }, spec)];
};

async function formCluster(lab, { dataDir, sqlite }) {
  const [founder, ...joiners] = lab.hosts;
  const balancer = lab.loadBalancer?.address;
  const url = founder.supervisorUrl.replace(founder.address, balancer ?? founder.address);
  async function setUp(host, token) {
    await removeEtcd(host);
    const common = { ...(dataDir && { 'data-dir': dataDir }), ...(!lab.isStandIn && forUpstream(host)) };
    await install(host, configurationOf(host, common, { url, token, sqlite, balancer }));
    if (lab.hosts.includes(host)) await host.sh(`systemctl enable --quiet --now --no-block ${host.unit}`);
  }

  if (balancer) await startBalancer(lab.loadBalancer, lab.servers);
  await setUp(founder);
  const token = await until(() => lab.token(), { ...PATIENCE, interval: 100, what: 'the token' }).catch(
    async (cause) => {
      throw new Error(`${cause.message}\n${await lab.logs()}`, { cause });
    },
  );
  await inParallel([...joiners, ...lab.spareHosts], (host) => setUp(host, token));
  await lab.awaitHealthy();
}

/** A cluster of RKE2 or k3s on systemd hosts: the stand-in, unless a setting names a real one. See docs/stand-in.md. */
export async function startRancherLab(options) {
  const { distribution, roles = [], layout, dataDir, sqlite, loadBalancer, agents = 0, spareHosts = 0 } = options;
  const { servers: serverCount = roles.length || (sqlite ? 1 : 3) } = options;
  if (!['rke2', 'k3s'].includes(distribution)) throw new Error(`The distribution is rke2 or k3s, not ${distribution}.`);
  if (sqlite && (distribution !== 'k3s' || serverCount !== 1)) throw new Error('SQLite is for one k3s server.');
  if (roles[0] === 'control-plane') throw new Error('The first server founds the cluster, so it needs etcd.');

  const isStandIn = !artifactsOf(distribution);
  const serverNames = numbered('server', serverCount);
  const lab = await startSystemdLab({
    names: [...serverNames, ...numbered('agent', agents), ...(loadBalancer ? [BALANCER] : [])],
    members: serverNames,
    etcd: false,
    spareHosts,
    mounts: [...(await mountsFor(distribution)), ...(options.mounts ?? [])],
    packages: isStandIn ? undefined : ['iptables', 'kmod', 'mount'],
    describe: describeAs(distribution),
  });
  try {
    if (loadBalancer) lab.loadBalancer = lab.hosts.pop();
    const servers = lab.hosts.slice(0, serverCount);
    for (const host of [...lab.hosts, ...lab.spareHosts]) {
      const role = isAgent(host) ? 'agent' : (roles[servers.indexOf(host)] ?? 'all');
      extendHost(host, { distribution, role, layout, dataDir, sqlite, servers });
    }
    addClusterMethods(Object.assign(lab, { distribution, isStandIn, servers, agents: lab.hosts.filter(isAgent) }));
    await formCluster(lab, { dataDir, sqlite });
    return lab;
  } catch (error) {
    await lab.down();
    throw error;
  }
}
