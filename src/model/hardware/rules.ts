import type { AnyCluster, Cluster } from '../resources.js';
import type { Check, Size } from '../spec/hardware.js';
import { toMilliseconds } from '../units.js';
import type { Placed, Role } from './facts.js';

/** The control plane's processors and memory are kubeadm's own limits. */
const SIZES: Record<Role, Size> = {
  controlPlane: { cpus: 2, memoryMiB: 1700, freeGiB: 2 },
  worker: { cpus: 1, memoryMiB: 512, freeGiB: 2 },
  etcd: { cpus: 1, memoryMiB: 256, freeGiB: 0.25 },
};

export const PORTS = { api: 6443, etcdClient: 2379, etcdPeer: 2380, kubelet: 10250 };
const SCHEDULER_AND_CONTROLLERS = [10257, 10259];

const portOf = (url: string | undefined): number | undefined => Number(/:(\d+)\/?$/.exec(url ?? '')?.[1]) || undefined;

/** What a cluster asks of its machines. With no cluster, the defaults. */
export class Rules {
  constructor(
    readonly cluster?: AnyCluster,
    private readonly alsoSkipped: Check[] = [],
  ) {}

  get kubernetes(): Cluster['spec'] | undefined {
    return this.cluster?.kind === 'Cluster' ? this.cluster.spec : undefined;
  }

  get maxClockSkewMs(): number {
    return toMilliseconds(this.cluster?.spec.hardware?.maxClockSkew ?? '1s');
  }

  get maxFdatasyncMs(): number {
    return toMilliseconds(this.cluster?.spec.hardware?.maxFdatasync ?? '10ms');
  }

  /** Whether the kubelet is told to run with swap on. RKE2 and k3s always tell it so. */
  get allowsSwap(): boolean {
    const { distribution = 'kubeadm', kubeadm } = this.kubernetes ?? {};
    return (
      distribution !== 'kubeadm' || (kubeadm?.patches ?? []).some((patch) => /\bfailSwapOn"?:\s*false\b/.test(patch))
    );
  }

  wants(check: Check | undefined): boolean {
    return !check || ![...(this.cluster?.spec.hardware?.skip ?? []), ...this.alsoSkipped].includes(check);
  }

  /** kubeadm reads the names of its checks in any case. */
  ignores(preflightCheck: string): boolean {
    const ignored = this.kubernetes?.kubeadm?.ignorePreflightErrors ?? [];
    return ignored.some((name) => ['all', preflightCheck.toLowerCase()].includes(name.toLowerCase()));
  }

  sizeOf(role: Role = 'worker'): Size {
    return { ...SIZES[role], ...this.cluster?.spec.hardware?.[role === 'worker' ? 'workers' : 'servers'] };
  }

  runsEtcd(role: Role | undefined): boolean {
    return role === 'etcd' || (role === 'controlPlane' && !this.kubernetes?.etcdRef);
  }

  etcdPortsOf({ host: { spec } }: Placed): { client: number; peer: number } {
    return {
      client: portOf(spec.etcd?.clientUrl) ?? PORTS.etcdClient,
      peer: portOf(spec.etcd?.peerUrls?.[0]) ?? PORTS.etcdPeer,
    };
  }

  portsOf(placed: Placed): number[] {
    const { role } = placed;
    return [
      ...(this.runsEtcd(role) ? Object.values(this.etcdPortsOf(placed)) : []),
      ...(role === 'controlPlane' ? [PORTS.api, ...SCHEDULER_AND_CONTROLLERS] : []),
      ...(role === 'etcd' ? [] : [PORTS.kubelet]),
    ];
  }
}
