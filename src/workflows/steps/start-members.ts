import type { StandIn } from '../../distributions/distribution.js';
import type { Observation, Wanted } from '../../model/checks/verdict.js';
import type { Watched } from '../../model/contact.js';
import { memberOn } from '../../model/situation.js';
import type { Member } from '../../model/survey.js';
import { allOf, asRefloatError } from '../engine/failures.js';
import type { HeldCluster } from '../held-cluster.js';

/** A reboot can stop a member that nothing else would start again. One that keeps stopping has a real fault. */
const EXTRA_STARTS = 2;

async function awaitWithRestarts(
  { operation }: HeldCluster,
  title: string,
  wanted: Wanted,
  watched: () => Watched[],
  restart: (stoppedHosts: string[]) => Promise<void>,
): Promise<Observation[]> {
  const waitMs = operation.timeouts.start;
  // The wait ends itself, and says which member is late. The step's deadline is only behind that.
  const step = operation.step(title, { timeout: 'start', timeoutMs: waitMs + operation.timeouts.step });
  for (let starts = 0; ; starts++) {
    try {
      return await step.awaitMembers({ members: watched(), wanted, waitMs });
    } catch (error) {
      const stopped = asRefloatError(error).findings.filter(({ code }) => code === 'MEMBER_STOPPED');
      if (stopped.length === 0 || starts === EXTRA_STARTS) throw error;
      await restart(stopped.flatMap(({ host }) => host ?? []));
    }
  }
}

/** Waits until members that have been started are all ready. */
export function awaitReady(
  cluster: HeldCluster,
  title: string,
  members: Member[],
  wanted: Wanted,
): Promise<Observation[]> {
  const { operation } = cluster;
  const { distribution, id } = operation;
  const watched = (): Watched[] =>
    members.map((member) => ({ ...operation.contact(member), pulse: { instruction: distribution.pulse(member) } }));
  return awaitWithRestarts(cluster, title, wanted, watched, (stopped) =>
    cluster.applyEach(
      members.filter(({ host }) => stopped.includes(host)),
      (member) => distribution.startAsItIs(member, id),
    ),
  );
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
  const watched = (): Watched[] =>
    standIns.map(({ host, endpoint }) => ({
      ...cluster.operation.contact(memberOn(cluster, host), endpoint),
      pulse: { stepKey: cluster.planner(host).lastKey },
    }));
  await cluster.run(standIns);
  await awaitWithRestarts(cluster, title, wanted, watched, async () => {
    await haltStandIns(cluster, standIns);
    await cluster.run(standIns);
  });
}
