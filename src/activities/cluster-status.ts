import { isDatedAhead, judgeFreshness, ofCluster, type Backup, type Freshness } from '../model/backups/freshness.js';
import { describeCluster, describeHosts } from '../model/describe.js';
import { diagnose, type Diagnosis } from '../model/diagnosis.js';
import { findingsOf, type Finding } from '../model/errors.js';
import { countsAsLatest, newestFirst, takesOwnSnapshots, type HostSnapshot } from '../model/host-snapshot.js';
import type { Decimal } from '../model/member.js';
import type { Permit } from '../model/permit.js';
import type { Target } from '../model/resources.js';
import type { Manifest } from '../model/snapshot.js';
import {
  chooseRecord,
  liveClusters,
  revisionOf,
  serversOf,
  setAsidePath,
  type Member,
  type Survey,
} from '../model/survey.js';
import { readRecordCopy } from './backups/record-copy.js';
import { problemsOf } from './store/entries.js';
import { storeOf } from './store/store-of.js';
import { findHostSnapshots, type Found } from './backups/sync/find.js';
import type { StoreEntry } from './store/store.js';
import { SshPool } from './ssh/pool.js';
import type { HostedSight } from './hosted/look.js';
import { surveyHosts, surveyOf } from './hosts/survey.js';
import { KubernetesApi } from './kubernetes/api.js';
import { requireServing } from './kubernetes/readiness.js';

export interface HostStatus {
  host: string;
  state: string;
  /** Its etcd is in touch with the cluster's quorum, and its API server serves. */
  healthy: boolean;
  kubernetesVersion?: string;
  apiServing?: boolean;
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
  /** The last restore or undo of the whole cluster. */
  restoredBy?: string;
  /** Of those that can be restored. */
  newestSnapshot?: Manifest | HostSnapshot;
  /** Only when a limit on its age was given. */
  backup?: Freshness;
  findings: Finding[];
}

