import type { Swap } from '../../../distributions/distribution.js';
import type { Seen } from '../../../model/situation.js';
import type { Source } from '../../../model/source.js';
import type { Member } from '../../../model/survey.js';

/** The seed holds the snapshot, or else brings the API back by itself. Members are in name order, whatever the file's. */
export function swapOf(operation: string, { members, apiOnly }: Seen, source: Source): Swap {
  const holder = source.kind === 'snapshot' ? source.holder?.host : undefined;
  const seed =
    members.find(({ host }) => host === holder) ?? members.find(({ kubernetes }) => kubernetes?.settings.api);
  return { operation, members, apiOnly, seed: seed ?? (members[0] as Member) };
}
