// A management cluster: a real kube-apiserver with RBAC, on its own etcd, at a loopback address. It has no kubelet and
// no controller manager, so no pod runs and no garbage is collected.
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { stringify } from 'yaml';
import { makeAuthority } from './certificates.js';
import { claimSubnet, PORTS } from './loopback/addresses.js';
import { run, start } from './run.js';
import { checkout, ensureKubernetes, ensurePackage, ensureTools, tools } from './tools.js';
import { until } from './until.js';
import { makeWorkspace } from './workspace.js';

export const CHART = join(checkout, 'deploy/helm/refloat');
export const SYSTEM_NAMESPACE = 'refloat-system';
const API_PORT = 16443;

export const asYaml = (objects) => objects.map((one) => stringify(one, { version: '1.1' })).join('---\n');

/** Installs the chart. Gives the arguments of its container, and a kubeconfig of its ServiceAccount. */
export async function installChart(lab, values = {}, kubeconfigFor) {
  for (const name of values.namespaces ?? []) await lab.kubectl(['create', 'namespace', name]);
  const where = ['--namespace', SYSTEM_NAMESPACE];
  const file = join(lab.dir, 'values.yaml');
  writeFileSync(file, stringify(values));
  await lab.helm(['upgrade', '--install', 'refloat', CHART, ...where, '--create-namespace', '--values', file]);
  const token = (await lab.kubectl(['create', 'token', 'refloat', ...where, '--duration=6h'])).trim();
  const { json: deployment } = await lab.api(`/apis/apps/v1/namespaces/${SYSTEM_NAMESPACE}/deployments/refloat`);
  return { args: deployment.spec.template.spec.containers[0].args, kubeconfig: kubeconfigFor({ token }) };
}

export async function startManagementLab({ encryptionConfig } = {}) {
  await ensureTools();
  const [programs, { helm }] = [await ensureKubernetes(), await ensurePackage('helm')];
  const subnet = await claimSubnet();
  const { dir, mark, remove } = makeWorkspace();
  const down = () => remove().finally(subnet.release);
  const address = subnet.address(0);
  const server = `https://${address}:${API_PORT}`;
  const [etcdUrl, peerUrl] = [PORTS.client, PORTS.peer].map((port) => `http://${address}:${port}`);
  const env = { ...mark, PATH: process.env.PATH, HOME: dir };
  const write = (name, text) => (writeFileSync(join(dir, name), text, { mode: 0o600 }), join(dir, name));
  const flagsOf = (flags) => Object.entries(flags).map(([name, value]) => `--${name}=${value}`);

  try {
    const authority = await makeAuthority({ dir: join(dir, 'pki') });
    const serving = await authority.issue('kube-apiserver', { addresses: [address] });
    const ca = await readFile(authority.cert);
    const token = randomBytes(16).toString('hex');
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const accountKey = write('accounts.key', privateKey.export({ type: 'pkcs8', format: 'pem' }));
    const auditLog = join(dir, 'audit.log');
    const writes = {
      level: 'Metadata',
      userGroups: ['system:serviceaccounts'],
      verbs: ['create', 'update', 'patch', 'delete'],
    };
    const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules: [writes] };
    const apiFlags = flagsOf({
      'bind-address': address,
      'advertise-address': '127.0.0.1',
      'secure-port': API_PORT,
      'endpoint-reconciler-type': 'none',
      'etcd-servers': etcdUrl,
      'tls-cert-file': serving.cert,
      'tls-private-key-file': serving.key,
      'token-auth-file': write('tokens.csv', `${token},admin,admin,system:masters\n`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': server,
      'service-account-key-file': accountKey,
      'service-account-signing-key-file': accountKey,
      'service-cluster-ip-range': '10.96.0.0/16',
      'audit-policy-file': write('audit.yaml', stringify(policy)),
      'audit-log-path': auditLog,
      ...(encryptionConfig && { 'encryption-provider-config': encryptionConfig }),
    });
    const etcdFlags = flagsOf({
      'data-dir': join(dir, 'etcd'),
      'listen-client-urls': etcdUrl,
      'advertise-client-urls': etcdUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
    });
    start(tools.etcd['3.5'].etcd, etcdFlags, { env, stdio: 'ignore' });

    const kubeconfigFor = (name, user, namespace) =>
      write(
        `${name}.kubeconfig`,
        stringify({
          apiVersion: 'v1',
          kind: 'Config',
          clusters: [{ name: 'lab', cluster: { server, 'certificate-authority': authority.cert } }],
          users: [{ name, user }],
          contexts: [{ name: 'lab', context: { cluster: 'lab', user: name, namespace } }],
          'current-context': 'lab',
        }),
      );
    const kubeconfig = kubeconfigFor('admin', { token });
    const asAdmin = { ...env, KUBECONFIG: kubeconfig };
    let apiServer;
    const lab = {
      dir,
      kubeconfig,
      etcdUrl,
      down,
      kubectl: (args, { input } = {}) => run(programs.kubectl, args, { env: asAdmin, input }),
      helm: (args) => run(helm, args, { env: asAdmin }),
      apply: (objects) => lab.kubectl(['apply', '-f', '-'], { input: asYaml(objects) }),
      /** One request as the administrator, which is far cheaper than kubectl. Gives `{status, json}`. */
      api: (path, { method = 'GET', body } = {}) =>
        new Promise((resolve, reject) => {
          const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
          const headers = { authorization: `Bearer ${token}`, 'content-type': type };
          const answered = async (response) =>
            resolve({ status: response.statusCode, json: await json(response).catch(() => undefined) });
          request(server + path, { method, ca, headers }, answered)
            .on('error', reject)
            .end(body && JSON.stringify(body));
        }),
      async startApi() {
        apiServer = start(programs.apiserver, apiFlags, { env, stdio: 'ignore' });
        await until(async () => (await lab.api('/readyz')).status === 200, {
          timeout: 90_000,
          interval: 200,
          what: 'the API server',
        });
      },
      async killApi() {
        apiServer.child.kill('SIGKILL');
        await apiServer.done;
      },
      /** What ServiceAccounts have written or tried to, but for their Leases. */
      async writes() {
        const entries = (await readFile(auditLog, 'utf8'))
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line));
        return entries
          .filter(({ objectRef }) => objectRef?.resource !== 'leases')
          .map(({ verb, requestURI, responseStatus }) => `${verb} ${requestURI} ${responseStatus.code}`);
      },
      install: (values) => installChart(lab, values, (user) => kubeconfigFor('controller', user, SYSTEM_NAMESPACE)),
    };
    await lab.startApi();
    return lab;
  } catch (error) {
    await down();
    throw error;
  }
}
