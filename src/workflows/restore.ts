import { checkPartialOptions } from '../model/checks/partial.js';
import { originOf } from '../model/checks/snapshot.js';
import { checkStillAsStaged } from '../model/checks/stale.js';
import { checkUndoIsMeant } from '../model/checks/undo.js';
import { checkRestoredMembers, seatsOf } from '../model/checks/verdict.js';
import { RefloatError, refuseIfAny } from '../model/errors.js';
import type { Report } from '../model/operation.js';
import { earlierRunOf, type Situation } from '../model/situation.js';
import { memberSource, restoresIn, setAsideSource, type Source } from '../model/source.js';
import { serversOf } from '../model/survey.js';
import { allOf } from './engine/failures.js';
import { PLANNED, type Conclusion, type Operation } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import type { HeldCluster } from './held-cluster.js';
import { withScratch } from './steps/clean-up.js';
import { prove, verifyAndFinish } from './steps/finish.js';
import { holding } from './steps/holding.js';
import { restoreHosted, undoHosted } from './steps/hosted/restore.js';
import { awaitApis } from './steps/kubernetes.js';
import { observe, observeAgain, recoverRecord } from './steps/observe.js';
import { checkAndPlan, checkKeys, type CheckedRestore, type RestoreOperation } from './steps/restore/check.js';
import { recordGoal } from './steps/restore/goal.js';
import { noteWhatIsLeft, settleKubernetes } from './steps/restore/kubernetes.js';
import { restorePart } from './steps/restore/part-on-hosts.js';
import { recoverSnapshot } from './steps/restore/recover.js';
import { alreadyRun, concludeRestore, refuseIfTried } from './steps/restore/report.js';
import { stage } from './steps/restore/stage.js';
import { startRestored } from './steps/restore/start.js';
import { swapOf } from './steps/restore/swap.js';
import { rebuild } from './steps/site/rebuild.js';

/** Until the restored cluster's first quorum, a failure or a cancel anywhere in here rolls back. */
async function swapData(
  operation: RestoreOperation,
  cluster: HeldCluster,
  checked: CheckedRestore,
): Promise<Conclusion> {
  const { distribution, id } = operation;
  const { source, tools } = checked;
  let { token } = checked;
  const goal = await recordGoal(cluster, checked, operation.options.requestId);

  await cluster.applyEach(cluster.members, (member) => distribution.prepare(member));
  if (source.kind === 'snapshot')
    await stage(cluster, swapOf(id, cluster.situation, source), source, checked, goal.revision);
  await operation.pauseIfAsked();
  const staged = cluster.situation;
  cluster.situation = await observeAgain(operation, staged, 'take a last look before stopping');
  refuseIfAny(checkStillAsStaged(staged, cluster.situation));

  const swap = swapOf(id, cluster.situation, source);
  operation.phase('hold');
  await cluster.run(...distribution.hold(swap));
  operation.phase('kill');
  await cluster.run(...distribution.kill(swap));

  const snapshot = source.kind === 'snapshot' ? source : await recoverSnapshot(cluster, source);
  if (source.kind === 'folders') {
    token = await checkKeys(operation, cluster.situation, snapshot, source.setAsideBy?.operation);
    await stage(cluster, swap, snapshot, { tools, token }, goal.revision);
  }

  operation.phase('remove data');
  await cluster.run(...distribution.removeData(swap));
  operation.phase('restore');
  await cluster.run(...distribution.restore(swap), ...distribution.setServerUrl(swap));

  const liveToken = token && { ...token, from: { host: operation.seat(swap.seed.host).host }, isLive: true };
  await verifyAndFinish(cluster, serversOf(swap), async () => {
    const seen = await startRestored(cluster, swap, goal.etcdClusterId, liveToken);
    operation.phase('verify');
    // Servers that joined have chosen their own names and addresses.
    const peers = distribution.tools ? goal.peers : seatsOf(seen);
    cluster.learnOutcome({ members: peers });
    refuseIfAny(checkRestoredMembers(seen, peers, goal.revision));
    await prove(cluster, swap.members, { revision: goal.revision, keyCount: snapshot.facts.keyCount });
    await awaitApis(cluster, serversOf(swap));
  }).catch((error: unknown) => {
    if (!cluster.canRollBack) noteWhatIsLeft(cluster, token);
    throw error;
  });
  const kubernetes = await settleKubernetes(operation, cluster, liveToken, checked.moveWorkers);
  return concludeRestore(cluster, source, snapshot, goal, kubernetes);
}

