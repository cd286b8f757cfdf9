import { workflowInfo } from '@temporalio/workflow';
import type { Chosen } from '../activities/drills/fetch.js';
import type { ScheduleMark } from '../model/backups/schedules.js';
import { RefloatError, refuseIfAny, type Finding } from '../model/errors.js';
import type { Report } from '../model/operation.js';
import { LATEST, type Drill, type Manifest } from '../model/snapshot.js';
import { countOf } from '../model/units.js';
import { failuresOf } from './engine/failures.js';
import type { Conclusion, Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { findPlace } from './steps/backups/drill-place.js';
import { glance } from './steps/backups/glance.js';
import { standBack } from './steps/backups/stand-back.js';
import { withScratch } from './steps/clean-up.js';

type Drilling = Operation<'snapshotDrill'>;

type Trial = { tookMs: number } & ({ fault: Finding } | { manifest: Manifest; host?: string; etcdVersion: string });

/** Gives the snapshot's own fault. Whatever it throws says nothing of the snapshot, and is not recorded. */
async function tryOut(operation: Drilling, manifest: Manifest): Promise<Trial> {
  const drilled = { operation: operation.id, cluster: operation.target.cluster, manifest };
  const summary = `${manifest.name} could not be drilled. That says nothing against it, so nothing was recorded.`;
  const stopsAs = (outcome: 'failed' | 'refused'): void => void (operation.failure = { outcome, summary });

  // The fetch comes first, so that damage is found even where there is no etcd to run.
  operation.phase('fetch');
  stopsAs('failed');
  const fetched = await operation
    .step(`fetch and verify ${manifest.name}`, { timeout: 'transfer' })
    .fetchDrilled(drilled);
  if ('fault' in fetched) return fetched;

  stopsAs('refused');
  const { host, programs } = await findPlace(operation, manifest);

  operation.phase('drill');
  stopsAs('failed');
  if (host !== undefined) operation.hosts = [{ host, state: 'ran the scratch etcd' }];
  const { fault, tookMs } = await operation
    .step('restore it into a scratch etcd, and read it back', { host, timeout: 'transfer' })
    .restoreDrilled({
      ...drilled,
      plainPath: fetched.plainPath,
      programs,
      host: host === undefined ? undefined : operation.seat(host).host,
    });
  return {
    tookMs: fetched.tookMs + tookMs,
    ...(fault ? { fault } : { manifest, host, etcdVersion: programs.version }),
  };
}

/** A drill needs no host, so they are asked for the cluster's id only when the store holds those of several. */
async function choose(operation: Drilling): Promise<Chosen & { tookMs: number }> {
  const { id, target, options } = operation;
  const request = { operation: id, cluster: target.cluster, wanted: options.snapshot ?? LATEST };
  const { clusterId } = (workflowInfo().memo?.schedule as ScheduleMark | undefined) ?? {};
  const chosen = await operation.step('find the snapshot').chooseDrilled({ ...request, clusterId });
  if (!chosen.isShared) return chosen;
  const { record } = await glance(operation, 'ask the hosts which cluster this is');
  if (record === undefined) return chosen;
  return operation.step("find this cluster's snapshot").chooseDrilled({ ...request, clusterId: record.clusterId });
}

async function drill(operation: Drilling): Promise<Conclusion> {
  const { cluster } = operation.target;
  operation.hosts = [];
  const chosen = await choose(operation);
  const { name } = chosen;
  const trial = 'fault' in chosen ? { ...chosen, tookMs: 0 } : await tryOut(operation, chosen.manifest);

  const record: Drill = {
    version: 1,
    at: new Date().toISOString(),
    operation: operation.id,
    passed: !('fault' in trial),
    durationMs: chosen.tookMs + trial.tookMs,
    ...('fault' in trial && { problem: { code: trial.fault.code, message: trial.fault.message } }),
  };
  const verdict = `${name} ${record.passed ? 'passed' : 'FAILED'} its drill`;
  operation.failure = { outcome: 'failed', summary: `${verdict}, and that could not be recorded in the store.` };
  const unrecorded = await failuresOf(
    operation.step('record the result').recordDrill({ cluster, name, drill: record }),
  );
  if ('fault' in trial) {
    if (unrecorded.length === 0) operation.failure.summary = `${verdict}. Do not rely on it.`;
    throw new RefloatError([trial.fault, ...unrecorded]);
  }
  refuseIfAny(unrecorded);

  const { host, etcdVersion } = trial;
  const { keyCount, revision } = trial.manifest;
  const { at, durationMs } = record;
  return {
    summary:
      `${verdict} in ${(durationMs / 1000).toFixed(1)} s: etcd ${etcdVersion} on ${host ?? 'the worker'} ` +
      `read back ${countOf(keyCount, 'key')} at revision ${revision}.`,
    result: { name, at, durationMs, keyCount, revision, etcdVersion, host },
  };
}

/** Proves a stored snapshot by restoring it into a scratch etcd. It takes no permit, and changes no cluster. */
export function snapshotDrill(input: unknown): Promise<Report> {
  return runOperation('snapshotDrill', input, (operation) =>
    withScratch(operation, drill(operation)).catch((error: unknown) =>
      standBack(operation, error, 'No drill was run.'),
    ),
  );
}
