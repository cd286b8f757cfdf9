import { patched } from '@temporalio/workflow';
import type { PreviewRequest } from '../../../activities/contents/preview.js';
import type { Tenant } from '../../../activities/contents/tenant.js';
import { originOf } from '../../../model/checks/snapshot.js';
import type { Plan } from '../../../model/operation.js';
import type { Situation } from '../../../model/situation.js';
import { mostAdvanced, type SnapshotSource, type Source } from '../../../model/source.js';
import { isLeftOut } from '../../../model/survey.js';
import { asRefloatError } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';

/** For a plan that has been agreed to unseen. */
const UNATTENDED_MS = 1000;
const SEE_DIFF = '`refloat snapshot diff` shows them';

/** Faster than any machine compares. The wait is not even begun for a snapshot that would need more. */
const BEST_PER_MS = { keys: 200, bytes: 500_000 };

type Preview = Pick<Plan, 'facts' | 'warnings'>;

type Rewind = Operation<'restore' | 'undo'>;

const PATCH = 'preview-changes';
const NONE: Preview = { facts: [], warnings: [] };

const unknown = (why: string): Preview => ({
  facts: [{ label: 'Differences', value: `not known, since ${why}` }],
  warnings: [],
});

/** Nothing that goes wrong here, and no size of cluster, holds the restore up. */
async function compareWith(
  operation: Rewind,
  { path, facts }: SnapshotSource,
  present: PreviewRequest['present'],
): Promise<Preview> {
  const { options, timeouts, target } = operation;
  const isSet = (options.timeouts?.preview ?? target.cluster.spec.timeouts?.preview) !== undefined;
  const timeoutMs = options.yes && !options.dryRun && !isSet ? UNATTENDED_MS : timeouts.preview;
  const tooLong = unknown(`comparing takes over ${timeoutMs / 1000} s. ${SEE_DIFF}`);
  if (facts.keyCount > BEST_PER_MS.keys * timeoutMs || facts.bytes > BEST_PER_MS.bytes * timeoutMs) return tooLong;
  try {
    return await operation.quietly({ timeout: 'preview', timeoutMs, reconnectMs: 0 }).previewChanges({
      operation: operation.id,
      snapshot: { path, kubernetes: facts.kubernetes },
      present,
    });
  } catch (error) {
    const [finding] = asRefloatError(error).findings;
    if (finding?.code === 'CANCELLED') throw error;
    return finding?.code === 'STEP_TIMED_OUT'
      ? tooLong
      : unknown(`comparing failed with ${finding?.code}. ${SEE_DIFF}`);
  }
}

/** What the restore would change. */
export async function previewChanges(operation: Rewind, situation: Situation, source: Source): Promise<Preview> {
  if (!patched(PATCH)) return NONE;
  if (source.kind !== 'snapshot') return unknown('that data is read only once the members have stopped');
  const answering = situation.members.filter(
    (one) => one.status?.isLearner === false && !isLeftOut(one, situation.record),
  );
  const member = mostAdvanced(answering);
  if (member === undefined) return unknown('no member answers');
  const isRelated = ['this', 'likely'].includes(originOf(situation, source));
  return compareWith(operation, source, { member: operation.contact(member), isRelated });
}

export async function withTenantPreview(
  operation: Rewind,
  plan: Plan,
  tenant: Tenant,
  source: SnapshotSource,
): Promise<Plan> {
  const { facts, warnings } = patched(PATCH) ? await compareWith(operation, source, { tenant }) : NONE;
  return { ...plan, facts: [...plan.facts, ...facts], warnings: [...plan.warnings, ...warnings] };
}
