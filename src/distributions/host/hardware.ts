import type { HostFacts, NodeFacts, Placed } from '../../model/hardware/facts.js';
import type { Rules } from '../../model/hardware/rules.js';
import type { Instruction } from '../../model/instruction.js';
import type { Host } from '../../model/resources.js';
import { pathsOf } from '../etcd/build/blueprint.js';
import { factsIn, scripted } from './scripted.js';

const RELEASE_ARCH: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64' };

export interface Look {
  host: Host;
  /** Where its data goes. The folder need not exist yet. */
  folder: string;
  timeSyncs: boolean;
}

export function dataFolderOf({ host, role }: Pick<Placed, 'host' | 'role'>, rules: Rules): string {
  const { distribution = 'kubeadm' } = rules.kubernetes ?? {};
  if (role === 'etcd') return pathsOf(host).walDir ?? pathsOf(host).dataDir;
  if (distribution !== 'kubeadm') return `/var/lib/rancher/${distribution}`;
  return rules.runsEtcd(role) ? '/var/lib/etcd' : '/var/lib/containerd';
}

export function hardwareSurvey({ host: { spec }, folder, timeSyncs }: Look): Instruction {
  return scripted(
    'hardware',
    ['host/hardware'],
    ['hardware', spec.address, spec.disk ?? '', folder, timeSyncs ? 'yes' : ''],
    {},
  );
}

type Facts = ReturnType<typeof factsIn>;

function nodeIn({ text, has }: Facts): NodeFacts | undefined {
  if (!has('authority')) return undefined;
  return {
    authority: text('authority'),
    hasApiServer: has('apiServer'),
    server: text('server') || undefined,
    version: /v(\d+\.\d+\.\d+)/.exec(text('kubelet'))?.[1],
    allowsSwap: has('allowsSwap'),
  };
}

function syncsIn({ all, text }: Facts): HostFacts['fdatasync'] {
  const seconds = all('sync')
    .map(Number)
    .sort((a, b) => a - b);
  if (text('syncFault') || seconds.length === 0) return { fault: text('syncFault') || 'not one sync ended in time' };
  return { p99Ms: seconds[Math.ceil(0.99 * seconds.length) - 1]! * 1000, samples: seconds.length };
}

/** The script ran some time between `sent` and `received`. A `date` with no nanoseconds rounds down. */
function clockIn({ all }: Facts, sent: number, received: number): HostFacts['clockAhead'] {
  const [first = '', last = ''] = all('clock');
  const rounding = /\.\d+$/.test(first) ? 1 : 1000;
  return {
    least: Math.floor(parseFloat(last) * 1000 - received) - 1,
    most: Math.ceil(parseFloat(first) * 1000 - sent) + rounding,
  };
}

export function parseHardware(
  output: string,
  { host, folder, timeSyncs }: Look,
  sent: number,
  received: number,
): HostFacts {
  const facts = factsIn(output);
  const { all, text, has } = facts;
  const distinct = (name: string): string[] => [...new Set(all(name))];
  const pairs = (name: string): [string, string][] => all(name).map((line) => line.split(' ') as [string, string]);
  const [system = '', kernel = '', machine = ''] = text('uname').split(' ');
  return {
    host: host.metadata.name,
    system,
    kernel,
    arch: RELEASE_ARCH[machine] ?? machine,
    isRoot: text('uid') === '0',
    hasSystemd: has('systemd'),
    cpus: Number(text('cpus')),
    memoryBytes: Number(text('MemTotal')) * 1024,
    swapBytes: Number(text('SwapTotal')) * 1024,
    space: { folder, freeBytes: Number(/ (\d+) +[\d-]+%? +\//.exec(all('df')[1] ?? '')?.[1] ?? 0) * 1024 },
    disks: all('disk'),
    namedDisk: (text('namedDisk') || undefined) as HostFacts['namedDisk'],
    macs: distinct('mac').filter((mac) => /[1-9a-f]/.test(mac)),
    networks: pairs('network').map(([device, cidr]) => ({ device, cidr })),
    resolved: distinct('resolved'),
    routeDevice: text('routeDevice') || undefined,
    modules: Object.fromEntries(pairs('module')) as HostFacts['modules'],
    forwards: text('forwards') === '1',
    cgroups: { version: has('unified') ? 2 : 1, controllers: all('controllers').flatMap((line) => line.split(' ')) },
    busyPorts: distinct('busyPort').map((port) => parseInt(port, 16)),
    clockAhead: clockIn(facts, sent, received),
    machineId: text('machineId') || undefined,
    productUuid: text('productUuid') || undefined,
    node: nodeIn(facts),
    fdatasync: timeSyncs ? syncsIn(facts) : undefined,
  };
}
