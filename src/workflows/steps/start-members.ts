import type { StandIn } from '../../distributions/distribution.js';
import { checkOneClusterId, notReady, type Observation, type Wanted } from '../../model/checks/verdict.js';
import { refuseIfAny, type Finding } from '../../model/errors.js';
import { memberOn } from '../../model/situation.js';
import type { Member } from '../../model/survey.js';
import { allOf } from '../engine/failures.js';
import type { HeldCluster } from '../held-cluster.js';

/** A reboot can stop a member that nothing else would start again. One that keeps stopping has a real fault. */
const EXTRA_STARTS = 2;

const stoppedIn = (seen: Observation[]): string[] =>
  seen.filter(({ state }) => state === 'stopped').map(({ host }) => host);

const judge = (seen: Observation[]): Finding[] => [...notReady(seen), ...checkOneClusterId(seen)];

export function watch(cluster: HeldCluster, title: string, members: Member[], wanted: Wanted): Promise<Observation[]> {
  const { operation } = cluster;
  return operation.step(title, { timeout: 'transfer' }).awaitMembers({
    members: members.map((member) => ({
      ...operation.contact(member),
      pulse: { instruction: operation.distribution.pulse(member) },
    })),
    wanted,
    waitMs: operation.timeouts.start,
  });
}

/** Waits until members that have been started are all ready. */
export async function awaitReady(
  cluster: HeldCluster,
  title: string,
  members: Member[],
  wanted: Wanted,
): Promise<Observation[]> {
  const { distribution, id } = cluster.operation;
  let seen = await watch(cluster, title, members, wanted);
  for (let starts = 0; starts < EXTRA_STARTS && stoppedIn(seen).length > 0; starts++) {
    const stopped = stoppedIn(seen).map((host) => memberOn(cluster, host));
    await cluster.applyEach(stopped, (member) => distribution.startAsItIs(member, id));
    seen = await watch(cluster, title, members, wanted);
  }
  refuseIfAny(judge(seen));
  return seen;
}

export async function haltStandIns(cluster: HeldCluster, standIns: StandIn[]): Promise<void> {
  await allOf(standIns.map(({ host }) => cluster.planner(host).halt()));
}

/** Starts stand-ins, and waits until all are ready. If one stops, all begin again, since each starts from a fresh copy. */
export async function runStandIns(
  cluster: HeldCluster,
  title: string,
  standIns: StandIn[],
  wanted: Wanted,
): Promise<void> {
  const { operation } = cluster;
  for (let starts = 0; ; starts++) {
    await cluster.run(standIns);
    const seen = await operation.step(title, { timeout: 'transfer' }).awaitMembers({
      members: standIns.map(({ host, endpoint }) => ({
        ...operation.contact(memberOn(cluster, host), endpoint),
        pulse: { stepKey: cluster.planner(host).lastKey },
      })),
      wanted,
      waitMs: operation.timeouts.start,
    });
    if (stoppedIn(seen).length === 0 || starts === EXTRA_STARTS) return refuseIfAny(judge(seen));
    await haltStandIns(cluster, standIns);
  }
}
