import { describePruning } from '../model/backups/pruning.js';
import { servingCluster } from '../model/checks/serving.js';
import { RefloatError, refuseIfAny } from '../model/errors.js';
import type { Report } from '../model/operation.js';
import { checkSnapshotName, type Manifest } from '../model/snapshot.js';
import { serversOf } from '../model/survey.js';
import { countOf, formatAge, formatBytes } from '../model/units.js';
import type { Conclusion, Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { glance, type Glance } from './steps/backups/glance.js';
import { lookBeforePruning, policyOf, pruneStore } from './steps/backups/prune.js';
import { saveSnapshotOf } from './steps/backups/save.js';
import { standBack } from './steps/backups/stand-back.js';
import { saveTenant } from './steps/hosted/snapshots.js';
import { Tenancy } from './steps/hosted/tenancy.js';
import { describeKept } from './steps/site/keep.js';

type Save = Operation<'snapshotSave'>;

const UNSAVED = { outcome: 'failed', summary: 'No snapshot was saved. The cluster was not changed.' } as const;

/** A snapshot takes no permit, so that it never holds up a restore, which may therefore cut it short. */
async function refuseIfOvertaken(operation: Save, before: Glance): Promise<void> {
  const now = await glance(operation, 'look at the hosts again');
  refuseIfAny(now.busy);
  const last = now.record?.entries.at(-1)?.operation;
  if (last === undefined || last === before.record?.entries.at(-1)?.operation) return;
  const message = `${last} ran while the snapshot was being taken.`;
  throw new RefloatError({ code: 'OPERATION_IN_PROGRESS', message, remedy: 'Save it again.' });
}

/** A forgotten operation must not stop the backups in silence. */
function refuseIfHeldTooLong(operation: Save, seen: Glance): void {
  for (const { host, permit } of serversOf(seen)) {
    const busy = seen.busy.find((finding) => finding.host === host);
    const heldMs = permit ? Date.now() - Date.parse(permit.startedAt) : 0;
    if (busy === undefined || heldMs <= operation.timeouts.transfer) continue;
    const message = `No snapshot could be taken for ${formatAge(heldMs)}. ${busy.message}`;
    throw new RefloatError({ code: 'BACKUPS_BLOCKED', host, message, remedy: busy.remedy });
  }
}

async function takeOfTenant(operation: Save, name: string): Promise<Manifest> {
  const tenancy = new Tenancy(operation);
  await tenancy.glance();
  operation.phase('save');
  operation.failure = UNSAVED;
  return saveTenant(tenancy, name);
}

async function take(operation: Save): Promise<Manifest> {
  const { cluster } = operation.target;
  const name = operation.options.name ?? operation.id;
  checkSnapshotName(name);
  if (await operation.quietly().findSnapshot({ cluster, name })) {
    const message = `The store already has a snapshot named ${name}.`;
    throw new RefloatError({ code: 'SNAPSHOT_EXISTS', message, remedy: 'Choose another name, or delete that one.' });
  }

  if (operation.target.hosted) return takeOfTenant(operation, name);
  const seen = await glance(operation, 'look at the hosts');
  if (operation.options.scheduled) refuseIfHeldTooLong(operation, seen);
  refuseIfAny(seen.busy);
  const live = servingCluster(seen, seen.failures);

  operation.phase('save');
  operation.failure = UNSAVED;
  const manifest = await saveSnapshotOf(operation, seen, live, name, () => refuseIfOvertaken(operation, seen));
  operation.next.push(...seen.failures.map(({ host, message }) => `${host} could not be looked at: ${message}`));
  operation.next.push(...describeKept(manifest));
  return manifest;
}

function conclusionOf(manifest: Manifest): Conclusion {
  const { name, keyCount, revision, size, sourceHost } = manifest;
  return {
    summary: `Saved ${name}: ${countOf(keyCount, 'key')} at revision ${revision}, ${formatBytes(size)}.`,
    hosts: [{ host: sourceHost, state: 'gave the snapshot' }],
    result: { ...manifest },
  };
}

async function pruneAfter(operation: Save, manifest: Manifest): Promise<Conclusion> {
  const saved = conclusionOf(manifest);
  const adding = (sentence: string): Conclusion => ({ ...saved, summary: `${saved.summary} ${sentence}` });
  const keep = operation.target.cluster.spec.backup?.keep;
  if (keep === undefined) return adding('Nothing was pruned, since the file has no backup.keep.');

  operation.phase('prune');
  operation.failure = { ...adding('Old snapshots could not be pruned.'), outcome: 'failed' };
  // Streaming can take long enough for a restore to begin, or for someone to apply a longer retention.
  const { objections } = await lookBeforePruning(operation, 'check that it is safe to prune', { standsBack: true });
  const busy = objections.find(({ code }) => code === 'OPERATION_IN_PROGRESS');
  if (busy) return adding(`Pruning is left for the next time. ${busy.message}`);
  refuseIfAny(objections);
  const pruned = await pruneStore(operation, policyOf(operation, keep, manifest.cluster.id));
  return { ...adding(describePruning(pruned)), result: { ...manifest, pruned: pruned.deleted } };
}

async function save(operation: Save): Promise<Conclusion> {
  let manifest: Manifest;
  try {
    manifest = await take(operation);
  } catch (error) {
    return standBack(operation, error, 'No snapshot was taken.');
  }
  return operation.options.prune ? pruneAfter(operation, manifest) : conclusionOf(manifest);
}

export function snapshotSave(input: unknown): Promise<Report> {
  return runOperation('snapshotSave', input, save, save);
}
