// The Services come first, since their addresses go into the certificates.
import { valueAt } from '../model/documents/problem.js';
import type { KubeObject } from '../model/kube-object.js';
import { DEFAULT_NETWORK } from '../model/spec/kubeadm.js';
import type { Live, Module, Plane } from './module.js';
import { checkNetworks } from './networks.js';
import { KINDS, labelsOf, managed, nameOfPart, problem } from './objects.js';

export const API_PORT = 6443;
export const ETCD_PORTS = { client: 2379, peer: 2380, metrics: 2381 };

/** Leaves room for a part, and for the suffixes that Kubernetes gives pods. */
const NAME = /^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$/;

function addressOf({ objects: [api], nodeAddresses }: Live, { spec, record }: Plane): string | undefined {
  const { address, service } = spec.apiServer!;
  if (address !== undefined) return address;
  if (service === 'ClusterIP') return valueAt(api, ['spec', 'clusterIP']) as string;
  // Workers go on using the address that they joined by.
  if (service === 'NodePort') return record.address ?? nodeAddresses[0];
  const given = valueAt(api, ['status', 'loadBalancer', 'ingress', 0]) as
    { ip?: string; hostname?: string } | undefined;
  return given?.hostname ?? given?.ip;
}

/** The parts of the names of its own etcd's pods, and of their Services. */
export function etcdMembersOf({ spec }: Plane): string[] {
  return Array.from({ length: spec.etcd?.replicas ?? 0 }, (_, index) => `etcd-${index}`);
}

/**
 * Each member has an address that outlasts its pod. By a headless Service's cached names, two members that have just
 * restarted would look for each other at their old addresses, and the third's restart would cost the quorum.
 */
function memberService(plane: Plane, part: string): KubeObject {
  const spec = {
    selector: { 'statefulset.kubernetes.io/pod-name': nameOfPart(plane, part) },
    ports: (['client', 'peer'] as const).map((name) => ({ name, port: ETCD_PORTS[name], protocol: 'TCP' })),
    // No member is ready until they have found each other.
    publishNotReadyAddresses: true,
  };
  return managed(KINDS.service, plane, part, { spec });
}

export const services: Module = {
  name: 'services',
  title: 'the Services',
  needs: [],
  place: 'management',
  defaults: ({ network, apiServer }) => ({
    network: { ...DEFAULT_NETWORK, dnsDomain: 'cluster.local', ...network },
    apiServer: { service: 'ClusterIP', ...apiServer },
  }),
  fixed: ['network.pods', 'network.services', 'network.dnsDomain'],

  checkCreate(spec, { name }) {
    const { service, nodePort } = spec.apiServer!;
    const rule = 'must begin with a letter, and have at most 40 lower-case letters, digits and "-"';
    const problems = checkNetworks(spec);
    if (!NAME.test(name)) problems.push(problem('FIELD_INVALID', 'metadata.name', rule, 'Choose another.'));
    if (nodePort !== undefined && service !== 'NodePort')
      problems.push(
        problem('FIELD_CONFLICT', 'spec.apiServer.nodePort', `has no effect with ${service}`, 'Remove it.'),
      );
    return problems;
  },

  render(plane) {
    const { service: type, serviceAnnotations } = plane.spec.apiServer!;
    const nodePort = type === 'NodePort' ? (plane.spec.apiServer!.nodePort ?? plane.record.nodePort) : undefined;
    const ports = [{ name: 'https', port: API_PORT, protocol: 'TCP', nodePort }];
    const ofApi = { type, ports, selector: labelsOf(plane, 'api-server') };
    const api = managed(KINDS.service, plane, 'api', { spec: ofApi }, serviceAnnotations);
    return [api, ...etcdMembersOf(plane).map((part) => memberService(plane, part))];
  },

  wantsNodes: ({ spec: { apiServer }, record }) =>
    apiServer?.service === 'NodePort' && (apiServer.address ?? record.address) === undefined,

  lack(live, plane) {
    if (addressOf(live, plane) !== undefined) return undefined;
    const why =
      plane.spec.apiServer?.service === 'NodePort' ? 'no management Node is Ready' : 'its load balancer has no address';
    return `${why}, and spec.apiServer.address is not set`;
  },

  learn(live, plane) {
    const [api, ...members] = live.objects.map(
      ({ spec }) => spec as { clusterIP: string; ports: { nodePort?: number }[] },
    );
    const port = plane.spec.apiServer?.service === 'NodePort' ? api!.ports[0]!.nodePort : API_PORT;
    return {
      apiIp: api!.clusterIP,
      etcdIps: members.map(({ clusterIP }) => clusterIP),
      address: addressOf(live, plane),
      port,
    };
  },

  cleanUp: [KINDS.service],
};
