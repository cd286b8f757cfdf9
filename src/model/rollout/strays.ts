import { isBuilt } from '../build/setup.js';
import type { ClusterRecord } from '../record.js';
import { hasData, isLeftOut, isRunning, peerOf, samePeer, type Member } from '../survey.js';

/** Every id that etcd has had for this cluster, as far as the record tells. */
function knownIds({ current, entries }: ClusterRecord): (string | undefined)[] {
  const ofEntries = entries.flatMap(({ before, after }) => [...before, after]);
  return [current, ...ofEntries].map(({ etcdClusterId }) => etcdClusterId);
}

/**
 * Whether an etcd with no seat is what is left of a member, and so may be stopped and cleared. An address proves nothing,
 * since it is given to other machines, and a freed host keeps the record whatever is put on it later.
 */
export function isOurStray(member: Member, record: ClusterRecord | undefined): boolean {
  if (record === undefined || member.record?.clusterId !== record.clusterId) return false;
  if (!hasData(member) && !isRunning(member)) return false;
  if (member.status) return knownIds(record).includes(member.status.clusterId);
  const wasSeated = isLeftOut(member, record) || record.current.members.some((peer) => samePeer(peer, peerOf(member)));
  return wasSeated || isBuilt(member.settings);
}