function detailsOf(member: Member): Partial<HostStatus> {
  const { settings, status, facts } = member;
  return {
    member: settings.name,
    memberId: status?.memberId,
    leader: status?.isLeader,
    etcdVersion: status?.version ?? (settings.version || undefined),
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

/** There are no `entries` when the store cannot be read. */
async function listStore({ cluster }: Target): Promise<{ entries?: StoreEntry[]; problems: Finding[] }> {
  try {
    const entries = (await storeOf(cluster)?.entries()) ?? [];
    return { entries, problems: entries.flatMap(problemsOf) };
  } catch (error) {
    return { problems: findingsOf(error) };
  }
}

const asBackup = ({ name, createdAt }: HostSnapshot): Backup => ({ name, time: Date.parse(createdAt) });

async function listOnServers(pool: SshPool, { hosts, layout }: Target, survey: Survey): Promise<Found | undefined> {
  if (!takesOwnSnapshots(layout)) return undefined;
  const known = new Map(serversOf(survey).map(({ host, kubernetes }) => [host, kubernetes?.settings]));
  return findHostSnapshots(pool, { hosts: hosts.filter(({ metadata }) => known.has(metadata.name)), layout, known });
}

async function lookAtHosts(target: Target): Promise<{ survey: Survey; apiProblems: Finding[]; onServers?: Found }> {
  const pool = new SshPool();
  try {
    const survey = await surveyHosts(pool, { ...surveyOf(target), readDatabases: true });
    const asking = target.hosts.map(async (host) => {
      const { name } = host.metadata;
      const api = serversOf(survey).find((server) => server.host === name)?.kubernetes?.settings.api;
      if (api === undefined) return [];
      return requireServing(new KubernetesApi(pool.shell(host), api)).then(
        () => [],
        (error: unknown) => findingsOf(error, name).slice(0, 1),
      );
    });
    const [answers, onServers] = await Promise.all([Promise.all(asking), listOnServers(pool, target, survey)]);
    return { survey, apiProblems: answers.flat(), onServers };
  } finally {
    await pool.close();
  }
}

interface Seen {
  status: ClusterStatus;
  holdings: Holdings;
  hosted?: HostedSight;
}

/** The snapshots under the cluster's name, wherever they are. Those from before a --recreate are among them. */
export interface Holdings {
  entries?: StoreEntry[];
  onServers: HostSnapshot[];
  /** Every place answered. */
  isComplete: boolean;
}

async function lookAtHostedCluster(target: Target, maxSnapshotAge: string | undefined): Promise<Seen> {
  const [{ lookAtHosted }, { diagnoseHosted }] = await Promise.all([
    import('./hosted/look.js'),
    import('./hosted/status.js'),
  ]);
  const [hosted, store] = await Promise.all([lookAtHosted(target.hosted!, target.sharedEtcd), listStore(target)]);
  const entries = store.entries && ofCluster(store.entries, hosted.record?.clusterId);
  const backup = maxSnapshotAge === undefined ? undefined : judgeFreshness(entries, maxSnapshotAge, Date.now());
  const status: ClusterStatus = {
    version: 1,
    cluster: target.name,
    ...diagnoseHosted(hosted),
    clusterId: hosted.record?.clusterId,
    hosts: hosted.components.map(({ name, replicas, readyReplicas, image }) => ({
      host: name,
      state: `${readyReplicas} of ${replicas} pods ready; ${image}`,
      healthy: readyReplicas > 0 && readyReplicas >= replicas,
      setAside: [],
    })),
    permit: hosted.permit,
    restoredBy: hosted.record?.setAside.at(-1)?.operation,
    newestSnapshot: entries?.find(({ problem }) => !problem)?.manifest,
    backup,
    findings: [...store.problems, ...(backup?.problem ? [backup.problem] : [])],
  };
  return { status, hosted, holdings: { entries: store.entries, onServers: [], isComplete: entries !== undefined } };
}

export async function clusterStatus(target: Target, maxSnapshotAge?: string): Promise<ClusterStatus> {
  return (await lookAtCluster(target, maxSnapshotAge)).status;
}

/** Looks at the hosts and the store, and changes neither. */
export async function lookAtCluster(target: Target, maxSnapshotAge?: string): Promise<Seen> {
  if (target.hosted) return lookAtHostedCluster(target, maxSnapshotAge);
  const [{ survey, apiProblems, onServers }, store] = await Promise.all([lookAtHosts(target), listStore(target)]);

  const { members, apiOnly, failures } = survey;
  const record = chooseRecord(members, await readRecordCopy(target.cluster));
  const [live] = liveClusters(members, record);
  const entries = store.entries && ofCluster(store.entries, record?.clusterId);
  const stored = entries?.flatMap(({ manifest, problem }) => (manifest && !problem ? manifest : [])) ?? [];
  const own = onServers?.snapshots ?? [];
  const restorable = newestFirst([...stored, ...own.filter(({ where }) => where === 'host')]);
  const newestSnapshot =
    restorable.find(({ createdAt }) => !isDatedAhead(Date.parse(createdAt), Date.now())) ?? restorable[0];
  // Beside a store, the snapshots that RKE2 and k3s take would hide that backups to it have stopped.
  const backups = target.cluster.spec.backup ? entries : own.filter(countsAsLatest).map(asBackup);
  const backup = maxSnapshotAge === undefined ? undefined : judgeFreshness(backups, maxSnapshotAge, Date.now());
  const serversAnswered = onServers === undefined || [...failures, ...onServers.problems].length === 0;
  const holdings = {
    entries: store.entries,
    onServers: own.filter(countsAsLatest),
    isComplete: entries !== undefined && serversAnswered,
  };
  const status: ClusterStatus = {
    version: 1,
    cluster: target.name,
    ...diagnose({ target, members, apiOnly, record, without: [] }, failures, newestSnapshot, apiProblems),
    summary: members.length > 0 ? describeCluster(members, record) : 'no host could be looked at',
    clusterId: record?.clusterId,
    etcdClusterId: live?.etcdClusterId,
    hosts: describeHosts(survey).map(({ host, state }) => {
      const member = members.find((one) => one.host === host);
      const { api, version } = serversOf(survey).find((one) => one.host === host)?.kubernetes?.settings ?? {};
      const apiServing = api && !apiProblems.some((problem) => problem.host === host);
      const healthy = (apiServing ?? true) && (member ? (live?.serving.includes(member) ?? false) : api !== undefined);
      return {
        host,
        state,
        healthy,
        kubernetesVersion: version,
        apiServing,
        setAside: [],
        ...(member && detailsOf(member)),
      };
    }),
    restoredBy: record?.entries.findLast(
      ({ kind, state }) => ['restore', 'undo'].includes(kind) && state !== 'rolled-back',
    )?.operation,
    permit: members.find(({ permit }) => permit)?.permit,
    newestSnapshot,
    backup,
    findings: [
      ...failures,
      ...(live ? apiProblems : []),
      ...members.flatMap(({ clientProblems }) => clientProblems),
      ...store.problems,
      ...(onServers?.problems ?? []),
      ...(backup?.problem ? [backup.problem] : []),
    ],
  };
  return { status, holdings };
}
