import { CancellationScope, uuid4 } from '@temporalio/workflow';
import { checkStillAsPlanned } from '../../model/checks/stale.js';
import { describeHosts } from '../../model/describe.js';
import { RefloatError, refuseIfAny } from '../../model/errors.js';
import { firstRecord, withLeftOut, withState } from '../../model/record.js';
import { absentHosts, settlementOf, wasMovedBy, type Situation } from '../../model/situation.js';
import { isMember, ownLeftovers, peerOf } from '../../model/survey.js';
import { asRefloatError, failuresOf, hasCode } from '../engine/failures.js';
import type { ChangeKind, Operation } from '../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../engine/steps.js';
import { HeldCluster } from '../held-cluster.js';
import { observeAgain, survey } from './observe.js';
import { notePermitLeft, takeFirstThenRest } from './permit-rules.js';
import { rollBack } from './roll-back.js';

async function takePermits(cluster: HeldCluster): Promise<void> {
  const earlier = [...new Set(cluster.servers.flatMap(({ permit }) => permit?.operation ?? []))];
  const hosts = cluster.servers.map(({ host }) => host);
  await takeFirstThenRest(hosts, async (host) => {
    await cluster.planner(host).permit(earlier);
    if (host !== hosts[0] || earlier.length === 0 || !cluster.operation.options.takeOver) return;
    cluster.passPointOfNoReturn(`It ended ${earlier.join(' and ')} where that stood, and changed nothing else.`);
  });
}

/** Ends a restore that stopped halfway, so that all members hold data of one cluster. It starts none of them. */
async function settleUnfinished(cluster: HeldCluster): Promise<void> {
  const settlement = settlementOf(cluster.situation);
  if (settlement === undefined) return;
  const { operation, servers } = cluster;
  const { distribution } = operation;
  const unfinished = settlement.entry.operation;

  operation.phase(`settle ${unfinished}`);
  cluster.passPointOfNoReturn(`${unfinished} is still unfinished.`);
  if (settlement.action === 'put-back') {
    await cluster.writeRecord(withState(cluster.record, unfinished, 'rolling-back'));
    await cluster.applyEach(servers, (server) => [
      // Its hold may have been removed by hand since, and etcd started on whatever was in the folder.
      ...(isMember(server) && wasMovedBy(server, unfinished) ? distribution.stopAgain(server, unfinished) : []),
      ...distribution.putBack(server, unfinished),
    ]);
  }
  const settled = withState(cluster.record, unfinished, settlement.action === 'keep' ? 'unverified' : 'rolled-back');
  // Nobody knows whose data an absent host holds now.
  const absent = absentHosts(cluster.situation).map(({ spec }) => spec.address);
  await cluster.writeRecord(withLeftOut(settled, absent));
  await cluster.applyEach(servers, (server) => distribution.discard(server, unfinished));
  cluster.situation = await observeAgain(operation, cluster.situation, 'look at the settled hosts');
}

/** Once nothing is unfinished, earlier operations' working files only take up room. */
async function discardLeftovers(cluster: HeldCluster): Promise<void> {
  await cluster.applyEach(cluster.members, (member) =>
    ownLeftovers(member).flatMap(({ operation }) => cluster.operation.distribution.discard(member, operation)),
  );
}

/** Rolls back where that is still safe, and finds out how each host is left. */
async function wrapUpFailure(cluster: HeldCluster, error: unknown): Promise<RefloatError> {
  const { operation } = cluster;
  const findings = [...asRefloatError(error).findings];
  if (operation.failure.outcome === 'refused') return new RefloatError(findings);

  if (!hasCode(error, 'PERMIT_LOST') && cluster.canRollBack) findings.push(...(await rollBack(cluster)));
  if (findings.some(({ code }) => code === 'PERMIT_LOST')) {
    operation.failure = { outcome: 'stopped', summary: 'It has lost its permit, and changed nothing since.' };
  }
  const look = {
    title: 'see how the hosts are left',
    without: cluster.situation.without,
    reconnectMs: BRIEF_PATIENCE_MS,
  };
  await failuresOf(survey(operation, look).then((seen) => (operation.hosts = describeHosts(seen, operation.id))));
  operation.next.push('Run `refloat status` for how the cluster stands, and the least destructive fix.');
  return new RefloatError(findings);
}

async function revokePermits(cluster: HeldCluster): Promise<void> {
  const failures = await cluster.attemptEach(cluster.servers, (planner) => planner.revoke());
  for (const { host } of failures) notePermitLeft(cluster.operation, host);
}

async function lookAndSettle(cluster: HeldCluster, planned: Situation): Promise<void> {
  cluster.situation = await observeAgain(cluster.operation, cluster.situation, 'check that the plan still holds');
  refuseIfAny(checkStillAsPlanned(planned, cluster.situation));
  await settleUnfinished(cluster);
}

export interface HoldOptions {
  /** For a cluster that has no record yet. */
  clusterId?: string;
  /** Runs after the permits, in place of the usual second look, its check and its tidying. */
  lookAgain?: (cluster: HeldCluster) => Promise<void>;
}

/** Runs `work` as the one operation that may change the cluster, provided that the approved plan still holds. */
export async function holding<Result>(
  operation: Operation<ChangeKind>,
  planned: Situation,
  work: (cluster: HeldCluster) => Promise<Result>,
  { clusterId = uuid4(), lookAgain }: HoldOptions = {},
): Promise<Result> {
  const record = planned.record ?? firstRecord(clusterId, { members: planned.members.map(peerOf), leftOut: [] });
  const cluster = new HeldCluster(operation, { ...planned, record });
  try {
    operation.phase('take permits');
    await takePermits(cluster);
    await (lookAgain ? lookAgain(cluster) : lookAndSettle(cluster, planned));
    operation.failure = { outcome: 'failed', summary: 'It failed, and everything that it had done was rolled back.' };
    if (!lookAgain) await discardLeftovers(cluster);
    return await work(cluster);
  } catch (error) {
    throw await CancellationScope.nonCancellable(() => wrapUpFailure(cluster, error));
  } finally {
    await CancellationScope.nonCancellable(() => revokePermits(cluster));
  }
}
