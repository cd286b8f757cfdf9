import { loadDocuments } from '../../../activities/local/documents.js';
import { whoAmI } from '../../../activities/local/who.js';
import { documentsOf } from '../../../model/documents/selection.js';
import { checkAgainst, resolveTarget } from '../../../model/documents/target.js';
import { RefloatError } from '../../../model/errors.js';
import {
  type OperationInput,
  type OperationKind,
  optionSchemas,
  type OptionsOf,
  type Report,
} from '../../../model/operation.js';
import { isMeantFor, pluginsIn } from '../../../model/plugins/plugins.js';
import type { Document } from '../../../model/resources.js';
import { timeoutsSchema } from '../../../model/spec/timeouts.js';
import { workflowIdOf } from '../../operations/request.js';
import { launchRunner } from '../../runner/launch.js';
import { watcherSeat } from '../../runner/registry.js';
import { findService } from '../../temporal/service.js';
import type { OperationFlags } from '../flags/common.js';
import { note } from '../output.js';
import { agreementNeeded, isInteractive } from '../prompt.js';
import type { Ending, FollowOptions } from './follow.js';
import { prepareHosts } from './prepare-hosts.js';
import { withSession } from './session.js';

interface Variations {
  /** Changes the file's documents before the cluster is chosen from them. */
  reshape?: (all: Document[]) => Document[];
  /** In place of the file's cluster, for a workflow that needs none. */
  subject?: { cluster?: string; documents: Document[] };
  /** The file's plugins for the cluster go with its documents. */
  withPlugins?: boolean;
  /** The caller prints the report, and sets the exit code. */
  keepsReport?: boolean;
}

async function subjectIn(
  file: string,
  clusterName: string | undefined,
  { reshape = (all) => all, withPlugins }: Variations,
): Promise<Pick<OperationInput, 'cluster' | 'documents'>> {
  const all = reshape(await loadDocuments(file));
  const target = resolveTarget(all, clusterName);
  const plugins = withPlugins ? pluginsIn(all).filter((plugin) => isMeantFor(plugin, target.cluster)) : [];
  return { cluster: target.name, documents: [...documentsOf(target, all), ...plugins] };
}

async function buildInput(
  kind: OperationKind,
  clusterName: string | undefined,
  flags: OperationFlags,
  options: object,
  variations: Variations,
): Promise<OperationInput> {
  const timeouts = flags.timeout && checkAgainst(timeoutsSchema, flags.timeout, '--timeout');
  const { cluster, documents } = variations.subject ?? (await subjectIn(flags.file, clusterName, variations));
  return {
    version: 1,
    cluster,
    documents,
    options: checkAgainst(optionSchemas[kind], { ...options, timeouts, startedBy: whoAmI() }, 'options'),
  };
}

function becomeWatcher(workflowId: string): void {
  const { pid, who } = watcherSeat(workflowId).claim();
  if (pid === process.pid) return;
  throw new RefloatError({
    code: 'OPERATION_IN_PROGRESS',
    message: `${who} is already running this command, as process ${pid}.`,
    remedy: `Wait for it to end, or follow it with \`refloat ops watch ${workflowId}\`.`,
  });
}

function followOptions(isAgreed: boolean, isPlanOnly: boolean, { detach }: OperationFlags): FollowOptions {
  if (isPlanOnly) return { approval: 'ignore', hidePlan: true };
  if (isAgreed) return { approval: 'give', detachWhen: detach ? 'begun' : undefined };
  return { approval: isInteractive() ? 'ask' : 'leave', detachWhen: detach ? 'approved' : undefined };
}

function refusePlan(ending: Ending): Ending {
  if (!('report' in ending) || ending.report.outcome !== 'planned') return ending;
  const { findings } = agreementNeeded();
  const summary = 'Nothing was changed.';
  return {
    report: { ...ending.report, outcome: 'refused', code: 'CONFIRMATION_REQUIRED', summary, findings, next: [] },
  };
}

/** Runs one workflow from the command line to its end: prints its report, and sets the exit code. One left open has none. */
export async function runOperation<Kind extends OperationKind>(
  kind: Kind,
  clusterName: string | undefined,
  flags: OperationFlags,
  options: OptionsOf<Kind>,
  variations: Variations = {},
): Promise<Report | undefined> {
  const { yes, dryRun } = options as { yes?: boolean; dryRun?: boolean };
  const needsAgreement = 'yes' in optionSchemas[kind].shape && !yes && !dryRun;
  // With nobody to ask, the plan is still worth seeing.
  const isUnanswerable = needsAgreement && !isInteractive() && !flags.detach;
  const isPlanOnly = Boolean(dryRun) || isUnanswerable;
  const isAgreed = !needsAgreement || isUnanswerable;
  const input = await buildInput(
    kind,
    clusterName,
    flags,
    { ...options, ...(isPlanOnly && { dryRun: true }) },
    variations,
  );
  const workflowId = workflowIdOf(kind, input);
  becomeWatcher(workflowId);

  // Each of these takes most of a second, so they overlap.
  const starting = findService(flags, note);
  starting.catch(() => undefined);
  const runner = flags.taskQueue === undefined ? launchRunner(workflowId) : undefined;
  try {
    if (runner) await prepareHosts(kind, input);
    const [{ startOrAttach }, { follow }, { finish }] = await Promise.all([
      import('./start.js'),
      import('./follow.js'),
      import('./ending.js'),
    ]);
    return await withSession(starting, async (session) => {
      const { taskQueue } = flags;
      const operation = await startOrAttach(session, { kind, workflowId, input, isAgreed, taskQueue, runner });
      const followed = await follow(session, operation, followOptions(isAgreed, isPlanOnly, flags));
      const ending = isUnanswerable ? refusePlan(followed) : followed;
      const report = 'report' in ending ? ending.report : undefined;
      if (!report || !variations.keepsReport) finish(session, flags, ending, { withPlan: isPlanOnly });
      return report;
    });
  } finally {
    runner?.dismiss();
  }
}
