import { dueKubeletCertificates, type Inventory } from '../../model/certificates.js';
import type { Finding } from '../../model/errors.js';
import type { WorkerOutcome } from '../../model/kubernetes.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { takeInventory, type InventoryRequest } from './inventory.js';
import { renewKubelets, type KubeletRequest } from './kubelets.js';

export interface CertificateActivities {
  readCertificates: Activity<InventoryRequest, Inventory>;
  /** Gives names alone, since a cluster may have hundreds of workers. */
  findDueKubelets: Activity<InventoryRequest & { withinMs: number }, { due: string[]; unseen: Finding[] }>;
  renewKubelets: Activity<KubeletRequest, WorkerOutcome[]>;
}

export function certificateActivities(pool: SshPool): CertificateActivities {
  return {
    readCertificates: durable((request, { signal, limits }) =>
      takeInventory(pool, request, limits.reconnectMs, signal),
    ),
    findDueKubelets: durable(async (request, { signal }) => {
      const { seen, unseen } = await takeInventory(pool, request, 0, signal);
      const due = seen.filter((host) => dueKubeletCertificates(host, request.withinMs).length > 0);
      const unreadable = seen.filter((host) => !due.includes(host)).flatMap(({ problems }) => problems.slice(0, 1));
      return { due: due.map(({ host }) => host), unseen: [...unseen, ...unreadable] };
    }),
    renewKubelets: durable((request, { signal }) => renewKubelets(pool, request, signal)),
  };
}
