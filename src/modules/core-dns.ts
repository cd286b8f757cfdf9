import type { Module, Plane } from './module.js';
import { dnsServiceIpOf } from './networks.js';
import { account, grant, inside, KINDS } from './objects.js';

const LABELS = { 'k8s-app': 'kube-dns' };

/** A cluster's own zones go into the ConfigMap coredns-custom, under keys that end in .server. */
const corefileOf = ({ spec }: Plane): string => `.:53 {
    errors
    health {
        lameduck 5s
    }
    ready
    kubernetes ${spec.network!.dnsDomain} in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
    }
    prometheus :9153
    forward . /etc/resolv.conf
    cache 30
    loop
    reload
    loadbalance
}
import /etc/coredns/*.server
`;

const RULES = [
  { apiGroups: [''], resources: ['endpoints', 'services', 'pods', 'namespaces'], verbs: ['list', 'watch'] },
  { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: ['list', 'watch'] },
];

const PORTS = [
  { name: 'dns', port: 53, protocol: 'UDP' },
  { name: 'dns-tcp', port: 53, protocol: 'TCP' },
  { name: 'metrics', port: 9153, protocol: 'TCP' },
];

function podOf({ images }: Plane): object {
  const container = {
    name: 'coredns',
    image: images.coreDns,
    args: ['-conf', '/etc/coredns/Corefile'],
    resources: { requests: { cpu: '100m', memory: '70Mi' }, limits: { memory: '170Mi' } },
    readinessProbe: { httpGet: { path: '/ready', port: 8181 }, periodSeconds: 2 },
    livenessProbe: { httpGet: { path: '/health', port: 8080 }, initialDelaySeconds: 60, failureThreshold: 5 },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { add: ['NET_BIND_SERVICE'], drop: ['ALL'] },
    },
    volumeMounts: [{ name: 'config', mountPath: '/etc/coredns', readOnly: true }],
  };
  const spread = { topologyKey: 'kubernetes.io/hostname', maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' };
  return {
    serviceAccountName: 'coredns',
    priorityClassName: 'system-cluster-critical',
    dnsPolicy: 'Default',
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    topologySpreadConstraints: [{ ...spread, labelSelector: { matchLabels: LABELS } }],
    containers: [container],
    volumes: [
      {
        name: 'config',
        projected: {
          sources: [{ configMap: { name: 'coredns' } }, { configMap: { name: 'coredns-custom', optional: true } }],
        },
      },
    ],
  };
}

export const coreDns: Module = {
  name: 'core-dns',
  title: 'CoreDNS',
  needs: ['bootstrap'],
  place: 'hosted',
  isOn: ({ addons }) => addons?.coreDns !== false,

  render(plane) {
    const pods = {
      replicas: 2,
      selector: { matchLabels: LABELS },
      template: { metadata: { labels: LABELS }, spec: podOf(plane) },
    };
    const service = { clusterIP: dnsServiceIpOf(plane.spec), selector: LABELS, ports: PORTS };
    return [
      inside(KINDS.account, 'kube-system/coredns', {}),
      inside(KINDS.clusterRole, 'system:coredns', { rules: RULES }),
      grant('system:coredns', 'system:coredns', [account('coredns')]),
      inside(KINDS.configMap, 'kube-system/coredns', {
        data: { Corefile: corefileOf(plane), 'none.server': '# CoreDNS would warn of an import that finds no file.\n' },
      }),
      inside(KINDS.deployment, 'kube-system/coredns', { spec: pods }, LABELS),
      inside(KINDS.service, 'kube-system/kube-dns', { spec: service }, LABELS),
    ];
  },
};
