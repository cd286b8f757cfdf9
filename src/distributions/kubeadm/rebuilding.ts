import type { PlacedFile } from '../../model/host-file.js';
import type { SavedServer } from '../../model/site/site.js';
import { dataOf, etcdFiles, etcdNeeds } from '../etcd/rebuilding.js';
import { flagsIn } from '../host/flags.js';
import type { Probe } from '../host/probe.js';
import { folderOf, isKnown } from '../host/values.js';
import { textIn, unitFiles, type Files, type Needs, type Rebuilding, type WorkerContext } from '../rebuilding.js';
import { FLAG_FILES, KUBELET_DIR, KUBELET_UNIT, KUBERNETES_DIR, readKubelet } from './discover.js';
import { findStaticPod } from './static-pod.js';

const KUBEADM_FLAGS = `${KUBELET_DIR}/kubeadm-flags.env`;
const KUBELET_CONFIGS = [`${KUBELET_DIR}/config.yaml`, `${KUBELET_DIR}/instance-config.yaml`];
const KUBELET_KUBECONFIG = `${KUBERNETES_DIR}/kubelet.conf`;
const KUBELET_PAIR = `${KUBELET_DIR}/pki/kubelet-client-current.pem`;
const USUAL_CA = `${KUBERNETES_DIR}/pki/ca.crt`;
const OF_ONE_NODE = / ?--(hostname-override|node-ip|node-labels|provider-id|register-with-taints)=[^\s"]*/g;

const hasOwnUnit = ({ etcd }: SavedServer): boolean => etcd !== undefined && etcd.service.kind !== 'staticPod';
const hasKubelet = (server: SavedServer): boolean => server.kubernetes !== undefined || !hasOwnUnit(server);

async function kubeletFiles({ kubernetes }: SavedServer, probe: Probe): Promise<string[]> {
  const { manifests, manifestsFolder } = await readKubelet(probe);
  const readByPods = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].flatMap((program) => {
    const pod = findStaticPod(manifests, program);
    const flags = [...flagsIn(pod?.args ?? [])].filter(([flag]) => /(file|config)$/.test(flag));
    return flags.map(([, path]) => pod?.onHost(path)).filter(isKnown);
  });
  return [
    KUBERNETES_DIR,
    manifestsFolder,
    ...(kubernetes ? [folderOf(kubernetes.caFile)] : []),
    ...readByPods,
    ...[...KUBELET_CONFIGS, ...FLAG_FILES, KUBELET_PAIR, ...unitFiles(KUBELET_UNIT)],
  ];
}

function needs(server: SavedServer): Needs {
  const { etcd, kubernetes } = server;
  const own = etcd && hasOwnUnit(server) ? etcdNeeds(etcd) : undefined;
  if (own && !hasKubelet(server)) return own;
  return {
    programs: [...(own?.programs ?? []), { name: 'kubelet', version: kubernetes?.version, takesOlderData: false }],
    units: [...(own?.units ?? []), KUBELET_UNIT],
    account: own?.account,
    data: etcd ? dataOf(etcd) : [],
    traces: [KUBELET_KUBECONFIG, `${KUBERNETES_DIR}/manifests/kube-apiserver.yaml`],
  };
}

/** The kubelet renews its certificate only if the current one is a link. */
function kubeletPair(content: PlacedFile['content']): PlacedFile[] {
  const path = `${KUBELET_DIR}/pki/kubelet-client-restored.pem`;
  return [
    { path, content, mode: 0o600 },
    { path: KUBELET_PAIR, kind: 'link', content: path, mode: 0o777 },
  ];
}

/** With its old name it is the same Node, with the same labels, pods and pod network. */
function flagsAs(nodeName: string, flags = 'KUBELET_KUBEADM_ARGS=""\n'): PlacedFile {
  const named = flags.includes('--hostname-override')
    ? flags
    : flags.replace(/^KUBELET_KUBEADM_ARGS="/m, `$&--hostname-override=${nodeName} `);
  return { path: KUBEADM_FLAGS, content: named, mode: 0o644 };
}

function adapt({ kubernetes }: SavedServer, files: Files, hostname: string): PlacedFile[] {
  const pair = files.get(KUBELET_PAIR);
  const isRenamed = kubernetes !== undefined && kubernetes.nodeName !== hostname.toLowerCase();
  const changed = [
    ...(pair ? kubeletPair(pair.content) : []),
    ...(isRenamed ? [flagsAs(kubernetes.nodeName, textIn(files, KUBEADM_FLAGS))] : []),
  ];
  return [...new Map([...files, ...changed.map((file) => [file.path, file] as const)]).values()];
}

const endpoint = (files: Files): string | undefined =>
  /^\s*server: *["']?([^\s"']+)/m.exec(textIn(files, `${KUBERNETES_DIR}/admin.conf`) ?? '')?.[1];

/** What `kubeadm join` would write. It would refuse the name of a Node that the snapshot still shows as ready. */
async function freshWorker(context: WorkerContext): Promise<PlacedFile[]> {
  const { nodeName, server } = context;
  const caFile = server.saved.kubernetes?.caFile ?? USUAL_CA;
  const ca = textIn(server.files, caFile) ?? '';
  const { cert, key } = await context.issue(ca, `system:node:${nodeName}`, 'system:nodes');
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      { name: 'cluster', cluster: { server: endpoint(server.files), 'certificate-authority-data': btoa(ca) } },
    ],
    users: [{ name: 'node', user: { 'client-certificate': KUBELET_PAIR, 'client-key': KUBELET_PAIR } }],
    contexts: [{ name: 'node', context: { cluster: 'cluster', user: 'node' } }],
    'current-context': 'node',
  };
  return [
    ...[caFile, ...KUBELET_CONFIGS].flatMap((path) => server.files.get(path) ?? []),
    { path: `${KUBERNETES_DIR}/manifests`, kind: 'folder', content: '', mode: 0o755 },
    { path: KUBELET_KUBECONFIG, content: `${JSON.stringify(kubeconfig, undefined, 2)}\n`, mode: 0o600 },
    flagsAs(nodeName, textIn(server.files, KUBEADM_FLAGS)?.replace(OF_ONE_NODE, '')),
    ...kubeletPair(cert + key),
  ];
}

const configMap = (namespace: string, name: string): string => `/api/v1/namespaces/${namespace}/configmaps/${name}`;

export const rebuilding: Rebuilding = {
  secrets: () => 'the PKI, the service-account key and the encryption configuration',
  keeps: async (server, probe) => [
    ...(server.etcd ? etcdFiles(server.etcd) : []),
    ...(hasKubelet(server) ? await kubeletFiles(server, probe) : []),
  ],
  needs,
  adapt,
  endpoint,
  workers: {
    unit: KUBELET_UNIT,
    own: async (probe) =>
      (await readKubelet(probe)).hasJoined ? { settings: [KUBELET_KUBECONFIG], caFile: USUAL_CA } : undefined,
    fresh: freshWorker,
  },
  objects: {
    configMaps: [
      configMap('kube-system', 'kubeadm-config'),
      configMap('kube-system', 'kube-proxy'),
      configMap('kube-public', 'cluster-info'),
    ],
    pods: ['/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app%3Dkube-proxy'],
  },
};
