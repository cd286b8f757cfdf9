import type { DistributionName } from '../model/kubernetes.js';
import type { Distribution, Role } from './distribution.js';
import { etcd } from './etcd/index.js';
import type { Probe } from './host/probe.js';
import { k3s } from './k3s/index.js';
import { kubeadm } from './kubeadm/index.js';
import { rke2 } from './rke2/index.js';

/** Standalone etcd is last, since a Kubernetes server may have that too. */
const BY_NAME: Record<DistributionName, Distribution> = { rke2, k3s, kubeadm, etcd };

export function distributionOf({ distribution }: { distribution: DistributionName }): Distribution {
  return BY_NAME[distribution];
}

/** Everything that is found on a host, likeliest first. */
export async function recogniseAll(probe: Probe): Promise<{ distribution: DistributionName; role: Role }[]> {
  const found = [];
  for (const distribution of Object.keys(BY_NAME) as DistributionName[]) {
    const role = await BY_NAME[distribution].recognise(probe);
    if (role !== undefined) found.push({ distribution, role });
  }
  return found;
}
