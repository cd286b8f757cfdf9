import { describeCluster, describeHosts } from '../model/describe.js';
import { diagnose, type Diagnosis } from '../model/diagnosis.js';
import { findingsOf, type Finding } from '../model/errors.js';
import type { Decimal } from '../model/member.js';
import type { Permit } from '../model/permit.js';
import type { Target } from '../model/resources.js';
import type { Manifest } from '../model/snapshot.js';
import { chooseRecord, liveClusters, revisionOf, setAsidePath, type Member } from '../model/survey.js';
import { readRecordCopy } from './backups/record-copy.js';
import { storeOf } from './backups/store-of.js';
import { SshPool } from './ssh/pool.js';
import { surveyHosts } from './hosts/survey.js';

export interface HostStatus {
  host: string;
  state: string;
  /** It is in touch with the cluster's quorum. */
  healthy: boolean;
  member?: string;
  memberId?: Decimal;
  leader?: boolean;
  etcdVersion?: string;
  revision?: Decimal;
  dbBytes?: number;
  dataDir?: string;
  setAside: { operation: string; path: string; bytes: number }[];
}

export interface ClusterStatus extends Diagnosis {
  version: 1;
  cluster: string;
  summary: string;
  clusterId?: string;
  etcdClusterId?: Decimal;
  hosts: HostStatus[];
  permit?: Permit;
  newestSnapshot?: Manifest;
  findings: Finding[];
}

function detailsOf(member: Member): Partial<HostStatus> {
  const { settings, status, facts } = member;
  return {
    member: settings.name,
    memberId: status?.memberId,
    leader: status?.isLeader,
    etcdVersion: status?.version ?? settings.version,
    revision: revisionOf(member),
    dbBytes: status?.dbBytes,
    dataDir: facts.dataDir,
    setAside: facts.setAside.map(({ operation, bytes }) => ({
      operation,
      path: setAsidePath(member, operation),
      bytes,
    })),
  };
}

async function listStore({ cluster }: Target): Promise<{ snapshots: Manifest[]; problems: Finding[] }> {
  try {
    return (await storeOf(cluster)?.list()) ?? { snapshots: [], problems: [] };
  } catch (error) {
    return { snapshots: [], problems: findingsOf(error) };
  }
}

/** Looks at the hosts and the store, and changes neither. */
export async function clusterStatus(target: Target): Promise<ClusterStatus> {
  const pool = new SshPool();
  const request = { hosts: target.hosts, client: target.cluster.spec.client, readDatabases: true };
  const [survey, store] = await Promise.all([
    surveyHosts(pool, request).finally(() => pool.close()),
    listStore(target),
  ]);

  const { members, failures } = survey;
  const record = chooseRecord(members, await readRecordCopy(target.cluster));
  const [live] = liveClusters(members, record);
  const [newestSnapshot] = store.snapshots;
  return {
    version: 1,
    cluster: target.name,
    ...diagnose({ target, members, record, without: [] }, failures, newestSnapshot),
    summary: members.length > 0 ? describeCluster(members, record) : 'no host could be looked at',
    clusterId: record?.clusterId,
    etcdClusterId: live?.etcdClusterId,
    hosts: describeHosts(survey).map(({ host, state }) => {
      const member = members.find((one) => one.host === host);
      const healthy = live?.serving.some((one) => one === member) ?? false;
      return { host, state, healthy, setAside: [], ...(member && detailsOf(member)) };
    }),
    permit: members.find(({ permit }) => permit)?.permit,
    newestSnapshot,
    findings: [...failures, ...members.flatMap(({ clientProblems }) => clientProblems), ...store.problems],
  };
}
