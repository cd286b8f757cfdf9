import { CancellationScope } from '@temporalio/workflow';
import {
  checkRoom,
  checkSameDefragmentation,
  checkWithinQuota,
  chooseDefragmentation,
  RAISE_QUOTA,
  type Defragmentation,
  type Serving,
} from '../model/defrag.js';
import { refuseIfAny } from '../model/errors.js';
import { isNearQuota } from '../model/health/capacity.js';
import type { Report } from '../model/operation.js';
import { defragPlan } from '../model/plans/defrag.js';
import { memberOn } from '../model/situation.js';
import { hostsOf, leaderLast } from '../model/survey.js';
import { countOf, formatBytes, listOf } from '../model/units.js';
import { PLANNED, type Conclusion } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import type { HeldCluster } from './held-cluster.js';
import { prove } from './steps/finish.js';
import { holding } from './steps/holding.js';
import { observe, observeAgain } from './steps/observe.js';
import { untilStarted, watching } from './steps/start-members.js';

/** The health gate. It gives the members with their sizes and roles as they are now, and restarts none. */
async function awaitServing(cluster: HeldCluster, members: Serving[]): Promise<Serving[]> {
  const { operation } = cluster;
  const { failure } = operation;
  // A rollback would start a member that has crashed, and a person should see why it did.
  cluster.passPointOfNoReturn(`A member does not serve, so no further one was touched. No key was changed.`);
  const seen = await operation
    .step('see that every member serves', untilStarted(operation))
    .awaitMembers({ members: watching(operation, members), wanted: {}, waitMs: operation.timeouts.start });
  operation.failure = failure;
  return members.map((member, index) => ({ ...member, status: seen[index]!.status! }));
}

/** Each member frees the space by itself, so each is waited for. */
async function compact({ operation }: HeldCluster, members: Defragmentation['members']): Promise<void> {
  const { revision } = members[0].status;
  operation.phase('compact');
  for (const member of members) {
    await operation
      .step(`drop the history before revision ${revision}`, { host: member.host })
      .compactHistory({ ...operation.contact(member), revision });
  }
}

async function defragmentOne(cluster: HeldCluster, member: Serving, others: Serving[]): Promise<void> {
  const { operation } = cluster;
  const { host } = member;
  const [successor] = others;
  const contact = operation.contact(member);
  operation.phase(`defragment ${host}`);
  if (member.status.isLeader && successor) {
    await operation
      .step(`hand leadership to ${successor.host}`, { host })
      .handOverLeadership({ ...contact, to: successor.status.memberId });
  }
  cluster.passPointOfNoReturn(`It ended at ${host}, and touched no further member. No key was changed.`);
  // etcd cannot be called off, and the permit must outlast its work.
  await CancellationScope.nonCancellable(() =>
    operation
      .step('defragment', { host })
      .defragmentMember({ member: contact, others: others.map((other) => operation.contact(other)) }),
  );
}

/** Looks afresh before each member, since leadership and free space both change. */
async function defragmentEach(cluster: HeldCluster, { members: all, compacts }: Defragmentation): Promise<Serving[]> {
  const { operation } = cluster;
  const done: string[] = [];
  for (;;) {
    const progress = done.length > 0 ? `after defragmenting ${listOf(done)}` : 'before defragmenting any member';
    const summary = `It ended ${progress}. ${compacts ? 'The history is compacted, and no' : 'No'} key was changed.`;
    operation.failure = { outcome: 'failed', summary };
    if (done.length === all.length) return awaitServing(cluster, all);

    await operation.pauseIfAsked();
    const disks = await observeAgain(operation, cluster.situation, 'look at the free space');
    const members = await awaitServing(cluster, all);
    const waiting = leaderLast(members.filter(({ host }) => !done.includes(host)));
    refuseIfAny(waiting.flatMap((member) => checkRoom({ ...member, facts: memberOn(disks, member.host).facts })));

    const next = waiting[0]!;
    const others = members.filter((member) => member !== next);
    await defragmentOne(cluster, next, others);
    done.push(next.host);
  }
}

async function defragmentAll(cluster: HeldCluster, planned: Defragmentation): Promise<Conclusion> {
  const { operation } = cluster;
  const { name } = operation.target;
  operation.failure = { outcome: 'refused', summary: 'Nothing was changed.' };
  const work = chooseDefragmentation(cluster.situation, planned.compacts);
  refuseIfAny(checkSameDefragmentation(planned, work));

  operation.failure = { outcome: 'failed', summary: 'It ended while compacting. No key was changed.' };
  if (work.compacts) await compact(cluster, work.members);
  const after = await defragmentEach(cluster, work);

  operation.phase('verify');
  if (work.isOutOfSpace) {
    cluster.passPointOfNoReturn(`Every member is compacted and defragmented, but ${name} may still refuse writes.`);
    refuseIfAny(checkWithinQuota(after));
    await operation.step('lift the NOSPACE alarm').liftSpaceAlarm(operation.contact(work.members[0]));
  }
  cluster.passPointOfNoReturn('Every member is defragmented, but the cluster did not pass the test that follows.');
  await prove(cluster, after);

  const crowded = hostsOf(after.filter(isNearQuota));
  const remedy = work.compacts ? RAISE_QUOTA : 'Run `refloat defrag --compact`, which drops the history of the keys.';
  if (crowded.length > 0) operation.next.push(`The database is still near its quota on ${listOf(crowded)}. ${remedy}`);
  if (work.isOutOfSpace && !after.some(({ kubernetes }) => kubernetes))
    operation.next.push('If it was history that filled the database, set auto-compaction-retention on every member.');

  const sizes = after.map(({ host, status }, index) => ({
    host,
    bytesBefore: work.members[index]!.status.dbBytes,
    bytesAfter: status.dbBytes,
  }));
  const freed = sizes.reduce((sum, one) => sum + Math.max(0, one.bytesBefore - one.bytesAfter), 0);
  return {
    summary: `${name} ${work.isOutOfSpace ? 'takes writes again' : 'is defragmented'}: ${formatBytes(freed)} freed on ${countOf(after.length, 'member')}.`,
    hosts: sizes.map(({ host, bytesBefore, bytesAfter }) => ({
      host,
      state: `serving; ${formatBytes(bytesAfter)}, from ${formatBytes(bytesBefore)}`,
    })),
    result: { members: sizes, compacted: work.compacts, alarmLifted: work.isOutOfSpace },
  };
}

/** Gives the unused space in etcd's databases back to the disks, and recovers a cluster from a NOSPACE alarm. */
export function defrag(input: unknown): Promise<Report> {
  return runOperation('defrag', input, async (operation) => {
    const situation = await observe(operation);
    const planned = chooseDefragmentation(situation, operation.options.compact);
    if (!(await operation.agree(defragPlan(situation, planned)))) return PLANNED;
    return holding(operation, situation, (cluster) => defragmentAll(cluster, planned));
  });
}
