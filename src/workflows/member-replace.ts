import { CancellationScope } from '@temporalio/workflow';
import { chooseReplacement, type Replacement } from '../model/checks/replace.js';
import type { Decimal } from '../model/member.js';
import type { Report } from '../model/operation.js';
import { replacePlan } from '../model/plans/replace.js';
import { withEntry, withLeftOut, type RecordEntry } from '../model/record.js';
import { aliasesOf, leftOutBesides, peerOf, setAsideOperations, standingOf, type Peer } from '../model/survey.js';
import { failuresOf } from './engine/failures.js';
import { PLANNED, type Conclusion } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import type { HeldCluster } from './held-cluster.js';
import { prove, verifyAndFinish } from './steps/finish.js';
import { holding } from './steps/holding.js';
import { observe } from './steps/observe.js';
import { awaitReady, runStandIns } from './steps/start-members.js';

function peersAfter({ member, cluster, seat }: Replacement): Peer[] {
  const others = cluster.listed.filter((listed) => listed !== seat);
  return [...others.map(({ name, peerUrls }) => ({ name, peerUrls })), peerOf(member)];
}

/** The host counts as left out until it is done. It has no halfway state to settle: running it again is the fix. */
function recordReplacement(cluster: HeldCluster, replacement: Replacement): Promise<void> {
  const { operation, record, members } = cluster;
  const { member } = replacement;
  const entry: RecordEntry = {
    operation: operation.id,
    kind: operation.kind,
    at: new Date().toISOString(),
    source: `the other members, for ${member.host}`,
    state: 'unverified',
    votersBefore: replacement.cluster.listed.length,
    before: [standingOf(member, record)],
    after: {
      etcdClusterId: replacement.cluster.etcdClusterId,
      members: peersAfter(replacement),
      leftOut: leftOutBesides(record.current.leftOut, [member]),
    },
  };
  return cluster.writeRecord(
    withLeftOut(withEntry(record, entry, '0', setAsideOperations(members)), aliasesOf(member)),
  );
}

/** Fetches the cluster's data as a learner, starts the member's own service on it, and promotes it. */
async function rejoin(cluster: HeldCluster, replacement: Replacement): Promise<Decimal> {
  const { operation } = cluster;
  const { distribution, id } = operation;
  const { member, sponsor, cluster: live } = replacement;
  const { host } = member;
  const planner = cluster.planner(host);
  const swap = { operation: id, members: [member], apiOnly: [], seed: sponsor };
  const asSponsor = operation.contact(sponsor);
  const caughtUp = { etcdClusterId: live.etcdClusterId, caughtUpTo: sponsor.status?.revision };

  const learner = await CancellationScope.nonCancellable(() =>
    operation.step('join as a learner', { host }).addLearner({ ...asSponsor, peerUrls: peerOf(member).peerUrls }),
  );
  try {
    const standIn = distribution.tools!.join(member, id, peersAfter(replacement));
    await runStandIns(cluster, `${host}: wait for the cluster's data`, [standIn], caughtUp);
    await planner.halt();
    await planner.apply(distribution.tools!.stageJoined(member, id));
    await cluster.run(...distribution.restore(swap), ...distribution.start(swap));
    await awaitReady(cluster, `${host}: wait for it to catch up`, [member], caughtUp);
    const voters = live.serving.map((voter) => operation.contact(voter));
    await operation.step('become a voter', { host }).promoteMember({ voters, id: learner.id });
    return learner.id;
  } catch (error) {
    // A stray learner would block every later change of members.
    await CancellationScope.nonCancellable(async () => {
      await failuresOf(operation.step('remove the learner', { host }).removeMember({ ...asSponsor, id: learner.id }));
      await failuresOf(
        planner
          .halt()
          .then(() => planner.apply(...distribution.stopAgain(member, id), ...distribution.discard(member, id))),
      );
    });
    throw error;
  }
}

async function replace(cluster: HeldCluster, host: string): Promise<Conclusion> {
  const { operation } = cluster;
  const { distribution, id, target } = operation;
  const replacement = chooseReplacement(cluster.situation, host);
  const { member, seat, sponsor, cluster: live } = replacement;
  const swap = { operation: id, members: [member], apiOnly: [], seed: sponsor };

  operation.phase('leave');
  await cluster.applyEach([member], () => distribution.prepare(member));
  await cluster.run(...distribution.hold(swap));
  cluster.passPointOfNoReturn(`${host} has not rejoined, and no data was deleted. Mend the cause, and run this again.`);
  await recordReplacement(cluster, replacement);
  if (seat)
    await operation.step('leave the cluster', { host }).removeMember({ ...operation.contact(sponsor), id: seat.id });
  await cluster.run(...distribution.kill(swap), ...distribution.removeData(swap));

  operation.phase('join');
  const memberId = await rejoin(cluster, replacement);
  cluster.passPointOfNoReturn(`${host} is a voting member again, and its data has not been verified.`);

  operation.phase('verify');
  const members = [...live.serving, member];
  await verifyAndFinish(cluster, [member], async () => {
    await awaitReady(cluster, 'wait for every member', members, { etcdClusterId: live.etcdClusterId });
    await prove(cluster, members);
  });
  return {
    summary: `${host} is a voting member of ${target.name}, with the same data as the others.`,
    hosts: members.map((one) => ({ host: one.host, state: 'serving' })),
    result: { memberId },
  };
}

/** Gives one host a fresh copy of a serving cluster's data, and a new seat in it. */
export function memberReplace(input: unknown): Promise<Report> {
  return runOperation('memberReplace', input, async (operation) => {
    const { host } = operation.options;
    const situation = await observe(operation);
    if (!(await operation.agree(replacePlan(situation, chooseReplacement(situation, host))))) return PLANNED;
    return holding(operation, situation, (cluster) => replace(cluster, host));
  });
}
