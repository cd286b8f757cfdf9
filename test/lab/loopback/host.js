import { copyFile, link, realpath, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { quote } from 'shlex';
import { etcdUrls } from '../etcd-settings.js';
import { certificatePaths, installCertificate } from '../lab.js';
import { run, succeeds } from '../run.js';
import { etcdPrograms } from '../tools.js';
import { PORTS } from './addresses.js';
import { startSshdIn } from './sshd.js';

/** Not a symbolic link, which would lead to the tools that a test has removed from this host. */
const installProgram = async (from, to) => link(await realpath(from), to).catch(() => copyFile(from, to));

/** Starts a host's sshd. Its etcd has programs and certificates, and waits for its environment file. */
export async function startHost({ name, address, workspace, credentials: { sshKey, tls }, etcd }) {
  const dir = join(workspace.dir, 'hosts', name);
  const sshd = await startSshdIn(dir, workspace.mark, { address, authorizedKeys: [sshKey] });
  const service = join(dir, 'etcd-service');
  const [start, stop, status] = ['start', 'stop', 'status'].map((verb) => `${quote(service)} ${verb}`);
  const [dataDir, stateDir, envFile, logFile] = ['data', 'state', 'etcd.env', 'etcd.log'].map((n) => join(dir, n));

  const host = {
    name,
    address,
    sshPort: sshd.port,
    user: sshd.user,
    dir,
    home: sshd.home,
    bin: sshd.bin,
    dataDir,
    stateDir,
    envFile,
    logFile,
    ...etcdUrls(address, PORTS, tls),
    tls: tls && certificatePaths(join(dir, 'pki')),
    knownHostsText: sshd.knownHostsText,
    spec: { ssh: { become: 'none' }, stateDir, etcd: { envFiles: [envFile], start, stop, logFile } },

    sh: (script, { input } = {}) => run('sh', ['-c', script], { env: sshd.loginEnv, cwd: sshd.home, input }),
    runInNetwork: run,
    writeEnvFile: (text) => writeFile(envFile, text),
    issueCertificate: (validity) => installCertificate(tls.authority, host, join(dir, 'pki'), validity),
    startEtcd: () => host.sh(start),
    killEtcd: () => host.sh(stop),
    isEtcdRunning: () => succeeds(host.sh(status)),
    async wipe() {
      await host.killEtcd();
      await rm(dataDir, { recursive: true, force: true });
    },
    startSshd: sshd.start,
    stopSshd: sshd.stop,
    cutSsh: sshd.cut,
  };

  await copyFile(new URL('etcd-service.sh', import.meta.url), service);
  for (const [program, path] of etcd ? etcdPrograms(etcd) : []) await installProgram(path, join(sshd.bin, program));
  if (tls) await host.issueCertificate();
  return host;
}
