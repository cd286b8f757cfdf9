// What servers and agents both do in the kubelet's stead: keep certificates, register a Node, and renew its Lease.
import { setTimeout as sleep } from 'node:timers/promises';
import { apiClient } from './clients.js';
import { readIfPresent, write } from './files.js';
import { log, persist } from './log.js';
import { client, issue, keyPair, kubeconfig, serving } from './pki.js';
import { runningPod, startPod } from './processes.js';
import { P, VERSION } from './product.js';
import { inAgent, nodeIp, nodeName, pairs } from './settings.js';
import { randomPassword, sha256 } from './token.js';

const PASSWORD_FILE = '/etc/rancher/node/password';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
export const SECRETS = '/api/v1/namespaces/kube-system/secrets';
export const NODE = `/api/v1/nodes/${nodeName}`;
export const AGENT_LEAVES = ['client-kubelet', 'serving-kubelet', 'client-kube-proxy', `client-${P}-controller`];
export const passwordSecret = (name) => `${name}.node-password.${P}`;

export function identity() {
  if (!readIfPresent(PASSWORD_FILE)) write(PASSWORD_FILE, `${randomPassword()}\n`);
  return { name: nodeName, address: nodeIp, password: readIfPresent(PASSWORD_FILE).trim() };
}

/** The first password seen for a node's name is the only one accepted afterwards. */
export async function isKnownPassword(api, { name, password }) {
  const hash = btoa(sha256(password));
  await api.create(SECRETS, { metadata: { name: passwordSecret(name) }, immutable: true, data: { hash } });
  return (await api('GET', `${SECRETS}/${passwordSecret(name)}`)).data.hash === hash;
}

/** On a server: the files of a node's agent folder. Every start gets new ones. */
export function issueAgentFiles({ name, address }) {
  const leaves = [
    client(`system:node:${name}`, 'system:nodes'),
    serving(name, [name, 'localhost', '127.0.0.1', address]),
    client('system:kube-proxy'),
    client(`system:${P}-controller`),
  ];
  const files = { 'client-ca.crt': keyPair('client-ca').cert, 'server-ca.crt': keyPair('server-ca').cert };
  for (const [index, file] of AGENT_LEAVES.entries()) {
    ({ cert: files[`${file}.crt`], key: files[`${file}.key`] } = issue(leaves[index]));
  }
  return files;
}

/** Gives the kubelet's client of the API. */
export function installAgentFiles(files) {
  for (const [name, content] of Object.entries(files)) write(inAgent(name), content);
  for (const user of ['kubelet', 'kube-proxy', `${P}-controller`]) {
    const text = kubeconfig({ ca: inAgent('server-ca.crt'), pair: inAgent(`client-${user}`) });
    write(inAgent(`${user.replace('-', '')}.kubeconfig`), text);
  }
  return apiClient({ ca: files['server-ca.crt'], cert: files['client-kubelet.crt'], key: files['client-kubelet.key'] });
}

async function renewLease(api) {
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  const spec = { holderIdentity: nodeName, leaseDurationSeconds: 40, renewTime };
  await api('PATCH', `${LEASES}/${nodeName}`, { spec }).catch((error) => {
    if (error.status !== 404) throw error;
    return api.create(LEASES, { metadata: { name: nodeName }, spec });
  });
}

/** Like a kubelet it registers once: a Node that a restore takes away stays away until the next start. */
export async function registerNode(api) {
  const labels = { 'kubernetes.io/hostname': nodeName, 'kubernetes.io/os': 'linux', ...pairs('node-label') };
  await persist('Unable to register node', async () => {
    const now = new Date().toISOString();
    const ready = {
      type: 'Ready',
      status: 'True',
      reason: 'KubeletReady',
      lastHeartbeatTime: now,
      lastTransitionTime: now,
    };
    const addresses = [
      { type: 'InternalIP', address: nodeIp },
      { type: 'Hostname', address: nodeName },
    ];
    const status = { addresses, conditions: [ready], nodeInfo: { kubeletVersion: VERSION, operatingSystem: 'linux' } };
    await api.create('/api/v1/nodes', { metadata: { name: nodeName, labels }, status });
    await api('PATCH', `${NODE}/status`, { status });
  });
  log.info(`Registered node ${nodeName}`);
  if (!runningPod('workload')) startPod('workload', ['pause', 'infinity']);
  void (async () => {
    for (; ; await sleep(3000)) await persist('Failed to update lease', () => renewLease(api), { interval: 1000 });
  })();
}