async function restoreFrom(
  operation: RestoreOperation,
  situation: Situation,
  findSource: () => Source,
): Promise<Conclusion> {
  const { requestId } = operation.options;
  const earlier = requestId === undefined ? undefined : earlierRunOf(situation, requestId);
  if (earlier !== undefined) return alreadyRun(earlier);
  if ('once' in operation.options && operation.options.once) refuseIfTried(situation, requestId);

  const checked = await checkAndPlan(operation, situation, findSource());
  if (!(await operation.agree(checked.plan))) return PLANNED;

  // Hosts that have lost their record take their id back from their own snapshot.
  const { source } = checked;
  const ownId =
    source.kind === 'snapshot' && originOf(situation, source) === 'likely' ? source.manifest?.cluster.id : undefined;
  const record = situation.record ?? (ownId === undefined ? undefined : await recoverRecord(operation, ownId));
  const swap = (cluster: HeldCluster): Promise<Conclusion> => swapData(operation, cluster, checked);
  return holding(operation, { ...situation, record }, swap, { clusterId: ownId });
}

async function restoreRunbook(operation: Operation<'restore'>): Promise<Conclusion> {
  const { snapshot, fromMember, without, map, only, allowDbFile = false } = operation.options;
  refuseIfAny(checkPartialOptions(operation.options));
  if (fromMember !== undefined && snapshot === undefined && map === undefined) {
    const situation = await observe(operation, true);
    return restoreFrom(operation, situation, () => memberSource(situation, fromMember));
  }
  if (snapshot === undefined || fromMember !== undefined) {
    throw new RefloatError({
      code: 'SOURCE_NEEDED',
      message: map
        ? 'A restore onto other hosts needs a snapshot from the store.'
        : 'A restore needs exactly one source.',
      remedy: map
        ? 'Pass --snapshot NAME or latest.'
        : 'Pass --snapshot NAME, FILE or latest, or else --from-member HOST.',
    });
  }
  const { cluster, hosts, layout } = operation.target;
  // Blank hosts have no snapshots of their own to look for.
  const servers = { hosts: map ? [] : hosts, layout, without };
  const checking = operation
    .step('check the snapshot', { timeout: 'transfer' })
    .checkSnapshot({ operation: operation.id, cluster, servers, wanted: snapshot, allowDbFile });
  if (map) return rebuild(operation, await checking, (held, checked) => swapData(operation, held, checked));
  const observing = observe(operation, only === undefined);
  await allOf<unknown>([checking, observing]);
  const source = await checking;
  if (only) return restorePart(operation, await observing, source, only);
  return restoreFrom(operation, await observing, () => source);
}

export function restore(input: unknown): Promise<Report> {
  return runOperation(
    'restore',
    input,
    (operation) => withScratch(operation, restoreRunbook(operation)),
    (operation) => withScratch(operation, restoreHosted(operation)),
  );
}

async function undoRunbook(operation: Operation<'undo'>): Promise<Conclusion> {
  const situation = await observe(operation, true);
  const { options } = operation;
  return restoreFrom(operation, situation, () => {
    refuseIfAny(checkUndoIsMeant(restoresIn(situation), options, operation.permit().startedAt));
    return setAsideSource(situation, options.operation);
  });
}

/** Renaming the old data back would lower the revision, unseen by watchers. So an undo is a restore of that data. */
export function undo(input: unknown): Promise<Report> {
  return runOperation('undo', input, (operation) => withScratch(operation, undoRunbook(operation)), undoHosted);
}
