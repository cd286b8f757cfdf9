import { CancellationScope } from '@temporalio/workflow';
import { startAtBoot } from '../../../distributions/host/enable.js';
import { needsEnabling } from '../../../model/checks/member-change.js';
import { aliasesOf, isMember, peerOf, type Member, type Server } from '../../../model/survey.js';
import type { TokenChoice } from '../../../model/token.js';
import { failuresOf } from '../../engine/failures.js';
import { cleanUp } from '../clean-up.js';
import { awaitApis } from '../kubernetes.js';
import { handOverToken, recordDiscard } from '../restore/stage.js';
import { awaitReady, runStandIns } from '../start-members.js';
import { depart } from './depart.js';
import { freeNodeName, peersIn, recordChange, removeOwnSeats, removeSeat, swapOfOne, type Arriving } from './seats.js';

/** From here on a failure leaves the server out of the cluster, for the same command to try again. */
export async function giveUpOldSeat(change: Arriving): Promise<void> {
  const { held, cluster, arrival, departure } = change;
  const { server, seat } = arrival;
  const { host } = server;
  const removed = departure ? `${departure.name} is removed. ` : '';
  held.passPointOfNoReturn(
    `${removed}${host} has not joined, and is kept from starting by itself. No data was deleted. Mend the cause, and run this again.`,
  );
  const own = [...(isMember(server) ? aliasesOf(server) : [server.address]), ...(seat?.peerUrls ?? [])];
  await recordChange(change, server, own, {
    members: [...peersIn(cluster.listed.filter((one) => one !== seat)), ...[server].filter(isMember).map(peerOf)],
    leftOut: held.record.current.leftOut.filter((alias) => !own.includes(alias)),
  });
  if (seat) await removeSeat(change, `${host}: leave the cluster`, seat);
}

/**
 * Takes a server that did not finish joining out again. It may have become a voter, whose vote one other member alone
 * cannot do without, so the seat goes first. It may also take a new seat until it is stopped.
 */
export async function withdraw(change: Arriving, stop: () => Promise<void>): Promise<void> {
  const { held, cluster, arrival } = change;
  const { host } = arrival.server;
  await CancellationScope.nonCancellable(async () => {
    await failuresOf(held.planner(host).halt());
    let failures = await failuresOf(removeOwnSeats(change));
    if (failures.length === 0 || cluster.serving.length > 1) {
      failures = [...(await failuresOf(stop())), ...(await failuresOf(removeOwnSeats(change)))];
    }
    held.operation.next.push(...failures.map(({ message }) => `Taking ${host} out again failed: ${message}`));
  });
}

/** Fetches the cluster's data as a learner, starts the member's own service on it, and promotes it. */
async function joinAsLearner({ held, cluster, sponsor, arrival }: Arriving, member: Member): Promise<void> {
  const { operation } = held;
  const { distribution, id } = operation;
  const { host } = member;
  const planner = held.planner(host);
  const swap = swapOfOne(id, member, sponsor);
  const peer = peerOf(member);
  const caughtUp = { etcdClusterId: cluster.etcdClusterId, caughtUpTo: sponsor.status?.revision };

  const learner = await CancellationScope.nonCancellable(() =>
    operation
      .step('join as a learner', { host })
      .addLearner({ ...operation.contact(sponsor), peerUrls: peer.peerUrls }),
  );
  const peers = [...peersIn(cluster.listed.filter((seat) => seat !== arrival.seat)), peer];
  await runStandIns(
    held,
    `${host}: wait for the cluster's data`,
    [distribution.tools!.join(member, id, peers)],
    caughtUp,
  );
  await planner.halt();
  await planner.apply(distribution.tools!.stageJoined(member, id));
  await held.run(...distribution.restore(swap), ...distribution.start(swap));
  await awaitReady(held, `${host}: wait for it to catch up`, [member], caughtUp);
  const voters = cluster.serving.map((voter) => operation.contact(voter));
  await operation.step('become a voter', { host }).promoteMember({ voters, id: learner.id });
}

/** The sponsor's URL is set before the start, so a server with no data never founds a cluster of its own. */
async function joinByItself({ held, cluster, sponsor }: Arriving, server: Server): Promise<void> {
  const { distribution, id } = held.operation;
  const swap = swapOfOne(id, server, sponsor);
  await held.run(...distribution.setServerUrl(swap), ...distribution.start(swap));
  if (!isMember(server)) return awaitApis(held, [server]);
  await awaitReady(held, `${server.host}: wait for it to become a voter`, [server], {
    etcdClusterId: cluster.etcdClusterId,
  });
}

/** Sets aside whatever a server has of a cluster, and joins it afresh. Any other server leaves in between. */
export async function rejoin(change: Arriving, token: TokenChoice | undefined): Promise<void> {
  const { held, sponsor, arrival } = change;
  const { operation } = held;
  const { distribution, id } = operation;
  const { server } = arrival;
  const planner = held.planner(server.host);
  const swap = swapOfOne(id, server, sponsor);

  operation.phase('prepare');
  await held.applyEach(swap.members, (member) => distribution.prepare(member));
  try {
    if (token) {
      recordDiscard(held, [server]);
      held.keepsToken = await handOverToken(held, [server], token);
    }
    await held.run(...distribution.hold(swap));
    await depart(change);
    operation.phase('leave');
    await giveUpOldSeat(change);
    await held.run(...distribution.kill(swap), ...distribution.removeData(swap));
  } catch (error) {
    if (token && !held.canRollBack) await cleanUp(() => planner.apply(...distribution.discard(server, id)));
    throw error;
  }

  operation.phase('join');
  try {
    if (needsEnabling(arrival, sponsor)) await planner.apply(...startAtBoot(server));
    if (server.kubernetes) await freeNodeName(change, server.kubernetes.settings.nodeName, 'keep');
    await (distribution.tools && isMember(server) ? joinAsLearner(change, server) : joinByItself(change, server));
  } catch (error) {
    await withdraw(change, () =>
      planner.apply(...distribution.stopAgain(server, id), ...distribution.discard(server, id)),
    );
    throw error;
  }
}
