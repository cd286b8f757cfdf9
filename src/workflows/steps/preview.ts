import { patched } from '@temporalio/workflow';
import { originOf } from '../../model/checks/snapshot.js';
import type { Plan } from '../../model/operation.js';
import type { Situation } from '../../model/situation.js';
import { mostAdvanced, type Source } from '../../model/source.js';
import { isLeftOut } from '../../model/survey.js';
import { asRefloatError } from '../engine/failures.js';
import type { Operation } from '../engine/operation.js';

/** For a plan that has been agreed to unseen. */
const UNATTENDED_MS = 1000;
const SEE_DIFF = '`refloat snapshot diff` shows them';

/** Faster than any machine compares. The wait is not even begun for a snapshot that would need more. */
const BEST_PER_MS = { keys: 200, bytes: 500_000 };

type Preview = Pick<Plan, 'facts' | 'warnings'>;

const unknown = (why: string): Preview => ({
  facts: [{ label: 'Differences', value: `not known, since ${why}` }],
  warnings: [],
});

/** What the restore would change. Nothing that goes wrong here, and no size of cluster, holds the restore up. */
export async function previewChanges(
  operation: Operation<'restore' | 'undo'>,
  situation: Situation,
  source: Source,
): Promise<Preview> {
  if (!patched('preview-changes')) return { facts: [], warnings: [] };
  if (source.kind !== 'snapshot') return unknown('that data is read only once the members have stopped');
  const answering = situation.members.filter(
    (one) => one.status?.isLearner === false && !isLeftOut(one, situation.record),
  );
  const member = mostAdvanced(answering);
  if (member === undefined) return unknown('no member answers');

  const { options, timeouts, target } = operation;
  const isSet = (options.timeouts?.preview ?? target.cluster.spec.timeouts?.preview) !== undefined;
  const timeoutMs = options.yes && !options.dryRun && !isSet ? UNATTENDED_MS : timeouts.preview;
  const { name, path, facts } = source;
  const tooLong = unknown(`comparing takes over ${timeoutMs / 1000} s. ${SEE_DIFF}`);
  if (facts.keyCount > BEST_PER_MS.keys * timeoutMs || facts.bytes > BEST_PER_MS.bytes * timeoutMs) return tooLong;
  try {
    return await operation.quietly({ timeout: 'preview', timeoutMs, reconnectMs: 0 }).previewChanges({
      ...operation.contact(member),
      snapshot: { name, path, kubernetes: facts.kubernetes },
      isRelated: ['this', 'likely'].includes(originOf(situation, source)),
    });
  } catch (error) {
    const [finding] = asRefloatError(error).findings;
    if (finding?.code === 'CANCELLED') throw error;
    return finding?.code === 'STEP_TIMED_OUT'
      ? tooLong
      : unknown(`comparing failed with ${finding?.code}. ${SEE_DIFF}`);
  }
}
