import { refuseIfInUse } from '../../../../activities/store/leases.js';
import { entryNamed, required, unknownSnapshot } from '../../../../activities/store/locate.js';
import { quoted } from '../../../../model/documents/suggest.js';
import { RefloatError } from '../../../../model/errors.js';
import { hostPathIn, takesOwnSnapshots } from '../../../../model/host-snapshot.js';
import { LATEST, snapshotNameFault } from '../../../../model/snapshot.js';
import { countOf, formatBytes } from '../../../../model/units.js';
import type { CommonFlags } from '../../flags/common.js';
import { emit, indent, note, table } from '../../output.js';
import { requireAgreement } from '../../prompt.js';
import { loadStore, originOf } from './common.js';

export interface DeleteFlags extends CommonFlags {
  yes?: boolean;
  dryRun?: boolean;
}

export async function remove(clusterName: string | undefined, wanted: string, flags: DeleteFlags): Promise<void> {
  if (snapshotNameFault(wanted) !== undefined && !hostPathIn(wanted)) throw notAName(wanted);
  const loaded = await loadStore(flags.file, clusterName);
  const entry = loaded.store && (await entryNamed(loaded.store, wanted));
  if (!entry && takesOwnSnapshots(loaded.target.layout)) {
    const { refusalToDelete } = await import('./on-hosts.js');
    throw await refusalToDelete(loaded.target, loaded.store, wanted);
  }
  const store = required(loaded.store);
  if (!entry) throw await unknownSnapshot(store, wanted);
  refuseIfInUse(entry);

  const { name, manifest, problem, files } = entry;
  const remaining = (await store.list()).snapshots.filter((other) => other.name !== name).length;
  const facts = [
    ...(manifest
      ? [
          ...originOf(manifest),
          ['Revision', manifest.revision],
          ['Size', formatBytes(manifest.storedSize ?? manifest.size)],
        ]
      : []),
    ...(problem ? [['Problem', problem.message]] : []),
    ['Files', files.join(', ')],
    [
      'Afterwards',
      remaining === 0 && !takesOwnSnapshots(loaded.target.layout)
        ? 'the cluster has NO snapshot'
        : `the store holds ${countOf(remaining, 'snapshot')}`,
    ],
  ];
  const plan = `Delete snapshot ${quoted(name)} of cluster ${loaded.cluster}\n${indent(table(facts))}`;
  const report = (outcome: string): object => ({
    version: 1,
    outcome,
    code: 'OK',
    cluster: loaded.cluster,
    name,
    files,
    remaining,
  });

  if (flags.dryRun) return emit(flags, report('planned'), `${plan}\nNothing was deleted.`);
  note(plan);
  await requireAgreement('Delete it for good?', flags);
  if (JSON.stringify(await store.entry(name)) !== JSON.stringify(entry)) throw changedMeanwhile(name);
  await store.delete(name);
  emit(flags, report('done'), `Deleted ${quoted(name)}.`);
}

function notAName(wanted: string): RefloatError {
  // Run twice, `delete latest` would take two snapshots.
  const what = wanted === LATEST ? '`latest` changes its meaning with each delete' : `${quoted(wanted)} is not one`;
  return new RefloatError({
    code: 'SNAPSHOT_NAME_INVALID',
    message: `A snapshot is deleted by its name in the store, and ${what}.`,
    remedy: 'See the names with `refloat snapshot list`.',
  });
}

function changedMeanwhile(name: string): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_CHANGED',
    message: `${quoted(name)} was replaced or deleted while the plan was shown.`,
    remedy: 'Run the command again.',
  });
}
