import { etcdUserOf } from '../model/hosted/record.js';
import { toMilliseconds } from '../model/units.js';
import type { Identity, Module, Plane, WantedSecret } from './module.js';
import { apiServiceIpOf } from './networks.js';
import { KINDS, nameOfPart, problem, urlOf } from './objects.js';
import { API_PORT, etcdMembersOf } from './services.js';

/** The Secret with the three authorities and the key that signs ServiceAccounts' tokens. It is never renewed. */
export const AUTHORITIES = 'ca';
export const KUBELET_CLIENT = 'kube-apiserver-kubelet-client';
export const FRONT_PROXY_CLIENT = 'front-proxy-client';

const SHORTEST_LIFETIME = '1m';
const LOCAL = ['localhost', '127.0.0.1'];

const client = (signer: Identity['signer'], commonName: string): Identity => ({
  signer,
  commonName,
  usages: ['client'],
});

function namesOfService(plane: Plane, part: string): string[] {
  const name = nameOfPart(plane, part);
  return [name, `${name}.${plane.namespace}`, `${name}.${plane.namespace}.svc`];
}

function ofApiServer(plane: Plane): WantedSecret {
  const { spec, facts } = plane;
  const inside = ['', '.default', '.default.svc', `.default.svc.${spec.network!.dnsDomain}`].map(
    (end) => `kubernetes${end}`,
  );
  const addresses = [apiServiceIpOf(spec), facts.apiIp!, facts.address!, ...(spec.apiServer?.certSANs ?? [])];
  const names = [...inside, ...namesOfService(plane, 'api'), ...LOCAL, ...addresses];
  return {
    part: 'api',
    certificates: {
      serving: { signer: 'ca', commonName: 'kube-apiserver', names, usages: ['server'] },
      kubelet: client('ca', KUBELET_CLIENT),
      'front-proxy': client('front-proxy-ca', FRONT_PROXY_CLIENT),
    },
  };
}

export const pki: Module = {
  name: 'pki',
  title: 'the certificates',
  needs: ['services'],
  place: 'management',
  defaults: ({ certificates }) => ({ certificates: { lifetime: '365d', ...certificates } }),

  checkCreate: ({ certificates }) =>
    toMilliseconds(certificates!.lifetime!) < toMilliseconds(SHORTEST_LIFETIME)
      ? [problem('FIELD_INVALID', 'spec.certificates.lifetime', `must be at least ${SHORTEST_LIFETIME}`, 'Raise it.')]
      : [],

  secrets(plane) {
    const { spec, facts, record } = plane;
    const signer = spec.etcdRef ? 'shared-etcd' : 'etcd-ca';
    const tenant = { part: 'tenant', certificates: { etcd: client(signer, etcdUserOf(record)) } };
    if (spec.etcdRef) return [ofApiServer(plane), tenant];
    const names = [...LOCAL, ...facts.etcdIps!, ...etcdMembersOf(plane).flatMap((part) => namesOfService(plane, part))];
    const member: Identity = { signer, commonName: 'etcd', names, usages: ['server', 'client'] };
    return [ofApiServer(plane), tenant, { part: 'etcd', certificates: { member } }];
  },

  cleanUp: [KINDS.secret],
};

export const kubeconfigs: Module = {
  name: 'kubeconfigs',
  title: 'the kubeconfigs',
  needs: ['pki'],
  place: 'management',

  secrets({ facts }) {
    const server = urlOf(facts.apiIp!, API_PORT);
    const admin = { ...client('ca', 'kubernetes-admin'), organizations: ['system:masters'] };
    return [
      { part: 'kubeconfig', kubeconfig: { ...admin, server: urlOf(facts.address!, facts.port!) } },
      { part: 'controllers', kubeconfig: { ...client('ca', 'system:kube-controller-manager'), server } },
      { part: 'scheduler', kubeconfig: { ...client('ca', 'system:kube-scheduler'), server } },
    ];
  },

  cleanUp: [KINDS.secret],
};
