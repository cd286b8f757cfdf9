import type { Finding } from './errors.js';
import type { Report } from './operation.js';
import { newestRecord, unfinishedEntry, type ClusterRecord } from './record.js';
import {
  hasData,
  isLeftOut,
  isRunning,
  liveClusters,
  setAsidePath,
  type Member,
  type Server,
  type Survey,
} from './survey.js';
import { countOf } from './units.js';

export function describeEtcd(member: Member): string {
  const { status, facts } = member;
  if (status?.isLearner) return `a learner, at revision ${status.revision}`;
  if (status) return `${status.hasQuorum ? 'serving' : 'running without quorum'} at revision ${status.revision}`;
  if (isRunning(member)) return 'running, but not answering';
  const data = facts.diskRevision === undefined ? 'with data' : `with data at revision ${facts.diskRevision}`;
  return `${facts.held ? 'held down' : 'stopped'}, ${hasData(member) ? data : 'with no data'}`;
}

export function describeCluster(members: Member[], record: ClusterRecord | undefined): string {
  const clusters = liveClusters(members, record);
  if (clusters.length > 1) return `split into ${clusters.length} clusters`;
  if (clusters[0]) return `serving on ${clusters[0].serving.length} of ${countOf(clusters[0].listed.length, 'member')}`;
  if (members.some(({ clientProblems }) => clientProblems.length > 0)) return 'unknown, since etcd could not be asked';
  const withData = members.filter(hasData).length;
  const data = withData === 0 ? 'no data on any host' : `data on ${withData} of ${countOf(members.length, 'host')}`;
  return `${members.some(isRunning) ? 'without quorum' : 'down'}, with ${data}`;
}

function describeApiOnly({ host, kubernetes }: Server): Report['hosts'][number] {
  const { held, unitRunning } = kubernetes?.facts ?? {};
  return { host, state: `no etcd here; ${unitRunning ? 'running' : held ? 'held down' : 'stopped'}` };
}

function describeFailure({ host = '', code }: Finding): Report['hosts'][number] {
  return { host, state: `unknown (${code})` };
}

/** Each host's state, with where `operation`, or else an unfinished restore, has put its earlier data. */
export function describeHosts({ members, apiOnly, failures }: Survey, operation?: string): Report['hosts'] {
  const record = newestRecord(members.map((member) => member.record));
  const mover = operation ?? unfinishedEntry(record)?.operation;
  const seen = members.map((member) => {
    const moved = member.facts.setAside.find((kept) => kept.operation === mover);
    const notes = [
      describeEtcd(member),
      ...(isLeftOut(member, record) ? ['left out of the cluster'] : []),
      ...(moved ? [`earlier data is in ${setAsidePath(member, moved.operation)}`] : []),
    ];
    return { host: member.host, state: notes.join('; ') };
  });
  const unseen = failures.filter((failure, index) => failures.findIndex(({ host }) => host === failure.host) === index);
  return [...seen, ...apiOnly.map(describeApiOnly), ...unseen.map(describeFailure)].sort((a, b) =>
    a.host < b.host ? -1 : 1,
  );
}
