import { checkRoom, type Defragmentation, type Serving } from '../defrag.js';
import type { Plan } from '../operation.js';
import type { Situation } from '../situation.js';
import { countOf, formatBytes, listOf } from '../units.js';
import { clusterNow, takeOverWarnings } from './common.js';

/** These can apply writes twice after a crash in the middle of a defragmentation. */
const UNSAFE_VERSIONS = /^3\.5\.[0-5]$/;

function stepsOf({ status }: Serving, { members, compacts }: Defragmentation): string[] {
  const sizes = compacts ? '' : ` to about ${formatBytes(status.dbBytesInUse)}`;
  return [
    ...(status.isLeader && members.length > 1 ? ['hand over leadership'] : []),
    `defragment ${formatBytes(status.dbBytes)}${sizes}`,
  ];
}

function warningsOf({ without }: Situation, { members, voters, stopsCluster, compacts }: Defragmentation): string[] {
  const hostsWhere = (test: (member: Serving) => unknown): string =>
    listOf(members.filter(test).map(({ host }) => host));
  const tight = hostsWhere((member) => checkRoom(member).length > 0);
  const unsafe = hostsWhere(({ status }) => UNSAFE_VERSIONS.test(status.version));
  return [
    stopsCluster &&
      `The whole cluster stops serving during each defragmentation, since that leaves ${members.length - 1} of ${countOf(voters, 'member')}.`,
    members.some(({ kubernetes }) => kubernetes?.settings.api) &&
      "Each host's API server waits while its etcd is busy.",
    tight &&
      `The disk of ${tight} has too little room unless compacting frees some. If it does not, the run ends there.`,
    unsafe && `etcd before 3.5.6, as on ${unsafe}, can damage its data if it crashes meanwhile. Save a snapshot first.`,
    compacts && without.length > 0 && `Nothing is freed on ${listOf(without)}, which can raise NOSPACE later.`,
  ].filter((warning): warning is string => Boolean(warning));
}

export function defragPlan(situation: Situation, work: Defragmentation): Plan {
  const { members, isOutOfSpace, compacts } = work;
  const history =
    'every earlier version of every key. Current values stay. Clients that read or watch from an earlier revision must begin afresh';
  const order = [
    ...(compacts ? ['compact'] : []),
    'defragment one member at a time, which serves nothing meanwhile',
    ...(isOutOfSpace ? ['lift the NOSPACE alarm'] : []),
    'test a write',
  ];
  return {
    title: isOutOfSpace
      ? `Free space in ${situation.target.name}, which refuses writes`
      : `Defragment ${situation.target.name}`,
    facts: [
      clusterNow(situation),
      { label: 'Order', value: order.join('; ') },
      { label: 'Lost', value: compacts ? history : 'nothing' },
    ],
    hosts: [
      ...members.map((member) => ({ host: member.host, steps: stepsOf(member, work) })),
      ...situation.without.map((host) => ({ host, steps: ['not contacted'] })),
    ],
    warnings: [...takeOverWarnings(situation), ...warningsOf(situation, work)],
  };
}
