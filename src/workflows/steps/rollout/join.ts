import { CancellationScope } from '@temporalio/workflow';
import { provisioning } from '../../../distributions/etcd/build/steps.js';
import { startAtBoot } from '../../../distributions/host/enable.js';
import { siteOf } from '../../../model/build/scene.js';
import { isBuilt, type Fit } from '../../../model/build/setup.js';
import type { Wanted } from '../../../model/checks/verdict.js';
import { RefloatError } from '../../../model/errors.js';
import { peerOf, type Member } from '../../../model/survey.js';
import { installBuilt } from '../build/hosts.js';
import { peersIn, swapOfOne } from '../members/seats.js';
import { runStandIns } from '../start-members.js';
import type { Rolling } from './rolling.js';
import { uploadArguments } from './update.js';

const caughtUp = (rolling: Rolling, host: string): Wanted => ({
  etcdClusterId: rolling.live.etcdClusterId,
  caughtUpTo: rolling.sponsor(host).status?.revision,
});

/** An addition that was cancelled might land after the rollback had looked for it. */
async function addLearner(rolling: Rolling, member: Member): Promise<void> {
  const { operation } = rolling.tenure;
  const { host } = member;
  const request = { ...operation.contact(rolling.sponsor(host)), peerUrls: peerOf(member).peerUrls };
  await CancellationScope.nonCancellable(() => operation.step(`${host}: join as a learner`).addLearner(request));
}

/** It has its settings before it has a seat, so that a seat can always be traced to its host. */
async function joinBuilt(rolling: Rolling, fit: Required<Fit>): Promise<Member> {
  const { tenure, live } = rolling;
  const { name, peerUrls } = fit.blueprint;
  const holders = live.serving.toSorted((a, b) => Number(isBuilt(b.settings)) - Number(isBuilt(a.settings)));
  const [member] = await installBuilt(tenure, [fit], [...peersIn(live.listed), { name, peerUrls }], holders);
  await addLearner(rolling, member!);
  await tenure.held.planner(fit.host).apply(provisioning.startJoining(tenure.work(fit), member!));
  return member!;
}

/** Its own settings name other members, or none. So a one-off etcd fetches the data, after which they do not matter. */
async function joinAsItIs(rolling: Rolling, fit: Fit): Promise<Member> {
  const { tenure, live } = rolling;
  const { operation, held } = tenure;
  const { distribution, id } = operation;
  const { host } = fit;
  const [planner, member, sponsor] = [held.planner(host), tenure.member(host), rolling.sponsor(host)];
  const swap = swapOfOne(id, member, sponsor);

  await held.run(...distribution.hold(swap));
  await uploadArguments(tenure, fit);
  await planner.apply(provisioning.refresh(tenure.work(fit), member));
  await addLearner(rolling, member);
  const standIn = distribution.tools!.join(member, id, [...peersIn(live.listed), peerOf(member)]);
  await runStandIns(held, `${host}: wait for the cluster's data`, [standIn], caughtUp(rolling, host));
  await planner.halt();
  await planner.apply(distribution.tools!.stageJoined(member, id));
  await held.run(...distribution.restore(swap), ...distribution.start(swap));
  const atBoot = sponsor.facts.startsAtBoot && !member.facts.startsAtBoot ? startAtBoot(member) : [];
  await planner.apply(...atBoot, ...distribution.liftHold(member), ...distribution.discard(member, id));
  await tenure.look({ hosts: [host], inspect: [host] });
  return member;
}

export async function join(rolling: Rolling, host: string): Promise<void> {
  const fit = rolling.fitOn(host);
  const { blueprint } = fit;
  rolling.newcomer = host;
  await rolling.record({ takenIn: host, also: host });
  const member = await (blueprint ? joinBuilt(rolling, { ...fit, blueprint }) : joinAsItIs(rolling, fit));
  await rolling.tenure.awaitUp(`${host}: catch up`, [member], caughtUp(rolling, host));
}

export async function promote(rolling: Rolling, host: string): Promise<void> {
  const { tenure, live } = rolling;
  const { operation } = tenure;
  const [member, seat] = [tenure.member(host), rolling.seatOn(host)!];
  rolling.newcomer = host;
  const voters = live.serving.map((voter) => operation.contact(voter));
  // etcd refuses for as long as the learner is behind.
  await operation
    .step(`${host}: become a voter`, {
      timeout: 'start',
      timeoutMs: 2 * operation.timeouts.start,
      reconnectMs: operation.timeouts.start,
    })
    .promoteMember({ voters, id: seat.id });
  await tenure.awaitUp(`${host}: wait until it serves`, [member], { etcdClusterId: live.etcdClusterId });
  await rolling.record({ ready: seat, takenIn: host, also: host });
  await rolling.holdSteady(member);
  rolling.newcomer = undefined;
}

/** Takes a member that has not proved itself out again, so that the cluster is as it was before it came. */
export async function withdraw(rolling: Rolling, host: string): Promise<void> {
  const { tenure } = rolling;
  const { operation, held } = tenure;
  const planner = held.planner(host);
  operation.phase(`take ${host} out again`);
  await rolling.observeUntilQuorum();
  const isLeader = rolling.live.serving.some((one) => one.host === host && one.status?.isLeader);
  if (isLeader) await moveLeader(rolling, host, rolling.sponsor(host).host);
  const seat = rolling.seatOn(host);
  if (seat) await rolling.remove(host, seat);

  const { member, failures } = siteOf(tenure.scene, host)!;
  if (failures.length > 0 && seat) return;
  if (failures.length > 0) throw new RefloatError(failures);
  await planner.halt();
  const fit = rolling.fitOn(host) as Fit | undefined;
  if (fit?.blueprint && !seat) return planner.apply(provisioning.uninstall(tenure.work(fit), fit.blueprint));
  await rolling.retire(host);
  if (member && !fit?.blueprint) await planner.apply(...operation.distribution.discard(member, operation.id));
}

export async function moveLeader({ tenure }: Rolling, host: string, to: string): Promise<void> {
  const { operation } = tenure;
  const request = { ...operation.contact(tenure.member(host)), to: tenure.member(to).status!.memberId };
  await operation.step(`hand leadership to ${to}`, { host }).handOverLeadership(request);
}
