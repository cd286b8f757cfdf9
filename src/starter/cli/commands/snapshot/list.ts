import { required } from '../../../../activities/store/locate.js';
import { describeFinding } from '../../../../model/errors.js';
import { formatBytes } from '../../../../model/units.js';
import type { CommonFlags } from '../../options.js';
import { emit, note, table } from '../../output.js';
import { ageOf, loadStore, timeOf } from './common.js';

export async function list(clusterName: string | undefined, flags: CommonFlags): Promise<void> {
  const loaded = await loadStore(flags.file, clusterName);
  const store = required(loaded.store);
  const { snapshots, problems } = await store.list();

  for (const problem of problems) note(`Warning: ${describeFinding(problem)}`);
  const rows = snapshots.map((snapshot) => [
    snapshot.name,
    timeOf(snapshot),
    ageOf(snapshot),
    snapshot.revision,
    String(snapshot.keyCount),
    formatBytes(snapshot.size),
    snapshot.etcdVersion,
    snapshot.sourceHost,
  ]);
  emit(
    flags,
    {
      version: 1,
      outcome: 'done',
      code: 'OK',
      cluster: loaded.cluster,
      store: store.folder,
      snapshots: snapshots.map((snapshot) => ({ ...snapshot, path: store.pathOf(snapshot.name) })),
      problems,
    },
    rows.length === 0
      ? `There is no usable snapshot in ${store.folder}. Take one with \`refloat snapshot save\`.`
      : table([['NAME', 'TAKEN', 'AGE', 'REVISION', 'KEYS', 'SIZE', 'ETCD', 'HOST'], ...rows]),
  );
}
