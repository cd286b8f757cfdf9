import { CancellationScope } from '@temporalio/workflow';
import type { BlankJoin } from '../../../distributions/joining.js';
import type { ApiContact } from '../../../model/contact.js';
import type { BlankHost } from '../../../model/joining.js';
import { failuresOf, hasCode } from '../../engine/failures.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { HeldCluster } from '../../held-cluster.js';
import { cleanUp } from '../clean-up.js';
import { apiContact } from '../kubernetes.js';
import { observeAgain } from '../observe.js';
import { depart } from './depart.js';
import { giveUpOldSeat, withdraw } from './rejoin.js';
import { freeNodeName, type Arriving } from './seats.js';

const MOST_REBOOTS = 2;

const installerOf = ({ operation }: HeldCluster): BlankJoin => operation.distribution.joining!.blank!;

function sponsorOf({ operation, servers }: HeldCluster, { sponsor }: BlankHost): ApiContact {
  return apiContact(
    operation,
    servers.find(({ host }) => host === sponsor)!,
  )!;
}

/** Gives a blank host all that its installer needs, and runs the installer's checks. The cluster stays as it is. */
async function prepareBlank(held: HeldCluster, blank: BlankHost, ignoredChecks: string[]): Promise<void> {
  const { operation } = held;
  const planner = held.planner(blank.host);
  await planner.apply(installerOf(held).begin(blank));
  const { host, number } = planner.numbered();
  const { layout } = operation.target;
  await operation
    .step("receive the cluster's keys", { host: blank.host })
    .handOverKeys({ layout, host, number, sponsor: sponsorOf(held, blank), blank, ignoredChecks });
  await planner.apply(installerOf(held).check(blank));
}

function takeBack(change: Arriving, blank: BlankHost): Promise<void> {
  return withdraw(change, async () => {
    await change.held.planner(blank.host).apply(installerOf(change.held).undo(blank));
    await freeNodeName(change, blank.nodeName, 'delete');
  });
}

/** An installer that was cut short cannot go on, so the host is made blank and begins again. */
async function joinThroughReboots(change: Arriving, blank: BlankHost, ignoredChecks: string[]): Promise<void> {
  const { held } = change;
  for (let reboots = 0; ; reboots++) {
    try {
      if (reboots > 0) await prepareBlank(held, blank, ignoredChecks);
      return await held.planner(blank.host).apply(installerOf(held).join(blank));
    } catch (error) {
      await takeBack(change, blank);
      if (!hasCode(error, 'STEP_INTERRUPTED') || reboots === MOST_REBOOTS) throw error;
    }
  }
}

async function enrol(change: Arriving, blank: BlankHost, ignoredChecks: string[]): Promise<void> {
  const { held, arrival } = change;
  const { operation } = held;
  const planner = held.planner(blank.host);

  operation.phase('prepare');
  if (blank.halfJoined) {
    held.passPointOfNoReturn(`${blank.host} has not joined. Mend the cause, and run this again.`);
    await takeBack(change, blank);
  }
  try {
    await prepareBlank(held, blank, ignoredChecks);
    await depart(change);
    operation.phase('join');
    await giveUpOldSeat(change);
    if (arrival.node) await freeNodeName(change, arrival.node, 'delete');
  } catch (error) {
    const undo = (): Promise<void> => planner.halt().then(() => planner.apply(installerOf(held).undo(blank)));
    const failures = await cleanUp(undo);
    operation.next.push(
      ...failures.map(({ message }) => `${blank.host} may still have the cluster's keys: ${message}`),
    );
    throw error;
  }
  await joinThroughReboots(change, blank, ignoredChecks);

  held.passPointOfNoReturn(`${blank.host} has joined, and has not been verified.`);
  await CancellationScope.nonCancellable(() => planner.apply(installerOf(held).finish(blank)));
  const without = held.situation.without.filter((name) => name !== blank.host);
  held.situation = await observeAgain(operation, { ...held.situation, without }, 'look at the new server');
}

/** Makes a server of a blank host, which is among the held servers from then on. Any other server leaves in between. */
export async function joinBlank(change: Arriving, blank: BlankHost, ignoredChecks: string[]): Promise<void> {
  const { held } = change;
  const { operation } = held;
  const planner = held.planner(blank.host);
  const sponsor = sponsorOf(held, blank);
  try {
    await planner.permit(blank.permit ? [blank.permit.operation] : []);
    await enrol(change, blank, ignoredChecks);
  } finally {
    await CancellationScope.nonCancellable(async () => {
      // The token expires by itself, and the next operation takes the permit over.
      const step = operation.step('revoke the join token', { reconnectMs: BRIEF_PATIENCE_MS });
      await failuresOf(step.revokeJoinToken({ layout: operation.target.layout, sponsor }));
      if (held.situation.without.includes(blank.host)) await failuresOf(planner.revoke());
    });
  }
}
