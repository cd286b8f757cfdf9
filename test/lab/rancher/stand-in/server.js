import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { startApiServer } from './apiserver.js';
import { apiClient, unless } from './clients.js';
import { prepareDatastore } from './datastore.js';
import { memberName, NAME_FILE } from './etcd.js';
import { remove, write } from './files.js';
import { forward } from './forward.js';
import { log, persist, prefixed } from './log.js';
import * as node from './node.js';
import { ensurePki, keyPair, kubeconfig, tls } from './pki.js';
import { manifestFile, notifyReady, onSignal, removeStaticPod, unpackPrograms } from './processes.js';
import { byProduct, LOCAL_API_PORT, P, VERSION } from './product.js';
import { API_ADDRESSES, RESET_FLAG, resetCluster } from './reset.js';
import { D, flags, inServer, nodeIp, nodeName, secretFlag } from './settings.js';
import { publishSnapshots } from './snapshots.js';
import { startSupervisor } from './supervisor.js';
import { ensurePasswords, writeTokenFiles } from './token.js';

const ADD_ONS = byProduct({
  rke2: ['rke2-canal', 'rke2-coredns', 'rke2-ingress-nginx', 'rke2-metrics-server'],
  k3s: ['ccm', 'coredns', 'local-storage', 'rolebindings', 'traefik'],
});
const hasApi = !flags['disable-apiserver'];

function checkFlags() {
  if (process.getuid() !== 0) throw new Error('server must run as root, or with --rootless and/or --disable-agent');
  if (flags['cluster-reset-restore-path'] && !flags['cluster-reset']) {
    throw new Error('invalid flag use; --cluster-reset required with --cluster-reset-restore-path');
  }
  if (flags['disable-etcd'] && !flags.server)
    throw new Error('invalid flag use; --server is required with --disable-etcd');
}

/** RKE2 does this before it checks its flags, so even a reset that it refuses stops etcd and the API server. */
async function removeOutdatedPods() {
  const marker = join(D, 'force-restart');
  const isRejoining = !existsSync(NAME_FILE) && !flags['disable-etcd'];
  const all = existsSync(marker) || flags['cluster-reset'] || isRejoining;
  remove(marker);
  if (flags['cluster-reset-restore-path']) write(marker, '');
  for (const [name, disabled] of Object.entries({ etcd: flags['disable-etcd'], 'kube-apiserver': !hasApi })) {
    if ((all || disabled) && existsSync(manifestFile(name))) await removeStaticPod(name);
  }
}

function writeServerFiles() {
  writeTokenFiles();
  for (const name of ADD_ONS.filter((each) => !flags.disable?.includes(each))) {
    write(inServer('manifests', `${name}.yaml`), `# ${name}, as packaged with ${VERSION}\n`);
  }
  const admin = {
    port: hasApi ? 6443 : LOCAL_API_PORT,
    ca: tls('server-ca.crt'),
    pair: tls('client-admin'),
    embed: true,
  };
  const mode = parseInt(flags['write-kubeconfig-mode'] ?? '600', 8);
  write(flags['write-kubeconfig'] || `/etc/rancher/${P}/${P}.yaml`, kubeconfig(admin), mode);
}

function nodeMetadata({ isMember }) {
  const roles = [...(hasApi ? ['control-plane', 'master'] : []), ...(isMember ? ['etcd'] : [])];
  const etcd = isMember ? { 'node-name': memberName(), 'node-address': nodeIp } : {};
  return {
    labels: Object.fromEntries(roles.map((role) => [`node-role.kubernetes.io/${role}`, 'true'])),
    annotations: Object.fromEntries(Object.entries(etcd).map(([key, value]) => [`etcd.${P}.cattle.io/${key}`, value])),
  };
}

async function joinKubernetes({ api, datastore, servingSecret, wasReset }) {
  await node.registerNode(node.installAgentFiles(node.issueAgentFiles(node.identity())));
  await persist('Failed to set up the node', async () => {
    await api('PATCH', node.NODE, { metadata: nodeMetadata(datastore) });
    await api.create(node.SECRETS, servingSecret);
    if (wasReset) await api('DELETE', `${node.SECRETS}/${node.passwordSecret(nodeName)}`).catch(unless(404));
    if (!(await node.isKnownPassword(api, node.identity())))
      log.warn('Deferred node password secret validation failed');
  });
  if (datastore.isMember) await persist('Failed to reconcile snapshots', () => publishSnapshots(api));
}

export async function runServer() {
  if (P === 'rke2') await removeOutdatedPods();
  checkFlags();
  const tokens = { token: await secretFlag('token'), agentToken: await secretFlag('agent-token') };
  unpackPrograms();
  mkdirSync(inServer(), { recursive: true, mode: 0o700 });
  process.chdir(inServer());
  if (flags['cluster-reset']) return resetCluster(tokens);

  log.info(`Starting ${P} ${VERSION}`);
  onSignal();
  const datastore = await prepareDatastore(tokens.token).catch(prefixed('failed to bootstrap cluster data'));
  ensurePki();
  ensurePasswords(tokens);
  const wasReset = existsSync(RESET_FLAG);
  remove(RESET_FLAG);
  writeServerFiles();

  const api = apiClient({ ca: keyPair('server-ca').cert, ...keyPair('client-supervisor') });
  let addresses = [];
  const apiAddresses = async () =>
    (addresses = JSON.parse((await datastore.get(API_ADDRESSES)).get(API_ADDRESSES) || '[]'));
  const servingSecret = await startSupervisor({ datastore, api, apiAddresses, ...tokens });
  await datastore.start();

  if (hasApi) {
    await startApiServer(datastore, api);
    await persist('Failed to record the API address', async () => {
      await datastore.put(API_ADDRESSES, JSON.stringify([...new Set([...(await apiAddresses()), `${nodeIp}:6443`])]));
    });
  } else {
    forward('127.0.0.1', LOCAL_API_PORT, () => addresses);
    setInterval(() => apiAddresses().catch(() => {}), 3000);
  }
  log.info(`${P} is up and running`);
  notifyReady();
  await joinKubernetes({ api, datastore, servingSecret, wasReset });
}
