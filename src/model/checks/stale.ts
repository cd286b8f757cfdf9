import type { Finding } from '../errors.js';
import { stalePlan } from '../operation.js';
import { settlementOf, type Seen } from '../situation.js';
import { hasData, liveClusters, type LiveCluster, type Member } from '../survey.js';

const differs = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);

const layoutOf = ({ settings, facts, kubernetes }: Member): unknown => [
  settings,
  facts.dataDir,
  facts.dataWork,
  facts.wal?.dir,
  kubernetes?.settings,
];

const membershipOf = (clusters: LiveCluster[]): unknown =>
  clusters.map(({ etcdClusterId, listed }) => [
    etcdClusterId,
    listed.map((one) => [one.id, one.peerUrls].join()).sort(),
  ]);

const stale = (changes: string[]): Finding[] => changes.map(stalePlan);

function counterparts(planned: Pick<Seen, 'members'>, now: Pick<Seen, 'members'>): [Member, Member][] {
  return now.members.flatMap((member) =>
    planned.members.filter(({ host }) => host === member.host).map((before): [Member, Member] => [before, member]),
  );
}

function layoutChanges(planned: Seen, now: Seen): string[] {
  return counterparts(planned, now)
    .filter(([before, member]) => differs(layoutOf(before), layoutOf(member)))
    .map(([{ host }]) => `etcd's settings on ${host} have changed`);
}

function membershipChanges(planned: Seen, now: Seen): string[] {
  const before = liveClusters(planned.members, planned.record);
  const after = liveClusters(now.members, planned.record);
  const changed = before.length > 0 && after.length > 0 && differs(membershipOf(before), membershipOf(after));
  return changed ? ["the cluster's members have changed"] : [];
}

/** A restore gives etcd a new id, so to an older plan the cluster that serves would look like one with no quorum. */
export function checkSameCluster(planned: Member[], now: Member[]): Finding[] {
  const [replaced] = counterparts({ members: planned }, { members: now }).filter(
    ([{ status: before }, { status }]) => before && status && before.clusterId !== status.clusterId,
  );
  return stale(replaced ? [`the data on ${replaced[0].host} has been replaced, as by a restore`] : []);
}

/** Whether what was approved is still what would happen. New writes alone do not make a plan stale. */
export function checkStillAsPlanned(planned: Seen, now: Seen): Finding[] {
  const lastOperation = ({ record }: Seen): string | undefined => record?.entries.at(-1)?.operation;
  if (now.record !== undefined && lastOperation(now) !== lastOperation(planned)) {
    return stale([`${lastOperation(now)} has run`]);
  }
  // The restore being taken over may have moved on until it was fenced. What counts is how it will be settled.
  const settlement = settlementOf(planned);
  if (settlement !== undefined) {
    const movedOn = settlementOf(now)?.action !== settlement.action;
    return stale([
      ...layoutChanges(planned, now),
      ...(movedOn ? [`${settlement.entry.operation} has got further`] : []),
    ]);
  }

  const serves = ({ members, record }: Seen): boolean => liveClusters(members, record).length > 0;
  return stale([
    ...layoutChanges(planned, now),
    ...membershipChanges(planned, now),
    ...(serves(now) && !serves(planned) ? ['the cluster has begun to serve again'] : []),
    ...counterparts(planned, now)
      .filter(([before, member]) => hasData(before) && !hasData(member))
      .map(([{ host }]) => `${host} has lost its data`),
  ]);
}

/** The last look before members are stopped. Staging takes a while, and an operation may have slept through days. */
export function checkStillAsStaged(staged: Seen, now: Seen): Finding[] {
  return stale([...layoutChanges(staged, now), ...membershipChanges(staged, now)]);
}
