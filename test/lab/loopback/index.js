import { environmentFile } from '../etcd-settings.js';
import { assembleLab, makeCredentials } from '../lab.js';
import { inParallel } from '../run.js';
import { ensureTools } from '../tools.js';
import { makeWorkspace } from '../workspace.js';
import { claimSubnet } from './addresses.js';
import { startHost } from './host.js';

/** An sshd and an etcd at each of a few loopback addresses, run as the current user. See docs/lab.md. */
export async function startLoopbackLab(options = {}) {
  const { hosts: count = 3, spareHosts = 0, etcd = '3.5', tls, auth, etcdEnv, apart } = options;
  await ensureTools();
  const subnet = await claimSubnet();
  const { remove, ...folder } = makeWorkspace();
  const workspace = { ...folder, remove: () => remove().finally(subnet.release) };
  try {
    const credentials = await makeCredentials(workspace.dir, { tls, auth });
    const all = await inParallel([...Array(count + spareHosts).keys()], (index) =>
      startHost({ name: `etcd-${index + 1}`, address: subnet.address(index), workspace, credentials, etcd }),
    );
    const hosts = all.slice(0, count);
    await inParallel(all, (host) => host.writeEnvFile(environmentFile(host, apart ? [host] : hosts, etcdEnv)));
    return await assembleLab({ workspace, credentials, hosts, spareHosts: all.slice(count), etcd });
  } catch (error) {
    await workspace.remove();
    throw error;
  }
}
