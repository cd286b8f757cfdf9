import { join } from 'node:path';
import { byValue, compare } from '../../../../activities/contents/compare.js';
import { fieldDiff, type ItemFields } from '../../../../activities/contents/field-diff.js';
import { withGuardedFolder } from '../../../../activities/contents/guarded.js';
import { ObjectReader } from '../../../../activities/contents/object-reader.js';
import { select, type Stored } from '../../../../activities/contents/select.js';
import { loadDocuments, loadTarget } from '../../../../activities/local/documents.js';
import { entriesOf } from '../../../../activities/snapshots/entries.js';
import { EFFECTS, type Effect } from '../../../../model/contents/changes.js';
import { Sieve } from '../../../../model/contents/filter.js';
import { nameOf, type Item } from '../../../../model/contents/items.js';
import { refuseIfAny } from '../../../../model/errors.js';
import type { CommonFlags } from '../../flags/common.js';
import { snapshotArgument } from '../../flags/snapshot.js';
import { emit, note } from '../../output.js';
import { renderDiff, type Diff } from '../../views/diff.js';
import { catalogFor, configurationsIn, readerSettings, type LookFlags } from './looking.js';
import { open, type Opened } from './obtain.js';

export interface DiffFlags extends LookFlags, CommonFlags {
  fields?: boolean;
  churn?: boolean;
}

type Side = Pick<Opened, 'name' | 'plainPath' | 'facts' | 'manifest' | 'warnings'>;

/** Of each effect. The counts are always whole. */
const MAX_NAMED = 1000;

/** Of two words, the first is a cluster only if the file has one of that name. */
async function split(words: string[], file: string): Promise<{ cluster?: string; snapshots: string[] }> {
  const documents = words.length === 2 ? await loadDocuments(file).catch(() => []) : [];
  const isCluster = documents.some(({ kind, metadata }) => kind.endsWith('Cluster') && metadata.name === words[0]);
  return words.length === 3 || isCluster ? { cluster: words[0], snapshots: words.slice(1) } : { snapshots: words };
}

async function liveSide(file: string, cluster: string | undefined, scratchDir: string): Promise<Side> {
  const target = await loadTarget(file, cluster);
  const { captureOnHosts } = await import('./on-hosts.js');
  return { name: `the cluster ${target.name}`, ...(await captureOnHosts(target, scratchDir)) };
}

export async function diff(words: string[], flags: DiffFlags): Promise<void> {
  const { cluster, snapshots } = await split(words, flags.file);
  const [wanted = '', other] = snapshots.map(snapshotArgument);
  const configurations = await configurationsIn(flags);

  const found = await withGuardedFolder(async (scratchDir): Promise<Diff> => {
    const saved: Side = await open(cluster, wanted, join(scratchDir, 'snapshot'), flags);
    const otherDir = join(scratchDir, 'other');
    const present = await (other === undefined
      ? liveSide(flags.file, cluster, otherDir)
      : open(cluster, other, otherDir, flags));
    for (const warning of [saved, present].flatMap(({ warnings = [] }) => warnings)) note(`Warning: ${warning}`);

    const catalog = catalogFor(flags, saved.facts, present.facts);
    const sieve = flags.only && new Sieve(flags.only);
    const named: Record<Effect, Item[]> = { vanish: [], comeBack: [], change: [] };
    const changes = await compare({
      snapshot: entriesOf(saved.plainPath),
      present: entriesOf(present.plainPath),
      catalog,
      stamp: byValue,
      sieve,
      // Whoever names a kind means to see it.
      withChurn: flags.churn ?? flags.only?.kind !== undefined,
      onDifference: (effect, item) => named[effect].length < MAX_NAMED && named[effect].push(item),
    });
    refuseIfAny(sieve?.unmatched(`${saved.name} or ${present.name}`) ?? []);

    let fields: ItemFields[] | undefined;
    if (flags.fields) {
      const keys = new Set(named.change.map(({ key }) => key));
      const changedIn = ({ plainPath }: Side): Promise<Stored[]> =>
        select(entriesOf(plainPath), catalog, ({ key }) => keys.has(key));
      const [now, then] = [await changedIn(present), await changedIn(saved)];
      const settings = readerSettings(configurations, saved, present);
      fields = await ObjectReader.with(settings, (reader) => fieldDiff(reader, now, then, flags.showSecrets ?? false));
    }
    const names = Object.fromEntries(
      EFFECTS.map((effect) => [effect, named[effect].map(nameOf).sort()]),
    ) as Diff['names'];
    return { snapshot: saved.name, against: present.name, ...changes, names, fields };
  });
  emit(flags, { version: 1, outcome: 'done', code: 'OK', ...found }, renderDiff(found));
}
