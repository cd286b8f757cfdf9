import { catalogOf, entriesOf, itemOf } from '../../../../activities/snapshots/entries.js';
import { withGuardedFolder } from '../../../../activities/contents/guarded.js';
import { nameOf } from '../../../../model/contents/items.js';
import { Search } from '../../../../model/contents/search.js';
import type { Filter } from '../../../../model/contents/filter.js';
import { describeFinding, RefloatError } from '../../../../model/errors.js';
import { countOf } from '../../../../model/units.js';
import { note } from '../../output.js';
import { open } from './obtain.js';

const MAX_NAMED = 100;

function matchesIn(cluster: string, file: string, snapshot: string, search: Search): Promise<string[]> {
  return withGuardedFolder(async (scratchDir) => {
    const { plainPath, facts } = await open(cluster, snapshot, scratchDir, { file });
    const catalog = catalogOf(facts);
    const names: string[] = [];
    await entriesOf(plainPath)((entry) => {
      const item = itemOf(catalog, entry);
      if (search.finds(item) && names.length < MAX_NAMED) names.push(nameOf(item));
    });
    return names.sort();
  });
}

/** Reads `snapshots` in turn, as `--snapshot` names them, until one has what is wanted. */
export async function firstContaining(
  { cluster, file }: { cluster: string; file: string },
  snapshots: string[],
  wanted: Filter | string,
): Promise<{ index: number; matches: string[]; unread: string[] }> {
  const search = new Search(wanted);
  const unread: string[] = [];
  for (const [index, snapshot] of snapshots.entries()) {
    try {
      const matches = await matchesIn(cluster, file, snapshot, search);
      if (matches.length > 0) return { index, matches, unread };
    } catch (error) {
      if (!(error instanceof RefloatError)) throw error;
      unread.push(snapshot);
      note(`Warning: ${snapshot} could not be searched. ${error.findings.map(describeFinding).join(' ')}`);
    }
  }
  throw new RefloatError(
    search.unmatched(`the ${countOf(snapshots.length - unread.length, 'snapshot')} that could be read`),
  );
}
