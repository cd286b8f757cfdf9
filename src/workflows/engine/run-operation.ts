import { upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { z } from 'zod';
import { alertAfter } from '../../model/alerts.js';
import { checkAgainst, checkDocuments, resolveTarget } from '../../model/documents/target.js';
import { describeFinding, RefloatError, refuseIfAny, type Finding } from '../../model/errors.js';
import {
  optionSchemas,
  SEARCH_ATTRIBUTES,
  type OperationKind,
  type OperationState,
  type OptionsOf,
  type Report,
} from '../../model/operation.js';
import { resolveTimeouts } from '../../model/timeouts.js';
import { SKIPPED } from '../../model/wanted-schedule.js';
import { metrics, sendAlert } from './alerts.js';
import { failureOf } from './failed-report.js';
import { asRefloatError, distinct } from './failures.js';
import { Operation, type Conclusion, type OperationParts } from './operation.js';
import { OperatorConsole } from './operator-console.js';
import { Steps } from './steps.js';
import { fullNameOf } from '../../model/documents/selection.js';
import { checkConfined } from '../../model/management/confinement.js';
import type { Document } from '../../model/resources.js';

/** Any other kind is its own prefix. */
const ID_PREFIXES: Record<string, string> = {
  memberReplace: 'replace',
  memberRemove: 'remove',
  certsRenew: 'certs',
  snapshotSave: 'snapshot',
  snapshotPrune: 'prune',
  snapshotDrill: 'drill',
  hardwareCheck: 'hardware',
  pluginApply: 'plugin',
  healthCheck: 'health',
  deleteCluster: 'delete',
};

const ALERT_RETRIES = 2;

export const inputSchema = z.strictObject({
  version: z.literal(1),
  cluster: z.string().optional(),
  documents: z.array(z.unknown()),
  options: z.unknown().optional(),
});

export function operationId(kind: OperationKind): string {
  const { firstExecutionRunId } = workflowInfo();
  // Not its start time: a scheduled run may have waited days for a worker.
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${ID_PREFIXES[kind] ?? kind}-${time}-${firstExecutionRunId.slice(-6)}`;
}

/** Shows the operation to `refloat ops` and to Temporal's UI, and refuses what its worker does not allow. */
export async function begin(
  about: Pick<OperationState, 'operation' | 'kind' | 'cluster'>,
  claimedBy: string | undefined,
  steps: Steps,
  documents: Document[],
): Promise<Pick<OperationParts<OperationKind>, 'startedBy' | 'worker' | 'operator'>> {
  const operator = new OperatorConsole({ ...about, startedBy: claimedBy ?? 'unknown', phase: 'check' });
  operator.show({});
  const worker = await steps.named(undefined).describeWorker(null);
  const startedBy = claimedBy ?? `a Temporal client, through ${worker.identity}`;
  operator.show({ startedBy });
  // Setting an attribute that the service does not know would leave the workflow stuck.
  if (worker.searchAttributes) {
    upsertSearchAttributes(
      (['cluster', 'kind', 'operation'] as const).map((name) => ({
        key: { name: SEARCH_ATTRIBUTES[name], type: 'KEYWORD' as const },
        value: about[name],
      })),
    );
  }
  if (worker.confinement) refuseIfAny(checkConfined(documents, worker.confinement));
  return { startedBy, worker, operator };
}

async function prepare<Kind extends OperationKind>(
  id: string,
  kind: Kind,
  raw: unknown,
): Promise<OperationParts<Kind>> {
  const input = checkAgainst(inputSchema, raw, 'input');
  const options = checkAgainst(optionSchemas[kind], input.options ?? {}, 'options') as OptionsOf<Kind>;
  const documents = checkDocuments(input.documents);
  const target = resolveTarget(documents, input.cluster);
  const timeouts = resolveTimeouts(target.cluster.spec.timeouts, options.timeouts);
  const steps = new Steps(timeouts);
  const begun = await begin({ operation: id, kind, cluster: target.name }, options.startedBy, steps, documents);
  return { id, kind, documents, target, options, timeouts, steps, ...begun };
}

/** Gives what the report should say of an alert that was not delivered. */
async function announce(
  report: Report,
  { target, options, startedBy, steps }: OperationParts<OperationKind>,
): Promise<string[]> {
  const dryRun = 'dryRun' in options && options.dryRun;
  const alert = alertAfter(report, target.cluster.spec.alerts ?? {}, {
    startedBy,
    dryRun,
    at: new Date().toISOString(),
  });
  return alert ? (await sendAlert(steps, alert, ALERT_RETRIES)).map(describeFinding) : [];
}

type Runbook<Kind extends OperationKind> = (operation: Operation<Kind>) => Promise<Conclusion>;

function refuseHosted({ kind, target }: Pick<Operation, 'kind' | 'target'>): never {
  const remedy = 'Its controller starts its pods, replaces them and renews its certificates.';
  throw new RefloatError({
    code: 'NOT_SUPPORTED',
    message: `${target.name} is a HostedCluster, which has no ${kind}.`,
    remedy,
  });
}

/** Checks a public workflow's input, runs its runbook, and turns whatever happens into a report. */
export async function runOperation<Kind extends OperationKind>(
  kind: Kind,
  input: unknown,
  runbook: Runbook<Kind>,
  ofHosted: Runbook<Kind> = refuseHosted,
): Promise<Report> {
  const id = operationId(kind);
  const began = Date.now();
  let parts: OperationParts<Kind> | undefined;
  let operation: Operation<Kind> | undefined;
  let findings: Finding[] = [];
  let conclusion: Conclusion;
  try {
    parts = await prepare(id, kind, input);
    operation = new Operation(parts);
    conclusion = await (parts.target.hosted ? ofHosted : runbook)(operation);
  } catch (error) {
    findings = distinct(asRefloatError(error).findings);
    conclusion = operation?.failure ?? { outcome: 'refused', summary: 'Nothing was changed.' };
  }

  const report: Report = {
    version: 1,
    operation: id,
    kind,
    cluster: parts?.target.name ?? '',
    outcome: 'done',
    code: findings[0]?.code ?? 'OK',
    hosts: operation?.hosts ?? [],
    ...conclusion,
    findings,
    next: operation?.next ?? [],
    plan: parts?.operator.plan,
  };
  const outcome = report.code === SKIPPED ? 'skipped' : report.outcome;
  const cluster = parts ? fullNameOf(parts.target.cluster) : '';
  metrics.operationEnded({ cluster, kind, outcome, durationMs: Date.now() - began });
  if (parts) report.next = [...report.next, ...(await announce(report, parts))];
  parts?.operator.show({ phase: report.outcome });
  if (findings.length === 0) return report;
  throw failureOf(report);
}
