// A deleted cluster resource. Unless its policy says Delete, its machines or pods go on as they are. Its snapshots always stay.
import { readLedger } from '../../activities/hosted/record.js';
import { deleteSchedule } from '../../activities/schedules/temporal-schedules.js';
import { digestOf } from '../../model/digest.js';
import { fullNameOf } from '../../model/documents/selection.js';
import { siteOf } from '../../model/hosted/target.js';
import { assemble } from '../../model/management/assembly.js';
import { fails, failsBy, isOpen, verdictOnRun, type Verdict } from '../../model/management/conditions.js';
import {
  claimedBy,
  familyKeyOf,
  isUntouched,
  namesakeOf,
  pausedBy,
  tenantsOf,
  usersOfEtcd,
} from '../../model/management/family.js';
import { ANNOTATIONS } from '../../model/management/names.js';
import { refOf, requestsFor, type ClusterObject } from '../../model/management/objects.js';
import { pausedVerdict } from '../../model/management/readiness.js';
import type { Run } from '../../model/management/status.js';
import { dueAfter, hostedDueAfter } from '../../model/management/when-to-run.js';
import { SCHEDULE_PURPOSES } from '../../model/wanted-schedule.js';
import { releaseHosts } from './claims.js';
import type { Context } from './context.js';
import { cancelOpen, drive } from './drive.js';
import { hasFinalizer, report, setFinalizer, type Fields } from './report.js';

type Obstacle = Fields & { verdict: Verdict };

const deleting = (message: string): Verdict => fails('Deleting', message);

/** Nothing is left running that would use the resource's Hosts and Secrets. */
async function endOperations(context: Context, cluster: ClusterObject): Promise<Obstacle | undefined> {
  const { operation, hardwareCheck } = cluster.status ?? {};
  const subject = { resource: cluster, family: familyKeyOf(cluster) };
  const checking = await cancelOpen(context, { ...subject, kind: 'hardwareCheck', known: hardwareCheck });
  const applying =
    operation?.kind === 'deleteCluster'
      ? undefined
      : await cancelOpen(context, { ...subject, kind: 'apply', known: operation });
  if (applying) return { verdict: deleting('Its apply is being cancelled.'), operation: applying };
  if (checking) return { verdict: deleting('Its hardware check is being cancelled.'), hardwareCheck: checking };
  const view = context.resources.cache.view(cluster.metadata.namespace);
  const busy = requestsFor(refOf(cluster), view).find(({ status }) => isOpen(status?.operation));
  return busy && { verdict: deleting(`It waits for the ${busy.kind} ${busy.metadata.name} to end.`) };
}

async function takeDown(context: Context, cluster: ClusterObject): Promise<Obstacle | undefined> {
  const { name, namespace, annotations } = cluster.metadata;
  const view = context.resources.cache.view(namespace);
  const known = cluster.status?.operation?.kind === 'deleteCluster' ? cluster.status.operation : undefined;
  if (
    isUntouched(cluster.status) ||
    known?.outcome === 'done' ||
    (cluster.spec.deletionPolicy !== 'Delete' && !isOpen(known))
  )
    return undefined;

  const { documents, digest, findings } = assemble(cluster, view, context.confinement);
  // A namespace that is deleted takes the control plane, and with it the Secrets that the rest would need.
  const isHosted = cluster.kind === 'HostedCluster';
  if (isHosted && findings.length > 0 && !isOpen(known) && !(await readLedger(siteOf(cluster))).record)
    return undefined;
  const [user] = usersOfEtcd(cluster, view);
  const pauser = pausedBy(cluster, view);
  const held =
    (user && deleting(`The Cluster ${user.metadata.name} still keeps its data here.`)) ??
    (pauser && pausedVerdict(pauser)) ??
    (findings.length > 0
      ? failsBy(findings, 'It cannot be taken down. With deletionPolicy: Retain it need not be.')
      : undefined);
  const inputs = digestOf([digest, annotations?.[ANNOTATIONS.retry]]);
  const due = (last?: Run): number | undefined =>
    isHosted ? hostedDueAfter(last, inputs, context.backoffMs, {}) : dueAfter(last, inputs, context.backoffMs);
  const wish = { cluster: name, documents, options: { yes: true }, inputs, due } as const;
  const { run, waits } = await drive(
    context,
    { resource: cluster, family: familyKeyOf(cluster), kind: 'deleteCluster', known },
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
