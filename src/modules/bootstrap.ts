// What `kubeadm init` leaves in a cluster so that `kubeadm join` works, under the names that kubeadm looks for.
import { stringify } from 'yaml';
import type { KubeObject } from '../model/kube-object.js';
import { patched, type Configuration } from '../model/kubeadm/patches.js';
import type { Module, Plane } from './module.js';
import { dnsServiceIpOf } from './networks.js';
import { grant, group, inside, KINDS, mayRead, urlOf } from './objects.js';
import { KUBELET_CLIENT } from './pki.js';

export const JOINERS = group('system:bootstrappers:kubeadm:default-node-token');
const NODES = group('system:nodes');
const CSR_ROLES = 'system:certificates.k8s.io:certificatesigningrequests';

const user = (name: string): object => ({ ...group(name), kind: 'User' });

/** Quoted for Go's YAML 1.1. */
export const asYaml = ({ spec }: Plane, configuration: Configuration): string =>
  stringify(patched(configuration, spec.kubeadm?.patches), {
    version: '1.1',
    lineWidth: 0,
    aliasDuplicateObjects: false,
  });

function configMapsOf(plane: Plane): KubeObject[] {
  const { name, spec, facts } = plane;
  const { pods, services, dnsDomain } = spec.network!;
  const server = urlOf(facts.address!, facts.port!);
  const ClusterConfiguration = asYaml(plane, {
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    kind: 'ClusterConfiguration',
    clusterName: name,
    kubernetesVersion: `v${spec.version}`,
    controlPlaneEndpoint: server.replace('https://', ''),
    imageRepository: spec.images?.repository,
    networking: { podSubnet: pods, serviceSubnet: services, dnsDomain },
  });
  const kubelet = asYaml(plane, {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: {
      anonymous: { enabled: false },
      webhook: { enabled: true },
      x509: { clientCAFile: '/etc/kubernetes/pki/ca.crt' },
    },
    authorization: { mode: 'Webhook' },
    cgroupDriver: 'systemd',
    clusterDNS: [dnsServiceIpOf(spec)],
    clusterDomain: dnsDomain,
    rotateCertificates: true,
    staticPodPath: '/etc/kubernetes/manifests',
  });
  const clusters = [{ name: '', cluster: { server, 'certificate-authority-data': btoa(facts.ca!) } }];
  return [
    inside(KINDS.configMap, 'kube-system/kubeadm-config', { data: { ClusterConfiguration } }),
    inside(KINDS.configMap, 'kube-system/kubelet-config', { data: { kubelet } }),
    inside(KINDS.configMap, 'kube-public/cluster-info', {
      data: { kubeconfig: asYaml(plane, { apiVersion: 'v1', kind: 'Config', clusters }) },
    }),
  ];
}

const RIGHTS = [
  inside(KINDS.clusterRole, 'kubeadm:get-nodes', {
    rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['get'] }],
  }),
  grant('kubeadm:get-nodes', 'kubeadm:get-nodes', [JOINERS]),
  grant('kubeadm:kubelet-bootstrap', 'system:node-bootstrapper', [JOINERS]),
  grant('kubeadm:node-autoapprove-bootstrap', `${CSR_ROLES}:nodeclient`, [JOINERS]),
  grant('kubeadm:node-autoapprove-certificate-rotation', `${CSR_ROLES}:selfnodeclient`, [NODES]),
  grant('refloat:kubelet-client', 'system:kubelet-api-admin', [user(KUBELET_CLIENT)]),
  ...mayRead('kube-system/kubeadm:nodes-kubeadm-config', 'kubeadm-config', [JOINERS, NODES]),
  ...mayRead('kube-system/kubeadm:kubelet-config', 'kubelet-config', [JOINERS, NODES]),
  ...mayRead('kube-public/kubeadm:bootstrap-signer-clusterinfo', 'cluster-info', [user('system:anonymous')]),
];

/** Leads the Service `kubernetes` to where workers reach the API. */
function endpointsOf({ facts: { endpointIp, port } }: Plane): KubeObject {
  const fields = {
    addressType: endpointIp!.includes(':') ? 'IPv6' : 'IPv4',
    endpoints: [{ addresses: [endpointIp], conditions: { ready: true } }],
    ports: [{ name: 'https', port, protocol: 'TCP' }],
  };
  return inside(KINDS.slice, 'default/refloat-kubernetes', fields, { 'kubernetes.io/service-name': 'kubernetes' });
}

export const bootstrap: Module = {
  name: 'bootstrap',
  title: 'what workers need to join',
  needs: ['api-server'],
  place: 'hosted',
  render: (plane) => [...configMapsOf(plane), ...RIGHTS, endpointsOf(plane)],
};
