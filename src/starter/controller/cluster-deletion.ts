// A deleted cluster resource. Unless its policy says Delete, its machines or pods go on as they are. Its snapshots always stay.
import { deleteSchedule } from '../../activities/schedules/temporal-schedules.js';
import { fullNameOf } from '../../model/documents/selection.js';
import { assemble } from '../../model/management/assembly.js';
import { fails, failsBy, isOpen, verdictOnRun, type Verdict } from '../../model/management/conditions.js';
import { claimedBy, isUntouched, namesakeOf, pausedBy, tenantsOf, usersOfEtcd } from '../../model/management/family.js';
import { refOf, requestsFor, type ClusterObject } from '../../model/management/objects.js';
import { pausedVerdict } from '../../model/management/readiness.js';
import { inputsOf } from '../../model/management/when-to-run.js';
import { SCHEDULE_PURPOSES } from '../../model/wanted-schedule.js';
import { releaseHosts } from './claims.js';
import { rulesOf } from './cluster-kinds.js';
import type { Context } from './context.js';
import { cancelOpen, drive, subjectOf } from './drive.js';
import { hasFinalizer, report, setFinalizer, type Fields } from './report.js';

type Obstacle = Fields & { verdict: Verdict };

const deleting = (message: string): Verdict => fails('Deleting', message);

/** Nothing is left running that would use the resource's Hosts and Secrets. */
async function endOperations(context: Context, cluster: ClusterObject): Promise<Obstacle | undefined> {
  const { operation, hardwareCheck } = cluster.status ?? {};
  const checking = await cancelOpen(context, { resource: cluster, kind: 'hardwareCheck', known: hardwareCheck });
  const applying =
    operation?.kind === 'deleteCluster' ? undefined : await cancelOpen(context, subjectOf(cluster, 'apply'));
  if (applying) return { verdict: deleting('Its apply is being cancelled.'), operation: applying };
  if (checking) return { verdict: deleting('Its hardware check is being cancelled.'), hardwareCheck: checking };
  const view = context.resources.cache.view(cluster.metadata.namespace);
  const busy = requestsFor(refOf(cluster), view).find(({ status }) => isOpen(status?.operation));
  return busy && { verdict: deleting(`It waits for the ${busy.kind} ${busy.metadata.name} to end.`) };
}

async function takeDown(context: Context, cluster: ClusterObject): Promise<Obstacle | undefined> {
  const { name, namespace } = cluster.metadata;
  const view = context.resources.cache.view(namespace);
  const known = cluster.status?.operation?.kind === 'deleteCluster' ? cluster.status.operation : undefined;
  if (
    isUntouched(cluster.status) ||
    known?.outcome === 'done' ||
    (cluster.spec.deletionPolicy !== 'Delete' && !isOpen(known))
  )
    return undefined;

  const { documents, digest, findings } = assemble(cluster, view, context.confinement);
  const rules = rulesOf(cluster);
  // A namespace that is deleted takes a hosted control plane, and with it the Secrets that the rest would need.
  if (findings.length > 0 && !isOpen(known) && (await rules.hasVanished())) return undefined;
  const [user] = usersOfEtcd(cluster, view);
  const pauser = pausedBy(cluster, view);
  const held =
    (user && deleting(`The Cluster ${user.metadata.name} still keeps its data here.`)) ??
    (pauser && pausedVerdict(pauser)) ??
    (findings.length > 0
      ? failsBy(findings, 'It cannot be taken down. With deletionPolicy: Retain it need not be.')
      : undefined);
  const inputs = inputsOf(cluster, digest);
  const wish = { cluster: name, documents, options: { yes: true }, inputs, due: rules.deleteDue };
  const { run, waits } = await drive(
    context,
    { resource: cluster, kind: 'deleteCluster', known },
    held ? undefined : wish,
  );
  if (run === undefined) return { verdict: held ?? fails('Queued', waits ?? ''), findings };
  const verdict = { ...verdictOnRun(run, { open: 'Deleting', done: 'Deleting' }), status: 'False' } as const;
  return { verdict: isOpen(run) ? verdict : (held ?? verdict), operation: run, findings };
}

export async function finalizeCluster(context: Context, cluster: ClusterObject): Promise<void> {
  if (!hasFinalizer(cluster)) return;
  const view = context.resources.cache.view(cluster.metadata.namespace);
  const [tenant] = tenantsOf(cluster, view);
  const obstacle: Obstacle | undefined = tenant
    ? { verdict: deleting(`The HostedCluster ${tenant.metadata.name} still keeps its data here.`) }
    : ((await endOperations(context, cluster)) ?? (await takeDown(context, cluster)));
  if (obstacle) {
    const { verdict, ...fields } = obstacle;
    return report(context, cluster, { Ready: verdict }, fields);
  }

  await context.monitors.end(cluster);
  // Claims and schedules go by name, and are then the namesake's.
  if (namesakeOf(cluster, view) === undefined) {
    for (const purpose of SCHEDULE_PURPOSES)
      await context.runs.inTime((client) => deleteSchedule(client, fullNameOf(cluster), purpose));
    await releaseHosts(context, claimedBy(cluster, view));
  }
  await setFinalizer(context, cluster, false);
}
