import { someOf } from '../contents/changes.js';
import { describeFilter, type Filter } from '../contents/filter.js';
import type { Listing, PartTally } from '../contents/part-tally.js';
import type { Plan } from '../operation.js';
import type { SnapshotSource } from '../source.js';

const GROUPS_SHOWN = 12;
const NAMES_SHOWN = 10;

export const NO_VOLUME_DATA = 'This restores objects, not the data in volumes.';

function describe({ count, groups }: Listing): string {
  const each = Object.entries(groups).sort(([a, many], [b, more]) => more - many || (a < b ? -1 : 1));
  return `${count}: ${someOf(
    each.map(([group, some]) => `${group} (${some})`),
    GROUPS_SHOWN,
  )}`;
}

function namesIn({ count, names }: Listing): string {
  const shown = names.slice(0, NAMES_SHOWN);
  return shown.join(', ') + (count > shown.length ? `, and ${count - shown.length} more` : '');
}

export function notesOf({ claims, notes }: PartTally): string[] {
  const about = (listing: Listing, text: string): string[] =>
    listing.count > 0 ? [`${namesIn(listing)}: ${text}`] : [];
  return [
    ...about(
      claims.lost,
      'the volume was deleted with the claim, which gets a new, empty one if its class can make one.',
    ),
    ...about(claims.restored, 'the PersistentVolume comes back too. Check that the disk behind it still exists.'),
    ...notes.slice(0, NAMES_SHOWN),
    ...(notes.length > NAMES_SHOWN ? ['There are more such notes, which `-o json` shows in the report.'] : []),
  ];
}

/** What the plan says of the cluster, and through which host it is written to. */
type Setting = Pick<Plan, 'facts' | 'warnings'> & { cluster: string; host: string; isByApi: boolean };

export function partialPlan(
  { cluster, host, isByApi, facts, warnings }: Setting,
  snapshot: SnapshotSource,
  { only, overwrite }: { only: Filter; overwrite?: boolean },
  tally: PartTally,
): Plan {
  const { created, overwritten, kept, skipped, claims } = tally;
  const fact = (label: string, listing: Listing, value = describe(listing)): Plan['facts'] =>
    listing.count > 0 ? [{ label, value }] : [];
  const steps = isByApi
    ? ['write the objects through the API server, each after what it needs', 'link them to their owners']
    : ['write the keys'];
  return {
    title: `Restore part of ${cluster} from ${snapshot.name}`,
    facts: [
      ...facts,
      { label: 'Only', value: describeFilter(only) },
      ...fact('Come back', created),
      ...fact('Overwritten', overwritten),
      ...fact(overwrite ? 'Left as they are' : 'Exist, so left alone', kept),
      ...fact('Left out', skipped),
      ...fact('Bound again', claims.existing, namesIn(claims.existing)),
      { label: 'Outage', value: 'none, and nothing is deleted' },
    ],
    hosts: [{ host, steps: created.count + overwritten.count > 0 ? steps : ['nothing is missing'] }],
    warnings: [
      ...warnings,
      ...(snapshot.warnings ?? []),
      ...(isByApi ? [NO_VOLUME_DATA] : []),
      ...(!isByApi && snapshot.facts.kubernetes
        ? [
            'The snapshot holds Kubernetes objects. Any that are chosen are written as they were stored, past every API server.',
          ]
        : []),
      ...(overwritten.count > 0
        ? [`\`refloat undo\` cannot bring back what is overwritten, so save a snapshot first: ${namesIn(overwritten)}.`]
        : []),
      ...notesOf(tally),
    ],
  };
}
