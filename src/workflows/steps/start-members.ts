import type { StandIn } from '../../distributions/distribution.js';
import type { Observation, Wanted } from '../../model/checks/verdict.js';
import type { Watched } from '../../model/contact.js';
import { memberOn } from '../../model/situation.js';
import type { Member, Server } from '../../model/survey.js';
import { allOf, asRefloatError } from '../engine/failures.js';
import type { Operation } from '../engine/operation.js';
import type { StepOptions } from '../engine/steps.js';
import type { HeldCluster } from '../held-cluster.js';

/** A reboot can stop a member that nothing else would start again. One that keeps stopping has a real fault. */
const EXTRA_STARTS = 2;

/** For a wait of `timeouts.start`. It ends itself, and says what is late, so the step's deadline is only behind that. */
export function untilStarted({ timeouts }: Operation): StepOptions {
  return { timeout: 'start', timeoutMs: timeouts.start + timeouts.step };
}

export function watching(operation: Operation, members: Member[]): Watched[] {
  return members.map((member) => ({
    ...operation.contact(member),
    pulse: { instruction: operation.distribution.pulse(member) },
  }));
}

/** All are started before any is waited for, since none is ready until a quorum is up. */
export function startTogether(cluster: HeldCluster, servers: Server[]): Promise<void> {
  const { distribution, id } = cluster.operation;
  return cluster.applyEach(servers, (server) => [
    ...distribution.startAsItIs(server, id),
    ...distribution.liftHold(server),
  ]);
}

async function awaitWithRestarts(
  { operation }: HeldCluster,
  title: string,
  wanted: Wanted,
  watched: () => Watched[],
  restart: (stoppedHosts: string[]) => Promise<void>,
): Promise<Observation[]> {
  const waitMs = operation.timeouts.start;
  const step = operation.step(title, untilStarted(operation));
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
  const watched = (): Watched[] => watching(operation, members);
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
