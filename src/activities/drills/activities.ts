import { existsSync } from 'node:fs';
import { snapshotBefore, type Counted } from '../../model/drills/key-count.js';
import { choosePrograms } from '../../model/drills/place.js';
import { faultOf, type DrillPrograms } from '../../model/drills/verdict.js';
import type { Finding } from '../../model/errors.js';
import type { AnyCluster, Host } from '../../model/resources.js';
import type { Drill, Manifest } from '../../model/snapshot.js';
import { stateDirOf } from '../../model/survey.js';
import { scratchFolder } from '../backups/scratch.js';
import { requireStore } from '../store/store-of.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity, type Call } from '../temporal/durable.js';
import { choose, fetchVerified, type Chosen, type Drilled, type Wanted } from './fetch.js';
import { installedIn } from './programs.js';
import { readBack } from './scratch-etcd.js';

/** Measured where the work is done, so that a wait for a worker is no part of it. */
type Timed<Result> = Result & { tookMs: number };

interface Trial extends Drilled {
  plainPath: string;
  programs: DrillPrograms;
  /** Absent for the worker. */
  host?: Host;
}

export interface DrillActivities {
  chooseDrilled: Activity<Wanted, Timed<Chosen>>;
  fetchDrilled: Activity<Drilled, Timed<{ plainPath: string } | { fault: Finding }>>;
  findDrillPrograms: Activity<{ folder?: string; etcdVersion: string }, DrillPrograms | { lacks: string }>;
  restoreDrilled: Activity<Trial, Timed<{ fault?: Finding }>>;
  recordDrill: Activity<{ cluster: AnyCluster; name: string; drill: Drill }, void>;
  findSnapshotBefore: Activity<{ cluster: AnyCluster; manifest: Manifest }, Counted | undefined>;
}

async function timed<Result>(work: () => Promise<Result>): Promise<Timed<Result>> {
  const began = performance.now();
  const result = await work();
  return { ...result, tookMs: Math.ceil(performance.now() - began) };
}

async function restore(pool: SshPool, trial: Trial, call: Call): Promise<{ fault?: Finding }> {
  const { operation, manifest, programs, host, plainPath } = trial;
  // Another worker may have fetched it.
  const fetched = existsSync(plainPath) ? { plainPath } : await fetchVerified(trial, call);
  if ('fault' in fetched) return fetched;
  const shell = host && pool.shell(host);
  const folder = host ? stateDirOf(host) : await scratchFolder(operation);
  return {
    fault: faultOf(manifest, await readBack({ shell, folder, programs }, fetched.plainPath, manifest.revision, call)),
  };
}

export function drillActivities(pool: SshPool): DrillActivities {
  return {
    chooseDrilled: durable((request) => timed(() => choose(request))),
    fetchDrilled: durable((drilled, call) => timed(() => fetchVerified(drilled, call))),
    findDrillPrograms: durable(async ({ folder, etcdVersion }) =>
      choosePrograms(await installedIn(folder), etcdVersion),
    ),
    restoreDrilled: durable((trial, call) => timed(() => restore(pool, trial, call))),
    recordDrill: durable(({ cluster, name, drill }) => requireStore(cluster).recordDrill(name, drill)),
    findSnapshotBefore: durable(async ({ cluster, manifest }) =>
      snapshotBefore(manifest, (await requireStore(cluster).list()).snapshots),
    ),
  };
}
