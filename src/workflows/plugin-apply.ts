import { ApplicationFailure, CancellationScope } from '@temporalio/workflow';
import { checkAgainst, checkDocuments, resolveTarget } from '../model/documents/target.js';
import { describeFinding, RefloatError, type Finding } from '../model/errors.js';
import { optionSchemas, type OptionsOf, type Report } from '../model/operation.js';
import { timeoutOf } from '../model/plugins/helm.js';
import { hasJob, type PluginAction } from '../model/plugins/job.js';
import { isTogether, pluginsIn } from '../model/plugins/plugins.js';
import type { PluginOutcome } from '../model/plugins/rollout.js';
import type { Document, Plugin } from '../model/resources.js';
import { resolveTimeouts } from '../model/timeouts.js';
import { listOf } from '../model/units.js';
import { asRefloatError, distinct, failuresOf, hasCode } from './engine/failures.js';
import type { OperatorConsole } from './engine/operator-console.js';
import { begin, inputSchema, operationId } from './engine/run-operation.js';
import { Steps } from './engine/steps.js';

/** For an earlier run's pod to end, and for the failure to be explained. */
const MARGIN_MS = 300_000;
/** The controller tries again later, so one cluster that is down need not keep its turn for long. */
const RECONNECT_MS = 30_000;

class Rollout {
  readonly outcomes: PluginOutcome[] = [];
  readonly findings: Finding[] = [];

  constructor(
    private readonly id: string,
    private readonly plugin: Plugin,
    private readonly documents: Document[],
    private readonly steps: Steps,
    private readonly operator: OperatorConsole,
  ) {}

  /** A batch runs to its end, and none begins after a failure. */
  async inBatches(action: PluginAction, clusters: { name: string; revision?: string }[]): Promise<void> {
    const { plugin } = this;
    const size = isTogether(plugin)
      ? clusters.length
      : (plugin.kind === 'MultiClusterPlugin' && plugin.spec.batchSize) || 1;
    for (let start = 0; start < clusters.length && this.findings.length === 0; start += size) {
      await this.operator.pauseIfAsked();
      this.operator.show({ phase: action });
      const batch = clusters.slice(start, start + size);
      const runs = (isTogether(plugin) ? [batch] : batch.map((one) => [one])).map(async (group) => {
        const names = group.map(({ name }) => name);
        const findings = await failuresOf(this.run(action, names));
        this.findings.push(
          ...findings.map((finding) => ({ ...finding, host: group.length === 1 ? names[0] : undefined })),
        );
        const state = findings.length > 0 ? 'Failed' : action === 'install' ? 'Installed' : 'Uninstalled';
        this.outcomes.push(...group.map((one) => ({ ...one, state }) as const));
      });
      await Promise.all(runs);
    }
  }

  private async run(action: PluginAction, clusters: string[]): Promise<void> {
    const { id: operation, plugin, steps } = this;
    const waitMs = timeoutOf(plugin);
    const title = `${action} ${action === 'install' ? 'in' : 'from'} ${listOf(clusters)}`;
    const step = steps.named(title, { timeoutMs: waitMs + MARGIN_MS, reconnectMs: RECONNECT_MS });
    if (!hasJob(plugin, 'install')) {
      const request = {
        operation,
        target: resolveTarget(this.documents, clusters[0]),
        name: plugin.metadata.name,
        waitMs,
      };
      return step.setPlugin({ ...request, plugin: action === 'install' ? plugin : undefined });
    }
    const job = { operation, plugin, action, clusters };
    const sweep = (): Promise<unknown> =>
      CancellationScope.nonCancellable(() => failuresOf(steps.named(undefined).sweepPluginJobs(job)));
    try {
      if (hasJob(plugin, action)) await step.runPluginJob(job);
    } catch (error) {
      if (hasCode(error, 'CANCELLED')) await sweep();
      throw error;
    }
    await sweep();
  }
}

async function rollOut(
  id: string,
  raw: unknown,
  begun: (rollout: Rollout, name: string) => void,
): Promise<OperatorConsole> {
  const input = checkAgainst(inputSchema, raw, 'input');
  const options: OptionsOf<'pluginApply'> = checkAgainst(optionSchemas.pluginApply, input.options ?? {}, 'options');
  const documents = checkDocuments(input.documents);
  const [plugin, other] = pluginsIn(documents);
  if (plugin === undefined || other)
    throw new RefloatError({
      code: 'FIELD_INVALID',
      message: 'input.documents must hold exactly one plugin.',
      remedy: 'Start one workflow for each.',
    });
  const { name } = plugin.metadata;
  const steps = new Steps(resolveTimeouts(options.timeouts));
  const { operator } = await begin(
    { operation: id, kind: 'pluginApply', cluster: name },
    options.startedBy,
    steps,
    documents,
  );
  const rollout = new Rollout(id, plugin, documents, steps, operator);
  begun(rollout, name);
  await rollout.inBatches(
    'uninstall',
    (options.uninstall ?? []).map((cluster) => ({ name: cluster })),
  );
  await rollout.inBatches('install', options.install ?? []);
  return operator;
}

/** Installs a plugin in some clusters, and takes it out of others. It is of no one cluster, and so is no `Operation`. */
export async function pluginApply(raw: unknown): Promise<Report> {
  const id = operationId('pluginApply');
  let seen = { name: '', outcomes: [] as PluginOutcome[], findings: [] as Finding[] };
  const operator = await rollOut(
    id,
    raw,
    ({ outcomes, findings }, name) => (seen = { name, outcomes, findings }),
  ).catch((error: unknown) => void seen.findings.push(...asRefloatError(error).findings));
  const { name, outcomes } = seen;
  const findings = distinct(seen.findings);
  const told = (state: PluginOutcome['state'], words: string): string[] => {
    const names = outcomes.filter((one) => one.state === state).map((one) => one.name);
    return names.length > 0 ? [`${words} ${listOf(names)}.`] : [];
  };
  const report: Report = {
    version: 1,
    operation: id,
    kind: 'pluginApply',
    cluster: name,
    outcome: findings.length === 0 ? 'done' : outcomes.length === 0 ? 'refused' : 'failed',
    code: findings[0]?.code ?? 'OK',
    summary:
      [
        ...told('Uninstalled', 'Uninstalled from'),
        ...told('Installed', 'Installed in'),
        ...told('Failed', 'It failed in'),
      ].join(' ') || 'Nothing was changed.',
    hosts: outcomes.map((one) => ({ host: one.name, state: one.state.toLowerCase() })),
    findings,
    next: [],
    result: { clusters: outcomes },
  };
  operator?.show({ phase: report.outcome });
  if (findings.length === 0) return report;
  throw ApplicationFailure.nonRetryable(
    [report.summary, ...findings.map(describeFinding)].join('\n'),
    report.code,
    report,
  );
}
