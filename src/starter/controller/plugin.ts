// Reconciles a ClusterPlugin or a MultiClusterPlugin. Once it is deleted, it is meant for no cluster.
import { sweepJobs } from '../../activities/plugins/job.js';
import { fails, failsBy, isOpen, verdictOnRun, type Verdict } from '../../model/management/conditions.js';
import { LABELS } from '../../model/management/names.js';
import { hasPauseMark, isBeingDeleted, type PluginObject } from '../../model/management/objects.js';
import { assemblePlugin, documentsToReach } from '../../model/management/plugin-assembly.js';
import { pausedVerdict } from '../../model/management/readiness.js';
import type { Run } from '../../model/management/status.js';
import { inputsOf, pluginDueAfter } from '../../model/management/when-to-run.js';
import { hasJob } from '../../model/plugins/job.js';
import { afterRun, planRollout, verdictOnEntries, type Rollout } from '../../model/plugins/rollout.js';
import type { Context } from './context.js';
import { drive, subjectOf, type Wish } from './drive.js';
import { hasFinalizer, report, setFinalizer } from './report.js';

const hasFailures = ({ entries }: Rollout): boolean => entries.some(({ state }) => state === 'Failed');

function judge(plugin: PluginObject, rollout: Rollout, run: Run | undefined, inputs: string): Verdict {
  const reasons = { open: isBeingDeleted(plugin) ? 'Deleting' : 'Installing', done: 'Installed' };
  const standsFailed = run?.inputs === inputs && (hasFailures(rollout) || run.outcome === 'refused');
  return run && (isOpen(run) || (standsFailed && run.outcome !== 'done'))
    ? verdictOnRun(run, reasons)
    : verdictOnEntries(rollout.entries);
}

export async function reconcilePlugin(context: Context, found: PluginObject): Promise<void> {
  const { resources, runs, confinement, backoffMs } = context;
  const isGoing = isBeingDeleted(found);
  if (isGoing && !hasFinalizer(found)) return;
  const plugin = await setFinalizer(context, found, true);
  const { name, namespace } = plugin.metadata;
  const { operation: known, clusters: entries = [] } = plugin.status ?? {};
  const view = resources.cache.view(namespace);
  const assembly = assemblePlugin(plugin, view, confinement);
  const findings = [...assembly.findings, ...(isGoing ? [] : assembly.lacking)];
  const held = findings.length > 0 ? failsBy(findings) : hasPauseMark(plugin) ? pausedVerdict(plugin) : undefined;

  const planned = planRollout(plugin, entries, assembly.digest, view, isOpen(known));
  const { install, uninstall } = planned;
  const names = [...uninstall, ...install.map((one) => one.name)];
  // These make no install out of date, and may mend one that has failed.
  const { uninstall: job, timeout, pullSecrets, dependsOn } = plugin.spec;
  const inputs = inputsOf(plugin, assembly.digest, isGoing, job, timeout, pullSecrets, dependsOn);
  const wish = (): Wish<'pluginApply'> => ({
    cluster: name,
    documents: [...assembly.documents, ...documentsToReach(plugin, names, view, confinement)],
    options: { install, uninstall },
    inputs,
    due: (last) => pluginDueAfter(last, inputs, hasFailures(planned), backoffMs),
  });
  const subject = subjectOf(plugin, 'pluginApply');
  const driven = await drive(context, subject, held || names.length === 0 || isOpen(known) ? undefined : wish());
  const run = driven.run && (await runs.setPaused(driven.run, hasPauseMark(plugin)));
  const isNews = run !== undefined && !isOpen(run) && (isOpen(known) || known?.runId !== run.runId);
  const rollout = isNews ? planRollout(plugin, afterRun(planned.entries, run), assembly.digest, view) : planned;

  // A Job that cannot start would otherwise keep a corrected spec waiting. helm is left to end, or its release is stuck.
  const isOutdated = run?.inputs !== inputs && findings.length === 0 && plugin.spec.helm === undefined;
  const isPointless = rollout.entries.every(({ uid }) => uid === undefined);
  if (isOpen(run) && (isOutdated || isPointless)) await runs.cancel(run);
  if (isGoing && !isOpen(run) && rollout.entries.length === 0) {
    if (hasJob(plugin, 'install') && known) await sweepJobs(namespace, { [LABELS.plugin]: name });
    return void (await setFinalizer(context, plugin, false));
  }
  const queued = driven.waits === undefined ? undefined : fails('Queued', driven.waits);
  const Ready = (!isOpen(run) && (held ?? queued)) || judge(plugin, rollout, run, inputs);
  const installed = rollout.entries.filter(({ state }) => state === 'Installed').length;
  await report(
    context,
    plugin,
    { Ready },
    { operation: run, findings, clusters: rollout.entries, installed: `${installed}/${rollout.entries.length}` },
  );
}
