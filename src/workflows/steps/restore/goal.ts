import { kubernetesVersionOf } from '../../../model/checks/kubernetes.js';
import { missingPeers } from '../../../model/checks/membership.js';
import { peersBefore } from '../../../model/checks/restore.js';
import type { Decimal } from '../../../model/member.js';
import { withEntry, type RecordEntry } from '../../../model/record.js';
import { raisedRevision } from '../../../model/revision.js';
import { absentHosts, memberOn, settlementOf } from '../../../model/situation.js';
import {
  leftOutBesides,
  peerOf,
  revisionOf,
  setAsideOperations,
  standingOf,
  type Peer,
} from '../../../model/survey.js';
import type { HeldCluster } from '../../held-cluster.js';
import type { CheckedRestore } from './check.js';

/** The cluster that a restore is to produce. */
export interface Goal {
  /** Absent where the distribution chooses it. */
  etcdClusterId?: Decimal;
  revision: Decimal;
  peers: Peer[];
}

/** Fixes the goal and writes it to the hosts first, so that no later restore can aim at the same revisions. */
export async function recordGoal(cluster: HeldCluster, checked: CheckedRestore, requestId?: string): Promise<Goal> {
  const { operation, members, record } = cluster;
  const { situation: planned, source } = checked;
  const peers = members.map(peerOf);
  const grows = operation.distribution.tools === undefined;
  const etcdClusterId = grows ? undefined : await operation.quietly().predictClusterId({ peers, token: operation.id });
  const revision = raisedRevision(
    [
      ...[...planned.members, ...members].map(revisionOf),
      ...(source.kind === 'snapshot' ? [source.facts.revision, source.storeRevision] : []),
      record.highestRevision,
    ],
    Date.now(),
  );

  const settlement = settlementOf(planned);
  const continued = operation.kind === 'restore' && settlement?.action === 'keep' ? settlement.entry : undefined;
  const peersThen = peersBefore(planned, source);
  const absent = [
    ...absentHosts(planned).map(({ spec }) => spec.address),
    ...missingPeers(planned, peersThen).flatMap(({ peerUrls }) => peerUrls),
  ];
  const entry: RecordEntry = {
    operation: operation.id,
    kind: operation.kind,
    at: new Date().toISOString(),
    source: source.name,
    state: 'started',
    requestId,
    finishes: continued?.finishes ?? continued?.operation,
    votersBefore: peersThen.length || members.length,
    kubernetesVersion: kubernetesVersionOf(cluster.servers),
    grows: grows || undefined,
    // Only the first look read the databases of stopped members.
    before: members.map((member) => ({
      ...standingOf(member, record),
      revision: revisionOf(member) ?? revisionOf(memberOn(planned, member.host)),
    })),
    after: {
      etcdClusterId,
      revision,
      members: peers,
      leftOut: leftOutBesides([...record.current.leftOut, ...absent], members),
    },
  };
  await cluster.writeRecord(withEntry(record, entry, revision, setAsideOperations(members)));
  return { etcdClusterId, revision, peers };
}
