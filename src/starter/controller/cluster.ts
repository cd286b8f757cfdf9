// Reconciles a cluster of any kind: one `apply` for each change, and a monitor.
import { pauseHealthChecks } from '../../activities/schedules/temporal-schedules.js';
import { digestOf } from '../../model/digest.js';
import { fullNameOf } from '../../model/documents/selection.js';
import { CONTROL_PLANE_PHASE } from '../../model/hosted/target.js';
import { assemble, type Assembly } from '../../model/management/assembly.js';
import { conditionIn, fails, holds, isOpen, verdictOnRun, type Verdict } from '../../model/management/conditions.js';
import { externalEtcdOf, isUntouched, needlessTo, pausedBy } from '../../model/management/family.js';
import { ANNOTATIONS } from '../../model/management/names.js';
import { refOf, requestsFor, type ClusterObject, type NamespaceView } from '../../model/management/objects.js';
import { appliedVerdict, healthVerdict, pausedVerdict, readyVerdict } from '../../model/management/readiness.js';
import type { Run } from '../../model/management/status.js';
import { inputsOf } from '../../model/management/when-to-run.js';
import { claimHosts, releaseHosts } from './claims.js';
import { rulesOf } from './cluster-kinds.js';
import type { Context } from './context.js';
import { drive, subjectOf, type Driven } from './drive.js';
import { report, setFinalizer } from './report.js';

const NEVER = new Date(0).toISOString();

function waitForEtcd(cluster: ClusterObject, view: NamespaceView): Verdict | undefined {
  const etcd = externalEtcdOf(cluster, view);
  const applied = conditionIn(etcd?.status, 'Applied');
  if (etcd === undefined || (applied?.status === 'True' && applied.observedGeneration === etcd.metadata.generation))
    return undefined;
  return fails('WaitingForEtcd', `The EtcdCluster ${etcd.metadata.name} is applied first.`);
}

/** It changes nothing, so it runs while the cluster is paused too. */
function checkHardware(context: Context, cluster: ClusterObject, { documents }: Assembly): Promise<Driven> {
  const asked = cluster.metadata.annotations?.[ANNOTATIONS.checkHardware];
  const inputs = digestOf(asked ?? null);
  const subject = { resource: cluster, kind: 'hardwareCheck', known: cluster.status?.hardwareCheck } as const;
  if ((asked ?? subject.known) === undefined) return Promise.resolve({});
  const due = (last?: Run): 0 | undefined => (last?.inputs === inputs ? undefined : 0);
  const wish = { cluster: cluster.metadata.name, documents, options: {}, inputs, due } as const;
  return drive(context, subject, asked !== undefined && documents.length > 0 ? wish : undefined);
}

/** It never falls, also when the resource of the last operation is deleted. */
function lastEnding(cluster: ClusterObject, run: Run | undefined, view: NamespaceView): string {
  const ofRequests = requestsFor(refOf(cluster), view).map(({ status }) => status?.operation?.finishedAt);
  return [cluster.status?.observedAfter, run?.finishedAt, ...ofRequests]
    .map((time) => time ?? NEVER)
    .sort()
    .at(-1)!;
}

export async function reconcileCluster(context: Context, found: ClusterObject): Promise<void> {
  const { resources, runs, monitors, confinement } = context;
  const cluster = await setFinalizer(context, found, true);
  const { name, namespace } = cluster.metadata;
  const view = resources.cache.view(namespace);
  const { status = {} } = cluster;
  await claimHosts(context, cluster);
  const assembly = assemble(cluster, view, confinement);
  const { documents } = assembly;
  const rules = rulesOf(cluster);
  const findings = [...assembly.findings, ...assembly.lacking, ...(documents.length > 0 ? rules.check() : [])];
  const pauser = pausedBy(cluster, view);
  const hardware = await checkHardware(context, cluster, assembly);

  const inputs = inputsOf(cluster, assembly.digest, ...rules.moreInputs);
  const awaited = rules.waitsForEtcd ? waitForEtcd(cluster, view) : undefined;
  const held = pauser ? pausedVerdict(pauser) : awaited;
  const options = { yes: true, scheduleQueue: monitors.taskQueue, existed: status.appliedAt !== undefined };
  const wish = { cluster: name, documents, options, inputs, due: rules.applyDue };
  const driven = await drive(context, subjectOf(cluster, 'apply'), findings.length > 0 || held ? undefined : wish);
  const run = driven.run && (await runs.setPaused(driven.run, pauser !== undefined));
  // Pods that cannot start would otherwise keep a corrected spec waiting.
  if (isOpen(run) && run.phase === CONTROL_PLANE_PHASE && run.inputs !== inputs && findings.length === 0)
    await runs.cancel(run);
  if (pauser || conditionIn(status, 'Paused')?.status === 'True')
    await runs.inTime((client) => pauseHealthChecks(client, fullNameOf(cluster), pauser !== undefined));

  const queued = driven.waits === undefined ? undefined : fails('Queued', driven.waits);
  const Applied = appliedVerdict({ findings, inputs, run, held: held ?? queued });
  const Ready = readyVerdict(Applied, run, status);
  const verdicts = {
    Ready,
    Applied,
    Healthy: healthVerdict(status),
    Paused: pauser ? holds('Paused', pausedVerdict(pauser).message) : fails('NotPaused', 'Changes are applied.'),
    HardwareValid: hardware.run && verdictOnRun(hardware.run, { open: 'Checking', done: 'Checked' }),
  };
  const appliedAt = run?.outcome === 'done' ? run.finishedAt : status.appliedAt;
  const touched = (run?.outcome !== undefined && run.outcome !== 'refused') || status.touched;
  await report(context, cluster, verdicts, {
    operation: run,
    hardwareCheck: hardware.run,
    appliedAt,
    touched,
    findings,
  });

  if (Ready.status === 'True' || isUntouched({ appliedAt, touched, operation: run }))
    await releaseHosts(context, needlessTo(cluster, view));
  // While an apply runs, the monitor that there is goes on, and the next begins when it has ended.
  if (documents.length > 0 && !isOpen(run) && !queued)
    await monitors.ensure(cluster, { documents, after: lastEnding(cluster, run, view) }, assembly.digest);
}
