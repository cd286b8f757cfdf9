import { leafSet } from '../../distributions/etcd/leaves.js';
import { bundlePath } from '../../distributions/host/files.js';
import { dueKubeletCertificates, type Inventory } from '../../model/certificates/inventory.js';
import type { Leaf } from '../../model/certificates/reissue.js';
import type { Finding } from '../../model/errors.js';
import type { WorkerOutcome } from '../../model/kubernetes.js';
import type { UploadSeat } from '../../model/permit.js';
import { stateDirOf } from '../../model/survey.js';
import { uploadFiles } from '../hosts/files.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { takeInventory, type InventoryRequest } from './inventory.js';
import { renewKubelets, type KubeletRequest } from './kubelets.js';
import { authoritiesOf, inspectLeaves, reissueLeaves, type LeavesRequest } from './leaves.js';
import { requireNewCertificates, type PresentedRequest } from './presented.js';

export interface CertificateActivities {
  readCertificates: Activity<InventoryRequest, Inventory>;
  /** Gives names alone, since a cluster may have hundreds of workers. */
  findDueKubelets: Activity<InventoryRequest & { withinMs: number }, { due: string[]; unseen: Finding[] }>;
  renewKubelets: Activity<KubeletRequest, WorkerOutcome[]>;
  inspectLeaves: Activity<LeavesRequest, Leaf[]>;
  /** Signs and uploads in one, so that no CA key and no file's content enters history. */
  uploadLeaves: Activity<LeavesRequest & { uploads: (Omit<UploadSeat, 'to'> & { files: string[] })[] }, void>;
  requireNewCertificates: Activity<PresentedRequest, void>;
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
    inspectLeaves: durable((request) => inspectLeaves(pool, request)),
    uploadLeaves: durable(async ({ uploads, ...request }, { signal }) => {
      const authorities = await authoritiesOf(pool, request);
      // In turn, so that no upload of a failed try is still under way during the next.
      for (const { number, files, ...seat } of uploads) {
        const renewed = await reissueLeaves(pool.shell(seat.host), authorities, files);
        const to = bundlePath(leafSet({ stateDir: stateDirOf(seat.host) }, seat.operation));
        await uploadFiles(journalOf(pool, seat, signal), { number, to }, renewed);
      }
    }),
    requireNewCertificates: durable((request) => requireNewCertificates(pool.shell(request.host), request)),
  };
}
