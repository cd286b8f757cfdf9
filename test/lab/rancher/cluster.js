// What tests do to the cluster as a whole.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { inParallel } from '../run.js';
import { until } from '../until.js';
import { passwordOf } from './configuration.js';

export const PATIENCE = { timeout: 180_000, interval: 500 };

async function first(hosts, test) {
  for (const host of hosts) if (await test(host)) return host;
  return hosts[0];
}

const fromMachine = ({ root, tls }) =>
  Object.fromEntries(Object.entries(tls).map(([kind, path]) => [kind, join(root, path)]));

export function addClusterMethods(lab) {
  const { servers, agents, spareHosts } = lab;
  const everyHost = [...servers, ...agents, ...spareHosts];
  const resolve = (wanted) =>
    typeof wanted === 'object' ? wanted : everyHost.find(({ name }, index) => wanted === name || wanted === index);

  async function awaitNodes(hosts, since) {
    const get = async (path) => JSON.parse(await lab.kubectl(['get', '--raw', path])).items;
    const named = (items, { name }) => items.find(({ metadata }) => metadata.name === name);
    async function haveReported() {
      const leases = await get('/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases');
      if (!hosts.every((host) => Date.parse(named(leases, host)?.spec.renewTime) >= since)) return false;
      const nodes = await get('/api/v1/nodes');
      return hosts.every((host) => {
        const { metadata, status } = named(nodes, host);
        const hasRole = Object.keys(metadata.labels).some((label) => label.startsWith('node-role.'));
        const isReady = status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
        return isReady && (hasRole || host.role === 'agent');
      });
    }
    await until(haveReported, { ...PATIENCE, interval: 1000, what: 'the nodes to be Ready and renew their leases' });
  }

  return Object.assign(lab, {
    tls: fromMachine(servers[0]),

    async kubectl(args, { host: wanted, input } = {}) {
      const host =
        resolve(wanted) ??
        (await first(
          servers.filter(({ hasApi }) => hasApi),
          (each) => each.isActive(),
        ));
      const program = host.distribution === 'k3s' ? [host.program, 'kubectl'] : [`${host.rancherDir}/bin/kubectl`];
      return host.sh([...program, '--kubeconfig', host.kubeconfig, ...args].map(quote).join(' '), { input });
    },
    async etcdctl(args, { host: wanted, input } = {}) {
      const host = resolve(wanted) ?? (await first(servers, (each) => each.isEtcdRunning()));
      const { ca, cert, key } = fromMachine(host);
      const connection = ['--endpoints=https://127.0.0.1:2379', `--cacert=${ca}`, `--cert=${cert}`, `--key=${key}`];
      return host.runInNetwork(lab.etcdTools.etcdctl, [...connection, ...args], { env: lab.env, cwd: lab.dir, input });
    },
    async token(host = servers[0]) {
      return readFileSync(join(host.root, host.rancherDir, 'server/token'), 'utf8').trim();
    },

    async rotateToken(newToken) {
      const [leader, ...others] = servers;
      const old = passwordOf(await lab.token());
      await leader.sh(
        [leader.program, 'token', 'rotate', '--data-dir', leader.rancherDir, '--new-token', newToken]
          .map(quote)
          .join(' '),
      );
      await inParallel(everyHost, async ({ sh, configFile, envFile }) => {
        const files = await sh(`grep -rlsF -e ${quote(old)} ${configFile} ${configFile}.d ${envFile} || true`);
        for (const file of files.split('\n').filter(Boolean).map(quote)) {
          await sh(`cat >${file}`, { input: (await sh(`cat ${file}`)).replaceAll(old, () => newToken) });
        }
      });
      // A start that comes too early fails, and systemd repeats it.
      const restart = ({ sh, unit }) => sh(`timeout 120 systemctl restart ${unit} || true`);
      await restart(leader);
      await inParallel([...others, ...agents], restart);
      await lab.awaitHealthy();
    },

    /** Their units are active, their etcd and API servers answer, their Nodes are Ready, and a pod runs on each. */
    async awaitHealthy(expected = lab.hosts) {
      const hosts = expected.map(resolve);
      const since = Date.now();
      try {
        await inParallel(hosts, async (host) => {
          const wait = (what, test) => until(test, { ...PATIENCE, what: `${what} on ${host.name}` });
          await wait(host.unit, host.isActive);
          if (host.hasEtcd) await wait('etcd', () => lab.etcdctl(['get', 'health'], { host }).then(() => true));
          if (host.hasApi) await wait('the API', () => lab.kubectl(['get', '--raw', '/readyz'], { host }));
          await wait('a pod', host.podPid);
        });
        await awaitNodes(hosts, since);
      } catch (cause) {
        throw new Error(`${cause.message}\n${await lab.logs()}`, { cause });
      }
    },

    async logs(lines = 15) {
      const tails = await inParallel(everyHost, async ({ name, unit, sh, isOn }) => {
        const script = `journalctl --quiet --output cat --lines ${lines} --unit ${unit}; tail -vn 3 /var/log/pods/[ek]*.log`;
        const tail = isOn() ? await sh(`{ ${script}; } 2>/dev/null | cut -c 1-330`) : 'powered off\n';
        return `--- ${name}\n${tail.replace(/^time="[\d-]+T([\d:]+)Z" level=/gm, '$1 ')}`;
      });
      return tails.join('');
    },
  });
}
