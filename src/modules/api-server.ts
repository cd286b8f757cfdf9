import { dataPrefixOf } from '../model/hosted/record.js';
import { ANNOTATIONS } from '../model/management/names.js';
import { compareVersions, minorRank } from '../model/versions.js';
import type { Module, Plane } from './module.js';
import { KINDS, problem, urlOf } from './objects.js';
import { AUTHORITIES, FRONT_PROXY_CLIENT } from './pki.js';
import { API_PORT, ETCD_PORTS } from './services.js';
import {
  budgetOf,
  checkOwnedFlags,
  deploymentOf,
  lackOfPods,
  SECRETS_DIR,
  statusOfPods,
  type Program,
} from './workload.js';

const OWNED =
  /^(etcd-(servers.*|prefix|.*file|compaction-interval)|secure-port|service-cluster-ip-range|tls-(cert|private-key)-file|client-ca-file)$/;

function programOf(plane: Plane): Program {
  const { spec, facts, record } = plane;
  const file = (path: string): string => `${SECRETS_DIR}/${path}`;
  return {
    module: 'api-server',
    component: 'apiServer',
    command: 'kube-apiserver',
    flags: {
      'secure-port': String(API_PORT),
      'advertise-address': facts.endpointIp,
      // It would publish its own port, and not the one that its Service has outside.
      'endpoint-reconciler-type': 'none',
      'allow-privileged': 'true',
      'authorization-mode': 'Node,RBAC',
      'enable-admission-plugins': 'NodeRestriction',
      'enable-bootstrap-token-auth': 'true',
      'service-cluster-ip-range': spec.network!.services,
      // Pods go on being sent requests for a moment after they are told to end.
      'shutdown-delay-duration': '2s',
      'shutdown-watch-termination-grace-period': '1s',
      'etcd-servers': (facts.etcdEndpoints ?? facts.etcdIps!.map((ip) => urlOf(ip, ETCD_PORTS.client))).join(','),
      'etcd-prefix': dataPrefixOf(plane, record).slice(0, -1),
      // A compaction is of the whole etcd, and not one tenant's to make.
      'etcd-compaction-interval': spec.etcdRef && '0',
      'etcd-cafile': file('tenant/etcd-ca.crt'),
      'etcd-certfile': file('tenant/etcd.crt'),
      'etcd-keyfile': file('tenant/etcd.key'),
      'tls-cert-file': file('api/serving.crt'),
      'tls-private-key-file': file('api/serving.key'),
      'client-ca-file': file('api/serving-ca.crt'),
      'kubelet-client-certificate': file('api/kubelet.crt'),
      'kubelet-client-key': file('api/kubelet.key'),
      'kubelet-preferred-address-types': 'InternalIP,ExternalIP,Hostname',
      'proxy-client-cert-file': file('api/front-proxy.crt'),
      'proxy-client-key-file': file('api/front-proxy.key'),
      'requestheader-client-ca-file': file('api/front-proxy-ca.crt'),
      'requestheader-allowed-names': FRONT_PROXY_CLIENT,
      'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
      'requestheader-group-headers': 'X-Remote-Group',
      'requestheader-username-headers': 'X-Remote-User',
      // A Service's address would be taken for one of the management cluster.
      'enable-aggregator-routing': 'true',
      'service-account-issuer': `https://kubernetes.default.svc.${spec.network!.dnsDomain}`,
      'service-account-key-file': file(`${AUTHORITIES}/sa.key`),
      'service-account-signing-key-file': file(`${AUTHORITIES}/sa.key`),
    },
    secrets: { api: 'all', tenant: 'all', [AUTHORITIES]: ['sa.key'] },
    requests: { cpu: '250m', memory: '256Mi' },
    probe: { port: API_PORT, scheme: 'HTTPS', ready: '/readyz', live: '/livez?exclude=etcd' },
  };
}

export const apiServer: Module = {
  name: 'api-server',
  title: 'the API server',
  needs: ['kubeconfigs', 'etcd', 'shared-etcd'],
  place: 'management',
  checkCreate: (spec) => checkOwnedFlags(spec, 'apiServer', OWNED),

  checkUpdate({ version }, { data, reached = data.version }) {
    if (data.version !== undefined && compareVersions(version, data.version) < 0) {
      const fault = `is ${version}, and the API server already runs ${data.version}`;
      return [problem('VERSION_DOWNGRADE', 'spec.version', fault, `Set it to ${data.version} or later.`)];
    }
    if (reached === undefined || minorRank(version) - minorRank(reached) <= 1) return [];
    const fault = `is ${version}, and the control plane runs ${reached}`;
    return [problem('VERSION_SKIPPED', 'spec.version', fault, 'Upgrade by one minor version at a time.')];
  },

  render(plane) {
    // Should the record be lost, this says which keys are the cluster's.
    const { clusterId, fixed, data } = plane.record;
    const annotations = { [ANNOTATIONS.record]: JSON.stringify({ clusterId, fixed, generation: data.generation }) };
    return [deploymentOf(plane, 'api', programOf(plane), annotations), budgetOf(plane, 'api', 'api-server')];
  },

  lack: lackOfPods,
  status: statusOfPods,
  cleanUp: [KINDS.budget, KINDS.deployment, KINDS.pod],
};
