// Builds the cluster as an administrator would: `kubeadm init` on the first host, `kubeadm join` on the rest.
import { createHash, randomBytes, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { inParallel } from '../run.js';
import { API_PORT } from './client.js';
import { COREDNS_TAG, ETCD_TAG, REPOSITORY } from './images.js';
import { POD_RANGE, POD_RESOLV_CONF } from './node.js';

const PKI = '/etc/kubernetes/pki';
const ENCRYPTION_FILE = '/etc/kubernetes/enc/enc.yaml';
const ETCD_CLIENT = {
  caFile: `${PKI}/etcd/ca.crt`,
  certFile: `${PKI}/apiserver-etcd-client.crt`,
  keyFile: `${PKI}/apiserver-etcd-client.key`,
};

const hex = (bytes) => randomBytes(bytes).toString('hex');
const kubeadmDocument = (kind, fields) => ({ apiVersion: 'kubeadm.k8s.io/v1beta4', kind, ...fields });

// The checks left out are of the machine, not of the host.
export const IGNORED_CHECKS = ['SystemVerification', 'NumCPU', 'Swap'];
const nodeRegistration = { imagePullPolicy: 'Never', ignorePreflightErrors: IGNORED_CHECKS };

// The kernel, the swap and the disk are the machine's, and a host may change none of them.
export const KUBELET = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  featureGates: { KubeletInUserNamespace: true },
  cgroupDriver: 'cgroupfs',
  failSwapOn: false,
  resolvConf: POD_RESOLV_CONF,
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'imagefs.available': '0%', 'nodefs.available': '0%' },
};
export const KUBE_PROXY = {
  apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
  kind: 'KubeProxyConfiguration',
  mode: 'nftables',
  conntrack: { maxPerCore: 0, tcpCloseWaitTimeout: '0s', tcpEstablishedTimeout: '0s' },
};

const writePrivate = (host, path, input) =>
  host.sh(`mkdir -p ${dirname(path)} && umask 077 && cat >${path}`, { input });

async function kubeadm(host, command, documents) {
  await writePrivate(host, '/root/kubeadm.yaml', documents.map((document) => stringify(document)).join('---\n'));
  await host.sh(`kubeadm ${command} --config /root/kubeadm.yaml`);
}

/** Gives the API server's part of the ClusterConfiguration. */
async function setUpEncryption(controlPlanes) {
  const keys = [{ name: 'key1', secret: randomBytes(32).toString('base64') }];
  const text = stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources: ['secrets'], providers: [{ aescbc: { keys } }, { identity: {} }] }],
  });
  await inParallel(controlPlanes, (host) => writePrivate(host, ENCRYPTION_FILE, text));
  const folder = dirname(ENCRYPTION_FILE);
  return {
    extraArgs: [{ name: 'encryption-provider-config', value: ENCRYPTION_FILE }],
    extraVolumes: [{ name: 'enc', hostPath: folder, mountPath: folder, readOnly: true, pathType: 'DirectoryOrCreate' }],
  };
}

/** Gives etcd's part of the ClusterConfiguration. `kubeadm join` brings the other hosts these files. */
async function setUpExternalEtcd({ controlPlanes: [first], etcdHosts, tls }) {
  const { cert, key } = await tls.authority.issue('kube-apiserver-etcd-client', { usages: ['clientAuth'] });
  for (const [kind, from] of Object.entries({ caFile: tls.ca, certFile: cert, keyFile: key })) {
    await writePrivate(first, ETCD_CLIENT[kind], await readFile(from));
  }
  return { external: { endpoints: etcdHosts.map(({ clientUrl }) => clientUrl), ...ETCD_CLIENT } };
}

/** The lab's CoreDNS is older than the `disable` option in kubeadm's Corefile. */
async function suitCorefile(lab) {
  const configMap = JSON.parse(await lab.kubectl(['get', 'configmap', 'coredns', '-n', 'kube-system', '-o', 'json']));
  configMap.data.Corefile = configMap.data.Corefile.replace(/^ *disable .*\n/gm, '');
  await lab.kubectl(['replace', '-f', '-'], { input: JSON.stringify(configMap) });
}

async function authorityHash(host) {
  const { publicKey } = new X509Certificate(await readFile(join(host.root, PKI, 'ca.crt')));
  return `sha256:${createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('hex')}`;
}

export async function buildCluster(lab, { version, encryption, certificateValidity }) {
  const [first, ...others] = lab.controlPlanes;
  const [token, certificateKey] = [`${hex(3)}.${hex(8)}`, hex(32)];
  const endpoint = `${first.address}:${API_PORT}`;

  await kubeadm(first, others.length > 0 ? 'init --upload-certs' : 'init', [
    kubeadmDocument('InitConfiguration', { nodeRegistration, bootstrapTokens: [{ token }], certificateKey }),
    kubeadmDocument('ClusterConfiguration', {
      kubernetesVersion: `v${version}`,
      controlPlaneEndpoint: endpoint,
      imageRepository: REPOSITORY,
      certificateValidityPeriod: certificateValidity,
      networking: { podSubnet: POD_RANGE },
      dns: { imageTag: COREDNS_TAG },
      etcd: lab.etcdHosts.length > 0 ? await setUpExternalEtcd(lab) : { local: { imageTag: ETCD_TAG } },
      apiServer: encryption ? await setUpEncryption(lab.controlPlanes) : undefined,
    }),
    KUBELET,
    KUBE_PROXY,
  ]);
  await suitCorefile(lab);

  const discovery = {
    bootstrapToken: { token, apiServerEndpoint: endpoint, caCertHashes: [await authorityHash(first)] },
  };
  async function joinInTurn({ hosts, controlPlane }) {
    const configuration = kubeadmDocument('JoinConfiguration', { nodeRegistration, discovery, controlPlane });
    for (const host of hosts) await kubeadm(host, 'join', [configuration]);
  }
  // etcd takes one new member at a time.
  const queues = [
    { hosts: others, controlPlane: { certificateKey } },
    ...lab.workers.map((host) => ({ hosts: [host] })),
  ];
  await inParallel(queues, joinInTurn);
}
