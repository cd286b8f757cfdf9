import { checkNothingUnfinished } from './checks/hosts.js';
import { checkNobodyForgotten, checkOneCluster } from './checks/membership.js';
import { servingCluster } from './checks/serving.js';
import { describeEtcd } from './describe.js';
import { refuseIfAny, type Finding } from './errors.js';
import type { MemberStatus } from './member.js';
import { stalePlan } from './operation.js';
import { quorumOf } from './quorum.js';
import type { Situation } from './situation.js';
import { leaderLast, type Member } from './survey.js';
import { formatBytes } from './units.js';

/** The copy is not packed quite as tightly as counted, and etcd may begin a 64 MB log file meanwhile. */
const COPY_FACTOR = 1.1;
const LOG_ROOM = 64 * 1024 ** 2;

export type Serving = Member & { status: MemberStatus };

export interface Defragmentation {
  /** The leader comes last. */
  members: [Serving, ...Serving[]];
  voters: number;
  /** Those that keep serving while one is busy are no quorum. */
  stopsCluster: boolean;
  isOutOfSpace: boolean;
  compacts: boolean;
}

export const RAISE_QUOTA = 'Delete keys, which etcd still allows, or raise quota-backend-bytes on every member.';

/** etcd writes a whole new file beside the old one, and crashes if the disk fills. */
export function checkRoom({ host, facts, status }: Serving): Finding[] {
  const needed = Math.ceil(COPY_FACTOR * status.dbBytesInUse) + LOG_ROOM;
  if (facts.freeBytes >= needed) return [];
  const sizes = `${formatBytes(status.dbBytesInUse)} of live data needs ${formatBytes(needed)} of free disk space`;
  return [
    {
      code: 'DISK_TOO_SMALL',
      host,
      message: `Defragmenting ${sizes}, and there is ${formatBytes(facts.freeBytes)}.`,
      remedy: `Free some space on the disk of ${facts.dataDir}.`,
    },
  ];
}

export function corruptAlarm(): Finding {
  return {
    code: 'ALARM_CORRUPT',
    message: "etcd has the alarm CORRUPT: a member's data differs from the others'.",
    remedy: "etcd's log names that member. Run `refloat restore --from-member` with another, or restore a snapshot.",
  };
}

function notServing(member: Member): Finding {
  return {
    code: 'CLUSTER_NOT_WHOLE',
    host: member.host,
    message: `It is ${describeEtcd(member)}.`,
    remedy: `Bring it back first; \`refloat status\` says how. To go on without it, pass --without ${member.host}.`,
  };
}

/** Decides what to do and in which order, or refuses. */
export function chooseDefragmentation(situation: Situation, compact = false): Defragmentation {
  const alarms = situation.members.flatMap(({ status }) => status?.alarms ?? []);
  if (alarms.includes('CORRUPT')) refuseIfAny([corruptAlarm()]);
  const { serving, listed } = servingCluster(situation);
  const members = leaderLast(serving as Serving[]) as Defragmentation['members'];
  const isOutOfSpace = alarms.includes('NOSPACE');
  const compacts = compact || isOutOfSpace;

  refuseIfAny([
    ...checkNothingUnfinished(situation),
    ...checkOneCluster(situation),
    ...checkNobodyForgotten(situation, listed),
    ...situation.members.filter((member) => !serving.includes(member)).map(notServing),
    // How much is live shows only once the history is gone.
    ...(compacts ? [] : members.flatMap(checkRoom)),
  ]);
  const voters = listed.filter(({ isLearner }) => !isLearner).length;
  return { members, voters, stopsCluster: members.length - 1 < quorumOf(voters), isOutOfSpace, compacts };
}

/** Losing history and losing the quorum are each done only if the approved plan said so. */
export function checkSameDefragmentation(planned: Defragmentation, now: Defragmentation): Finding[] {
  return [
    ...(now.isOutOfSpace && !planned.isOutOfSpace ? ['etcd has run out of space'] : []),
    ...(now.stopsCluster && !planned.stopsCluster ? ['the cluster has become unable to spare a member'] : []),
  ].map(stalePlan);
}

/** For members that have just been compacted and defragmented. */
export function checkWithinQuota(members: Serving[]): Finding[] {
  return members
    .filter(({ status, settings }) => status.dbBytes >= settings.quotaBytes)
    .map(({ host, status, settings }) => ({
      code: 'QUOTA_EXCEEDED',
      host,
      message: `The live data alone takes ${formatBytes(status.dbBytes)}, and the quota is ${formatBytes(settings.quotaBytes)}.`,
      remedy: `${RAISE_QUOTA} Then run \`refloat defrag\` again.`,
    }));
}
