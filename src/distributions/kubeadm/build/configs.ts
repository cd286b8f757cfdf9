import { stringify } from 'yaml';
import { valueAt } from '../../../model/documents/problem.js';
import type { Rewriting } from '../../../model/kubeadm/hand-edits.js';
import { providerIdOf, type CgroupDriver } from '../../../model/kubeadm/machine.js';
import { patched, type Configuration } from '../../../model/kubeadm/patches.js';
import { ETCD_CHECK } from '../../../model/kubeadm/skew.js';
import type { Cluster } from '../../../model/resources.js';
import { DEFAULT_NETWORK, type Taint } from '../../../model/spec/kubeadm.js';
import { KUBERNETES_DIR } from '../discover.js';

export const API_PORT = 6443;
export const USUAL_DATA_DIR = '/var/lib/etcd';
export const ETCD_CLIENT_FILES = {
  caFile: `${KUBERNETES_DIR}/pki/etcd/ca.crt`,
  certFile: `${KUBERNETES_DIR}/pki/apiserver-etcd-client.crt`,
  keyFile: `${KUBERNETES_DIR}/pki/apiserver-etcd-client.key`,
};

/** A host that is to become a node. */
export interface Entrant {
  host: string;
  nodeName: string;
  address: string;
  /** Absent for the control plane. */
  group?: string;
  taints?: Taint[];
}

export const discoveryPath = (stateDir: string): string => `${stateDir}/join/discovery.conf`;

const ofKubeadm = (kind: string, fields: Configuration): Configuration => ({
  apiVersion: 'kubeadm.k8s.io/v1beta4',
  kind,
  ...fields,
});

const ignoredBy = ({ spec }: Cluster): string[] =>
  (spec.kubeadm?.ignorePreflightErrors ?? []).filter((name) => name !== ETCD_CHECK);

/** Quoted for Go's YAML 1.1, to which a node named `no` would be false. */
function render({ spec }: Cluster, documents: Configuration[]): string {
  const options = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;
  return documents.map((document) => stringify(patched(document, spec.kubeadm?.patches), options)).join('---\n');
}

/** A setting that the spec's patches may make. */
export function patchedValue({ spec }: Cluster, kind: string, ...path: string[]): unknown {
  return valueAt(patched({ kind }, spec.kubeadm?.patches), path);
}

export function rewritingOf(cluster: Cluster): Rewriting {
  const hasPatches = (kind: string, ...path: string[]): boolean =>
    patchedValue(cluster, kind, ...path, 'patches', 'directory') !== undefined;
  return {
    keepsEtcd: patchedValue(cluster, 'UpgradeConfiguration', 'apply', 'etcdUpgrade') === false,
    patchesUpgrades: hasPatches('UpgradeConfiguration', 'apply') && hasPatches('UpgradeConfiguration', 'node'),
    patchesJoins: hasPatches('JoinConfiguration'),
  };
}

export const cgroupDriverOf = (cluster: Cluster): CgroupDriver =>
  patchedValue(cluster, 'KubeletConfiguration', 'cgroupDriver') === 'cgroupfs' ? 'cgroupfs' : 'systemd';

function registration(cluster: Cluster, { host, nodeName, address, taints }: Entrant): Configuration {
  const kubeletExtraArgs = [
    { name: 'node-ip', value: address },
    { name: 'provider-id', value: providerIdOf(cluster.metadata.name, host) },
  ];
  return { name: nodeName, taints, kubeletExtraArgs, ignorePreflightErrors: ignoredBy(cluster) };
}

/** None of these holds a secret. `etcdEndpoints` are those of an external etcd. */
export function initConfig(cluster: Cluster, founder: Entrant, endpoint: string, etcdEndpoints?: string[]): string {
  const { metadata, spec } = cluster;
  const { pods = DEFAULT_NETWORK.pods, services = DEFAULT_NETWORK.services } = spec.network ?? {};
  const external = etcdEndpoints && {
    endpoints: etcdEndpoints,
    ...(etcdEndpoints[0]?.startsWith('https:') && ETCD_CLIENT_FILES),
  };
  return render(cluster, [
    ofKubeadm('InitConfiguration', {
      // Each join gets a token of its own, so nobody ever needs this one.
      bootstrapTokens: [{ ttl: '5m' }],
      localAPIEndpoint: { advertiseAddress: founder.address, bindPort: API_PORT },
      nodeRegistration: registration(cluster, founder),
    }),
    ofKubeadm('ClusterConfiguration', {
      clusterName: metadata.name,
      kubernetesVersion: `v${spec.version}`,
      controlPlaneEndpoint: endpoint,
      imageRepository: spec.images?.repository,
      networking: { podSubnet: pods, serviceSubnet: services },
      etcd: external && { external },
    }),
    { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', cgroupDriver: 'systemd' },
    { apiVersion: 'kubeproxy.config.k8s.io/v1alpha1', kind: 'KubeProxyConfiguration' },
  ]);
}

/** The token is in the discovery file. `apiPort` is that of the other servers. */
export function joinConfig(cluster: Cluster, entrant: Entrant, stateDir: string, apiPort = API_PORT): string {
  const localAPIEndpoint = { advertiseAddress: entrant.address, bindPort: apiPort };
  return render(cluster, [
    ofKubeadm('JoinConfiguration', {
      discovery: { file: { kubeConfigPath: discoveryPath(stateDir) } },
      nodeRegistration: registration(cluster, entrant),
      controlPlane: entrant.group === undefined ? { localAPIEndpoint } : undefined,
    }),
  ]);
}

export function upgradeConfig(cluster: Cluster): string {
  const ignorePreflightErrors = ignoredBy(cluster);
  const etcdUpgrade = patchedValue(cluster, 'UpgradeConfiguration', 'apply', 'etcdUpgrade');
  return render(cluster, [
    ofKubeadm('UpgradeConfiguration', {
      apply: { kubernetesVersion: `v${cluster.spec.version}`, ignorePreflightErrors },
      // Otherwise the other servers would upgrade an etcd that the first has kept.
      node: { ignorePreflightErrors, etcdUpgrade },
    }),
  ]);
}
