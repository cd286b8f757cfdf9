import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { quote } from 'shlex';
import { etcdUrls } from '../etcd-settings.js';
import { knownHostsLine, makeKey } from '../keys.js';
import { certificatePaths, installCertificate } from '../lab.js';
import { commandLine, descendants, killProcesses } from '../processes.js';
import { etcdPrograms } from '../tools.js';
import { until } from '../until.js';
import { createContainer } from './container.js';
import { openDisk } from './disk.js';
import { hostAddress } from './network.js';

const PKI = '/etc/etcd/pki';
const ETCD_PID = 'systemctl show --property MainPID --value etcd';

/** A Debian host, still powered off. With `etcd`, it has that series and Debian's unit stays enabled. */
export async function createHost({ name, number, image, mounts, workspace, credentials: { sshKey, tls }, etcd }) {
  const address = hostAddress(number);
  const container = await createContainer({ name, number, image, mounts });
  const disk = await openDisk(container.root);
  const hostKey = await makeKey('ed25519', { path: join(workspace.dir, `${name}.host-key`) });
  const { sh } = container;

  const network = {};
  const changeNetwork = (change) => container.setFirewall(Object.assign(network, change));

  const host = {
    name,
    address,
    sshPort: 22,
    user: 'ops',
    home: '/home/ops',
    bin: '/usr/bin',
    root: container.root,
    dataDir: '/var/lib/etcd/default',
    stateDir: '/var/lib/refloat',
    envFile: '/etc/default/etcd',
    ...etcdUrls(address, { client: 2379, peer: 2380 }, tls),
    tls: tls && certificatePaths(PKI),
    knownHostsText: knownHostsLine(address, 22, hostKey),

    sh,
    disk,
    runInNetwork: container.runInNetwork,
    writeEnvFile: (text) => disk.write(host.envFile, text),
    async issueCertificate(validity) {
      const issued = join(workspace.dir, 'pki', name);
      await installCertificate(tls.authority, host, issued, validity);
      await disk.mkdir(dirname(PKI));
      await disk.mkdir(PKI, { owner: 'etcd', mode: 0o700 });
      for (const [kind, path] of Object.entries(certificatePaths(issued))) {
        await disk.copy(path, host.tls[kind], { owner: 'etcd', mode: 0o600 });
      }
    },

    // The unit counts as started only once there is a quorum, so this waits for the process alone.
    startEtcd: () =>
      sh(`systemctl start --no-block etcd &&
        while [ "$(${ETCD_PID})" = 0 ] && systemctl list-jobs etcd.service | grep -q start; do sleep 0.02; done`),
    // Without a stop already queued, systemd would answer the kill with a restart.
    killEtcd: () =>
      sh(`systemctl stop --no-block etcd; systemctl kill --signal KILL etcd
        systemctl stop etcd && { systemctl reset-failed etcd || true; }`),
    isEtcdRunning: async () => container.isOn() && (await sh(ETCD_PID)).trim() !== '0',
    async wipe() {
      await host.killEtcd();
      await sh(
        `d=${quote(host.dataDir)}; if mountpoint -q "$d"; then find "$d" -mindepth 1 -delete; else rm -rf "$d"; fi`,
      );
    },

    startSshd: () => sh('systemctl reset-failed ssh; systemctl start ssh'),
    async stopSshd() {
      await sh('systemctl stop ssh');
      await host.cutSsh();
    },
    async cutSsh() {
      const isConnection = ({ name, pid }) => /^sshd/.test(name) && !commandLine(pid).includes('[listener]');
      await killProcesses(descendants(container.pid()).filter(isConnection));
    },

    isOn: container.isOn,
    powerOff: container.powerOff,
    async powerOn() {
      await container.powerOn();
      await until(() => sh('systemctl is-active ssh dbus'), { timeout: 60_000, what: `${name} to boot` });
    },
    async reboot() {
      await host.powerOff();
      await host.powerOn();
    },

    isolate: (ports) => changeNetwork({ isolation: ports === undefined ? true : [ports].flat() }),
    rejoin: () => changeNetwork({ isolation: false }),
    /** Refuses the machine all but these ports; with none given, lets it in again. Other hosts are not affected. */
    limitMachineTo: (ports) => changeNetwork({ fromMachine: ports }),

    /** Gives a folder a file system of `bytes`, with the same contents. The machine holds it, so it outlasts a reboot. */
    async mountDisk(path, bytes) {
      const folder = (await sh(`mkdir -p ${quote(path)} && realpath ${quote(path)}`)).trim();
      const copy = (await sh('mktemp -d')).trim();
      await sh(`cp -a ${quote(folder)}/. ${copy}`);
      await disk.mount(folder, bytes);
      await sh(`cp -a ${copy}/. ${quote(folder)} && rm -rf ${copy}`);
    },
  };

  await disk.write('/etc/hostname', `${name}\n`);
  await disk.write('/etc/hosts', `127.0.0.1 localhost\n${address} ${name}\n`);
  await disk.write('/etc/machine-id', `${randomBytes(16).toString('hex')}\n`);
  await disk.write('/etc/resolv.conf', '');
  await disk.copy(hostKey.privateKey, '/etc/ssh/ssh_host_ed25519_key', { mode: 0o600 });
  await disk.copy(hostKey.publicKeyFile, '/etc/ssh/ssh_host_ed25519_key.pub');
  await disk.mkdir(`${host.home}/.ssh`, { owner: host.user, mode: 0o700 });
  await disk.copy(sshKey.publicKeyFile, `${host.home}/.ssh/authorized_keys`, { owner: host.user });
  await disk.mkdir(dirname(host.dataDir), { owner: 'etcd', mode: 0o700 });
  if (tls) await host.issueCertificate();
  if (!etcd) await rm(join(container.root, 'etc/systemd/system/multi-user.target.wants/etcd.service'));
  // The image has Debian 12's own 3.4.
  if (etcd && etcd !== '3.4') {
    for (const [program, path] of etcdPrograms(etcd)) await disk.copy(path, join(host.bin, program), { mode: 0o755 });
  }
  return host;
}
