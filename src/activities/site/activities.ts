import { bundlePath } from '../../distributions/host/files.js';
import { siteFiles } from '../../distributions/host/site.js';
import { distributionOf } from '../../distributions/index.js';
import type { ApiContact } from '../../model/contact.js';
import type { Layout, WorkerOutcome } from '../../model/kubernetes.js';
import type { UploadSeat } from '../../model/permit.js';
import type { AnyCluster } from '../../model/resources.js';
import type { Relocation, Renames } from '../../model/site/site.js';
import type { Manifest } from '../../model/snapshot.js';
import { stateDirOf } from '../../model/survey.js';
import { requireStore } from '../store/store-of.js';
import { uploadFiles } from '../hosts/files.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { resolveReference } from '../local/references.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { keysOnWorker } from '../pki/find-authority.js';
import type { InspectRequest } from './inspect.js';
import { rewriteObjects } from './objects.js';
import { readSaved, type Saved } from './saved.js';
import type { MoveWorkersRequest } from './workers.js';

export interface Backup {
  cluster: AnyCluster;
  manifest: Manifest;
}

export interface SiteActivities {
  inspectSite: Activity<InspectRequest, Relocation>;
  /** One activity for all hosts, so that a CA that it has to make is the same on each. */
  uploadSite: Activity<Backup & { layout: Layout; relocation: Relocation; seats: Omit<UploadSeat, 'to'>[] }, void>;
  /** Gives the other ConfigMaps that name an old address. */
  rewriteObjects: Activity<ApiContact & { layout: Layout; renames: Renames }, string[]>;
  moveWorkers: Activity<Backup & MoveWorkersRequest, WorkerOutcome[]>;
}

/** A CA key that the backup lacks may be at hand by now. One that the file names and is lost matters only if needed. */
async function open({ cluster, manifest }: Backup): Promise<Saved> {
  const saved = await readSaved(requireStore(cluster), manifest);
  for (const reference of keysOnWorker(cluster)) {
    await resolveReference(reference, 'A CA key').then(
      (key) => saved.secrets?.authorityKeys.push(key),
      () => undefined,
    );
  }
  return saved;
}

/** What issues certificates is slow to load, and most operations never need it. */
export function siteActivities(pool: SshPool): SiteActivities {
  return {
    inspectSite: durable(async (request, { signal }) => {
      const { inspectSite } = await import('./inspect.js');
      return inspectSite(pool, await open({ ...request, cluster: request.target.cluster }), request, signal);
    }),
    uploadSite: durable(async ({ layout, relocation, seats, ...backup }, { signal }) => {
      const { furnishings } = await import('./furnish.js');
      const { byHost } = await furnishings(await open(backup), layout, relocation);
      // In turn, so that no upload of a failed try is still under way during the next.
      for (const { number, ...seat } of seats) {
        const to = bundlePath(siteFiles(stateDirOf(seat.host), seat.operation));
        await uploadFiles(journalOf(pool, seat, signal), { number, to }, byHost.get(seat.host.metadata.name) ?? []);
      }
    }),
    rewriteObjects: durable(async (request, { signal }) => {
      await journalOf(pool, request, signal).confirm();
      const api = new KubernetesApi(pool.shell(request.host), request.api);
      return rewriteObjects(api, distributionOf(request.layout).rebuilding.objects ?? {}, request);
    }),
    moveWorkers: durable(async (request, { signal }) => {
      const { moveWorkers } = await import('./workers.js');
      return moveWorkers(pool, await open(request), request, signal);
    }),
  };
}
