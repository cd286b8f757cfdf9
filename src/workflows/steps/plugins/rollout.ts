import { resolveTarget } from '../../../model/documents/target.js';
import type { Finding } from '../../../model/errors.js';
import { timeoutOf } from '../../../model/plugins/helm.js';
import { hasJob, type PluginAction } from '../../../model/plugins/job.js';
import { isTogether } from '../../../model/plugins/plugins.js';
import type { PluginOutcome } from '../../../model/plugins/rollout.js';
import type { Document, Plugin } from '../../../model/resources.js';
import { listOf } from '../../../model/units.js';
import { failuresOf, hasCode } from '../../engine/failures.js';
import type { OperatorConsole } from '../../engine/operator-console.js';
import { Steps } from '../../engine/steps.js';
import { cleanUp } from '../clean-up.js';

/** For an earlier run's pod to end, and for the failure to be explained. */
const MARGIN_MS = 300_000;
/** The controller tries again later, so one cluster that is down need not keep its turn for long. */
const RECONNECT_MS = 30_000;

/** One plugin on its way into, or out of, some clusters. */
export class PluginRollout {
  readonly outcomes: PluginOutcome[] = [];
  readonly findings: Finding[] = [];

  constructor(
    private readonly id: string,
    readonly plugin: Plugin,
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
    const sweep = (): Promise<unknown> => cleanUp(() => steps.named(undefined).sweepPluginJobs(job));
    try {
      if (hasJob(plugin, action)) await step.runPluginJob(job);
    } catch (error) {
      if (hasCode(error, 'CANCELLED')) await sweep();
      throw error;
    }
    await sweep();
  }
}
