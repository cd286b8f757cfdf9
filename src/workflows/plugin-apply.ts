import { checkAgainst, checkDocuments } from '../model/documents/target.js';
import { RefloatError, type Finding } from '../model/errors.js';
import { optionSchemas, type OptionsOf, type Report } from '../model/operation.js';
import { pluginsIn } from '../model/plugins/plugins.js';
import type { PluginOutcome } from '../model/plugins/rollout.js';
import type { Document, Plugin } from '../model/resources.js';
import { resolveTimeouts } from '../model/timeouts.js';
import { listOf } from '../model/units.js';
import { failureOf } from './engine/failed-report.js';
import { asRefloatError, distinct } from './engine/failures.js';
import type { OperatorConsole } from './engine/operator-console.js';
import { begin, inputSchema, operationId } from './engine/run-operation.js';
import { Steps } from './engine/steps.js';
import { PluginRollout } from './steps/plugins/rollout.js';

function readInput(raw: unknown): { plugin: Plugin; documents: Document[]; options: OptionsOf<'pluginApply'> } {
  const input = checkAgainst(inputSchema, raw, 'input');
  const options = checkAgainst(optionSchemas.pluginApply, input.options ?? {}, 'options');
  const documents = checkDocuments(input.documents);
  const [plugin, other] = pluginsIn(documents);
  if (plugin && !other) return { plugin, documents, options };
  throw new RefloatError({
    code: 'FIELD_INVALID',
    message: 'input.documents must hold exactly one plugin.',
    remedy: 'Start one workflow for each.',
  });
}

function reportOf(operation: string, name: string, outcomes: PluginOutcome[], findings: Finding[]): Report {
  const told = (state: PluginOutcome['state'], words: string): string[] => {
    const names = outcomes.filter((one) => one.state === state).map((one) => one.name);
    return names.length > 0 ? [`${words} ${listOf(names)}.`] : [];
  };
  const sentences = [
    ...told('Uninstalled', 'Uninstalled from'),
    ...told('Installed', 'Installed in'),
    ...told('Failed', 'It failed in'),
  ];
  return {
    version: 1,
    operation,
    kind: 'pluginApply',
    cluster: name,
    outcome: findings.length === 0 ? 'done' : outcomes.length === 0 ? 'refused' : 'failed',
    code: findings[0]?.code ?? 'OK',
    summary: sentences.join(' ') || 'Nothing was changed.',
    hosts: outcomes.map((one) => ({ host: one.name, state: one.state.toLowerCase() })),
    findings,
    next: [],
    result: { clusters: outcomes },
  };
}

/** Installs a plugin in some clusters, and takes it out of others. It is of no one cluster, and so is no `Operation`. */
export async function pluginApply(raw: unknown): Promise<Report> {
  const kind = 'pluginApply';
  const id = operationId(kind);
  let rollout: PluginRollout | undefined;
  let operator: OperatorConsole | undefined;
  let errors: Finding[] = [];
  try {
    const { plugin, documents, options } = readInput(raw);
    const steps = new Steps(resolveTimeouts(options.timeouts));
    const about = { operation: id, kind, cluster: plugin.metadata.name } as const;
    ({ operator } = await begin(about, options.startedBy, steps, documents));
    rollout = new PluginRollout(id, plugin, documents, steps, operator);
    const leaving = (options.uninstall ?? []).map((name) => ({ name }));
    await rollout.inBatches('uninstall', leaving);
    await rollout.inBatches('install', options.install ?? []);
  } catch (error) {
    errors = asRefloatError(error).findings;
  }

  const findings = distinct([...(rollout?.findings ?? []), ...errors]);
  const report = reportOf(id, rollout?.plugin.metadata.name ?? '', rollout?.outcomes ?? [], findings);
  operator?.show({ phase: report.outcome });
  if (findings.length === 0) return report;
  throw failureOf(report);
}
