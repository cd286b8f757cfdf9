// An administrator's ways into the cluster. Each talks to one host's API server, with that host's admin.conf.
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { parse } from 'yaml';
import { inParallel, start } from '../run.js';
import { until } from '../until.js';
import { OWNER_VARIABLE } from '../workspace.js';
import { PAUSE_IMAGE } from './images.js';

export const API_PORT = 6443;
const PATIENCE = 180_000;

const adminConf = (host) => join(host.root, 'etc/kubernetes/admin.conf');

/** kubectl's options for one host's API server. */
export const kubectlOptions = (host) => [
  `--kubeconfig=${adminConf(host)}`,
  `--server=https://${host.address}:${API_PORT}`,
];

/** The options of `https.request` for one host's API server. */
export function adminConnection(host) {
  const { clusters, users } = parse(readFileSync(adminConf(host), 'utf8'));
  const decode = (base64) => Buffer.from(base64, 'base64');
  return {
    host: host.address,
    port: API_PORT,
    ca: decode(clusters[0].cluster['certificate-authority-data']),
    cert: decode(users[0].user['client-certificate-data']),
    key: decode(users[0].user['client-key-data']),
  };
}

/** Gives `{status, text, json}`, whatever the status. A PATCH is a merge patch. */
export async function send(connection, path, { method = 'GET', body, timeout = 10_000 } = {}) {
  const headers = { 'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' };
  const options = { agent: false, ...connection, path, method, headers, signal: AbortSignal.timeout(timeout) };
  const response = await new Promise((resolve, reject) => {
    request(options, resolve).on('error', reject).end(JSON.stringify(body));
  });
  const text = await readText(response);
  const isJson = response.headers['content-type']?.startsWith('application/json');
  return { status: response.statusCode, text, json: isJson ? JSON.parse(text) : undefined };
}

function deployment(name) {
  const labels = { app: name };
  const spec = {
    containers: [{ name: 'main', image: PAUSE_IMAGE, imagePullPolicy: 'Never' }],
    tolerations: [{ key: 'node-role.kubernetes.io/control-plane', operator: 'Exists' }],
  };
  return {
    metadata: { name },
    spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

export const isReady = ({ status }) =>
  status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');

/** The methods that a kubeadm lab adds. docs/lab.md describes them. */
export function clusterClient({ controlPlanes, workers, programs, env: { HOME, PATH, [OWNER_VARIABLE]: owner } }) {
  // Without the caller's proxy settings, which would lead out of the lab.
  const env = { HOME, PATH, [OWNER_VARIABLE]: owner };

  /** A control-plane host given as itself, its name or its index; by default the first that is on. */
  function pick(wanted = controlPlanes.find((host) => host.isOn()) ?? 0) {
    const found = controlPlanes.find((host, index) => [host, host.name, index].includes(wanted));
    if (!found) throw new Error(`The lab has no control-plane host ${wanted.name ?? wanted}.`);
    return found;
  }

  const api = async (path, { host, ...options } = {}) => send(adminConnection(pick(host)), path, options);

  async function expect(statuses, path, options) {
    const { status, text, json } = await api(path, options);
    if (!statuses.includes(status)) throw new Error(`${path} answered ${status}: ${text}`);
    return json;
  }

  return {
    api,
    async kubectl(args, { host: wanted, input } = {}) {
      const host = pick(wanted);
      return host.runInNetwork(programs.kubectl, [...kubectlOptions(host), ...args], { env, input });
    },
    spawnKubectl(args, { host } = {}) {
      const { child, output, done } = start(programs.kubectl, [...kubectlOptions(pick(host)), ...args], { env });
      return Object.assign(child, { output, done });
    },

    async runPod(namespace, name) {
      await expect([201, 409], '/api/v1/namespaces', { method: 'POST', body: { metadata: { name: namespace } } });
      await expect([201], `/apis/apps/v1/namespaces/${namespace}/deployments`, {
        method: 'POST',
        body: deployment(name),
      });
      const pods = `/api/v1/namespaces/${namespace}/pods?labelSelector=app%3D${name}`;
      const readyPod = async () => (await expect([200], pods)).items.find(isReady);
      return until(readyPod, { timeout: PATIENCE, interval: 250, what: `a pod of ${namespace}/${name} to run` });
    },

    // A Node stays Ready for a while after its host has gone, so the hosts are asked too.
    async awaitReady(hosts = [...controlPlanes, ...workers]) {
      await inParallel(hosts, (host) => {
        const isControlPlane = controlPlanes.includes(host);
        async function isUp() {
          if (isControlPlane) await expect([200], '/readyz', { host });
          const node = await expect([200], `/api/v1/nodes/${host.name}`, isControlPlane ? { host } : {});
          return isReady(node) && host.sh('systemctl is-active kubelet');
        }
        return until(isUp, { timeout: PATIENCE, interval: 250, what: `${host.name} to be ready` });
      });
    },
  };
}
