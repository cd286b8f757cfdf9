// Hosts and their facts, for tests of the hardware checks' decisions.
import { Rules } from '../../src/model/hardware/rules.js';

export const GIB = 1024 ** 3;

export const hostNamed = (name, spec = {}, labels = {}) => ({
  kind: 'Host',
  metadata: { name, labels },
  spec: { address: `10.0.0.${name.match(/\d+/)?.[0] ?? 1}`, ...spec },
});

/** Of a host with nothing wrong. */
export const factsOf = ({ metadata: { name }, spec }, changes) => ({
  host: name,
  system: 'Linux',
  kernel: '6.1.0-18-amd64',
  arch: 'amd64',
  isRoot: true,
  hasSystemd: true,
  cpus: 4,
  memoryBytes: 8 * GIB,
  swapBytes: 0,
  space: { folder: '/var/lib/etcd', freeBytes: 50 * GIB },
  disks: ['vda', 'nvme0n1'],
  macs: ['0a:00:00:00:00:01'],
  networks: [{ device: 'eth0', cidr: `${spec.address}/24` }],
  resolved: [],
  modules: { overlay: 'loaded', br_netfilter: 'loaded' },
  forwards: true,
  cgroups: { version: 2, controllers: ['cpu', 'cpuset', 'memory', 'pids'] },
  busyPorts: [22],
  clockAhead: { least: -50, most: 50 },
  machineId: `id of ${name}`,
  ...changes,
});

export function examined(name, role, { spec, stays = false, ...changes } = {}) {
  const host = hostNamed(name, spec);
  return { host, role, stays, facts: factsOf(host, changes) };
}

export const clusterWith = ({ controlPlane, ...spec } = {}) => ({
  kind: 'Cluster',
  metadata: { name: 'main' },
  spec: {
    distribution: 'kubeadm',
    version: '1.33.4',
    controlPlane: { hostSelector: { matchLabels: {} }, endpoint: '10.0.0.200', ...controlPlane },
    ...spec,
  },
});

export const rulesWith = (spec) => new Rules(clusterWith(spec));

export const briefly = (findings) =>
  findings.map(({ host, severity, code }) => [host, severity, code].filter(Boolean).join(' '));
