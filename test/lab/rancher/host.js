// What a host of RKE2 or k3s has beyond a systemd host. All of it goes by upstream's files, units and commands.
import { X509Certificate } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { succeeds } from '../run.js';
import { placesOf } from './install.js';
import { redate } from './stand-in/x509.js';

const filesBelow = (dir, recursive) =>
  existsSync(dir) ? readdirSync(dir, { recursive }).map((name) => join(dir, name)) : [];

/** Signs a host's leaves again with another end, by the authorities on `server`, and updates its admin kubeconfig. */
function redateLeaves(host, server, notAfter) {
  const certificates = (paths) =>
    paths
      .filter((path) => path.endsWith('.crt'))
      .map((path) => ({ path, x509: new X509Certificate(readFileSync(path)) }));
  const inTls = ({ root, rancherDir }) => certificates(filesBelow(join(root, rancherDir, 'server/tls'), true));
  const authorities = inTls(server).filter(({ path }) => path.endsWith('-ca.crt'));
  const all = [...inTls(host), ...certificates(filesBelow(join(host.root, host.rancherDir, 'agent'), false))];
  const kubeconfig = join(host.root, host.kubeconfig);
  for (const { path, x509 } of all.filter((each) => !each.x509.ca)) {
    const authority = authorities.find((each) => x509.verify(each.x509.publicKey));
    if (!authority) continue;
    const before = readFileSync(path, 'utf8');
    const after = redate(before, readFileSync(authority.path.replace(/crt$/, 'key')), notAfter) + authority.x509;
    writeFileSync(path, after);
    if (existsSync(kubeconfig))
      writeFileSync(kubeconfig, readFileSync(kubeconfig, 'utf8').replace(btoa(before), btoa(after)));
  }
}

/** `role` is `agent`, or a server's: `all`, `etcd` or `control-plane`. */
export function extendHost(host, { distribution, role, layout, dataDir, sqlite, servers }) {
  const isK3s = distribution === 'k3s';
  const command = role === 'agent' ? 'agent' : 'server';
  const unit = isK3s && command === 'server' ? 'k3s' : `${distribution}-${command}`;
  const { bin, units } = placesOf(distribution, layout);
  const rancherDir = dataDir ?? `/var/lib/rancher/${distribution}`;
  const etcdTls = (file) => `${rancherDir}/server/tls/etcd/${file}`;
  const check = async (script) => host.isOn() && succeeds(host.sh(script));

  for (const ofDebianEtcd of ['startEtcd', 'killEtcd', 'issueCertificate', 'writeEnvFile']) delete host[ofDebianEtcd];
  return Object.assign(host, {
    distribution,
    role,
    command,
    unit,
    rancherDir,
    hasEtcd: !sqlite && ['all', 'etcd'].includes(role),
    hasApi: ['all', 'control-plane'].includes(role),
    program: `${bin}/${distribution}`,
    killall: `${bin}/${distribution}-killall.sh`,
    unitFile: `${units}/${unit}.service`,
    envFile: isK3s ? `${units}/${unit}.service.env` : `/etc/default/${unit}`,
    configFile: `/etc/rancher/${distribution}/config.yaml`,
    kubeconfig: `/etc/rancher/${distribution}/${distribution}.yaml`,
    dataDir: `${rancherDir}/server/db/etcd`,
    clientUrl: `https://${host.address}:2379`,
    peerUrl: `https://${host.address}:2380`,
    supervisorUrl: `https://${host.address}:${isK3s ? 6443 : 9345}`,
    tls: { ca: etcdTls('server-ca.crt'), cert: etcdTls('client.crt'), key: etcdTls('client.key') },

    start: () => host.sh(`systemctl start --no-block ${unit}`),
    isActive: () => check(`systemctl is-active ${unit}`),
    isEtcdRunning: () => check('ss -Hltn sport = :2380 | grep -q .'),
    killAll: () => host.sh(`${distribution.toUpperCase()}_DATA_DIR=${quote(rancherDir)} ${host.killall}`),
    async wipe() {
      await host.killAll();
      await host.sh(`rm -rf ${quote(host.dataDir)}`);
    },
    podPid: async () => Number(await host.sh('pgrep --newest --exact pause || true')) || undefined,
    async expireCertificates({ inSeconds = -60 } = {}) {
      const server = command === 'server' ? host : servers[0];
      redateLeaves(host, server, Date.now() + inSeconds * 1000);
    },
  });
}
