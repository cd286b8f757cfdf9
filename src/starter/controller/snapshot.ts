// Reconciles an EtcdSnapshot. Its cluster's monitor says whether the snapshot is there.
import { storeOf } from '../../activities/store/store-of.js';
import { resolveTarget } from '../../model/documents/target.js';
import { findingsOf, type Finding } from '../../model/errors.js';
import { fails, failsBy, holds, isOpen, verdictOnRun, type Verdict } from '../../model/management/conditions.js';
import { storedNameOf } from '../../model/management/mirrors.js';
import { isBeingDeleted, keyOf, refOf, type Objects } from '../../model/management/objects.js';
import type { Run } from '../../model/management/status.js';
import { inputsOf } from '../../model/management/when-to-run.js';
import { snapshotNameFault } from '../../model/snapshot.js';
import type { Context } from './context.js';
import { cancelOpen, drive, refresh, subjectOf } from './drive.js';
import { hasFinalizer, report, setFinalizer } from './report.js';
import { targetOf } from './request-target.js';

type Snapshot = Objects['EtcdSnapshot'];

/** As when its manifest is applied to a new management cluster. */
const hasSaved = (run: Run | undefined): boolean => run?.outcome === 'done' || run?.code === 'SNAPSHOT_EXISTS';

/** It stands for a snapshot that had its name already, and that may be old. */
const isLatecomer = ({ spec, status }: Snapshot): boolean =>
  spec.existing === undefined && !isOpen(status?.operation) && status?.operation?.outcome !== 'done';

function verdictOnStored(snapshot: Snapshot): Verdict {
  const { stored, unusable } = snapshot.status ?? {};
  if (stored && isLatecomer(snapshot))
    return holds(
      'AlreadyStored',
      `No snapshot was taken: the store has had one of this name since ${stored.createdAt}.`,
    );
  if (stored) return holds('Stored', `It is at ${stored.location}.`);
  return unusable ? failsBy(unusable) : fails('Observing', 'The store is being looked at.');
}

export async function reconcileSnapshot(context: Context, found: Snapshot): Promise<void> {
  const { operation: known, stored, unusable } = found.status ?? {};
  const exists = found.spec.existing !== undefined || hasSaved(known) || (stored ?? unusable) !== undefined;
  const snapshot = await setFinalizer(
    context,
    found,
    !exists || isOpen(known) || found.spec.deletionPolicy === 'Delete',
  );
  const subject = subjectOf(snapshot, 'snapshotSave');
  if (exists && (stored ?? unusable))
    return report(
      context,
      snapshot,
      { Ready: verdictOnStored(snapshot) },
      { operation: await refresh(context, subject) },
    );

  const { documents, digest, findings, held } = targetOf(context, snapshot);
  const options = { name: storedNameOf(snapshot) };
  const wish = { cluster: snapshot.spec.clusterRef.name, documents, options, inputs: inputsOf(snapshot, digest) };
  const { run, waits } = await drive(context, subject, exists || held ? undefined : wish);

  const judge = (): Verdict => {
    if (held && !isOpen(run) && (findings.length > 0 || !exists)) return held;
    if (exists || hasSaved(run)) return verdictOnStored(snapshot);
    return run && !waits ? verdictOnRun(run, { open: 'Saving', done: 'Stored' }) : fails('Queued', waits ?? '');
  };
  await report(context, snapshot, { Ready: judge() }, { operation: run, findings });
}

/** Gives why it could not. What RKE2 or k3s keeps is not Refloat's to delete. */
async function deleteFromStore(context: Context, snapshot: Snapshot): Promise<Finding[]> {
  const name = storedNameOf(snapshot);
  const { cluster, documents, findings } = targetOf(context, snapshot);
  // Deleting a cluster deletes its mirrors, and must not take its backups too.
  if (snapshotNameFault(name) !== undefined || cluster === undefined || isBeingDeleted(cluster)) return [];
  if (findings.length > 0) return findings;
  const store = storeOf(resolveTarget(documents, cluster.metadata.name).cluster);
  return (await store?.delete(name).catch(findingsOf)) ?? [];
}

export async function finalizeSnapshot(context: Context, snapshot: Snapshot): Promise<void> {
  if (!hasFinalizer(snapshot)) return;
  const operation = await cancelOpen(context, subjectOf(snapshot, 'snapshotSave'));
  if (operation)
    return report(context, snapshot, { Ready: fails('Deleting', 'Its save is being cancelled.') }, { operation });

  const isToGo = snapshot.spec.deletionPolicy === 'Delete' && !isLatecomer(snapshot);
  const findings = isToGo ? await deleteFromStore(context, snapshot) : [];
  if (findings.length === 0) return void (await setFinalizer(context, snapshot, false));
  context.wake(keyOf(refOf(snapshot)), context.backoffMs);
  const lead = 'It cannot be deleted from the store. With deletionPolicy: Retain it need not be.';
  await report(context, snapshot, { Ready: failsBy(findings, lead) }, { findings });
}
