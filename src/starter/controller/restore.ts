// Reconciles an EtcdRestore. Its workflow always shows a plan and waits, and is approved from here.
import { quoted } from '../../model/documents/suggest.js';
import type { Finding } from '../../model/errors.js';
import { checkSecret } from '../../model/management/assembly.js';
import { fails, failsBy, isOpen, verdictOnRun, type Verdict } from '../../model/management/conditions.js';
import { storedNameOf } from '../../model/management/mirrors.js';
import { ANNOTATIONS } from '../../model/management/names.js';
import { isFor, type NamespaceView, type Objects } from '../../model/management/objects.js';
import type { Run } from '../../model/management/status.js';
import {
  confirmFault,
  inputsOf,
  isRestoreOver,
  requestIdOf,
  restoreDueAfter,
} from '../../model/management/when-to-run.js';
import type { OptionsOf } from '../../model/operation.js';
import { LATEST } from '../../model/snapshot.js';
import type { Context } from './context.js';
import { cancelOpen, drive, subjectOf } from './drive.js';
import { hasFinalizer, report, setFinalizer } from './report.js';
import { targetOf } from './request-target.js';

type Restore = Objects['EtcdRestore'];

const REASONS = { open: 'Restoring', done: 'Restored' };

interface Source {
  /** As the workflow takes it. */
  snapshot?: string;
  /** An EtcdSnapshot shows that it is there. */
  isListed: boolean;
  findings: Finding[];
}

function sourceOf({ metadata: { namespace }, spec }: Restore, view: NamespaceView): Source {
  const ofCluster = view.list('EtcdSnapshot').filter((one) => isFor(one, { ...spec.clusterRef, namespace }));
  const named = ofCluster.find(({ metadata }) => metadata.name === spec.snapshot && spec.snapshot !== LATEST);
  const snapshot = named ? storedNameOf(named) : spec.snapshot;
  const isListed = ofCluster.some((one) => one.status?.stored && [storedNameOf(one), LATEST].includes(snapshot ?? ''));
  const pending = {
    code: 'SNAPSHOT_NOT_FOUND',
    message: `The EtcdSnapshot ${quoted(spec.snapshot ?? '')} is not Ready.`,
    remedy: 'See its status. This clears by itself once it is.',
  } as const;
  return { snapshot, isListed, findings: named && !isListed ? [pending] : [] };
}

function optionsOf(restore: Restore, { snapshot }: Source): OptionsOf<'restore'> {
  const { namespace } = restore.metadata;
  const secretRef = restore.spec.token?.secretRef;
  const given = { ...restore.spec, clusterRef: undefined, confirm: undefined };
  return {
    ...given,
    snapshot,
    token: secretRef && { secretRef: { ...secretRef, namespace } },
    requestId: requestIdOf(restore),
    once: true,
  };
}

/** The annotation names the operation, and so cannot be written before its plan exists. */
async function approveIfAgreed({ runs }: Context, restore: Restore, run: Run): Promise<Verdict | undefined> {
  const { name, namespace, annotations } = restore.metadata;
  const fault = confirmFault(restore, Date.now());
  if (fault === undefined || annotations?.[ANNOTATIONS.approve] === run.id) return void (await runs.approve(run));
  const command = `kubectl -n ${namespace} annotate --overwrite etcdrestore ${name} ${ANNOTATIONS.approve}=${run.id}`;
  return fails('WaitingForApproval', `${fault} Read status.operation.plan, and then run: ${command}`);
}

export async function reconcileRestore(context: Context, found: Restore): Promise<void> {
  const known = found.status?.operation;
  const restore = await setFinalizer(context, found, !isRestoreOver(known));
  if (isRestoreOver(known)) return report(context, restore, { Ready: verdictOnRun(known!, REASONS) }, {});

  const view = context.resources.cache.view(restore.metadata.namespace);
  const target = targetOf(context, restore);
  const source = sourceOf(restore, view);
  const findings = [
    ...target.findings,
    ...source.findings,
    ...checkSecret(restore.spec.token ?? {}, 'spec.token', view),
  ];
  const held = findings.length > 0 ? failsBy(findings) : target.paused;
  const wish = {
    cluster: restore.spec.clusterRef.name,
    documents: target.documents,
    options: optionsOf(restore, source),
    inputs: inputsOf(restore, target.digest, source.snapshot, source.isListed),
    due: restoreDueAfter,
  };
  const driven = await drive(context, subjectOf(restore, 'restore'), held ? undefined : wish);
  const run = driven.run && (await context.runs.setPaused(driven.run, target.paused !== undefined));

  const judge = async (): Promise<Verdict> => {
    if (run?.waitingFor === 'approval')
      return held ?? (await approveIfAgreed(context, restore, run)) ?? verdictOnRun(run, REASONS);
    if (isOpen(run) || isRestoreOver(run)) return verdictOnRun(run!, REASONS);
    return held ?? (run && !driven.waits ? verdictOnRun(run, REASONS) : fails('Queued', driven.waits ?? ''));
  };
  await report(
    context,
    restore,
    { Ready: await judge() },
    { operation: run, findings: isRestoreOver(run) ? [] : findings },
  );
}

export async function finalizeRestore(context: Context, restore: Restore): Promise<void> {
  if (!hasFinalizer(restore)) return;
  const operation = await cancelOpen(context, subjectOf(restore, 'restore'));
  if (operation === undefined) return void (await setFinalizer(context, restore, false));
  const message = 'It is being cancelled. Before the restored cluster has a quorum, that rolls it back.';
  await report(context, restore, { Ready: fails('Deleting', message) }, { operation });
}
