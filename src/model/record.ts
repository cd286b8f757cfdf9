import { z } from 'zod';
import type { Decimal } from './member.js';
import { operationIdSchema } from './permit.js';
import { highestOf } from './revision.js';

const ENTRIES_KEPT = 40;
const REQUESTS_KEPT = 500;

const decimal = z.string().regex(/^[0-9]+$/);

const lineup = z.looseObject({
  etcdClusterId: decimal.optional(),
  /** The revision that the last restore began at. RKE2 and k3s may give a restored cluster the id that it had. */
  revision: decimal.optional(),
  members: z.array(z.looseObject({ name: z.string(), peerUrls: z.array(z.string()) })),
  /** Addresses and peer URLs of members that hold the data of an earlier cluster. */
  leftOut: z.array(z.string()),
});

const entry = z.looseObject({
  operation: operationIdSchema,
  kind: z.string(),
  at: z.string(),
  source: z.string(),
  /** `unverified` passed its point of no return, and then failed or was taken over. */
  state: z.enum(['started', 'rolling-back', 'rolled-back', 'unverified', 'done']),
  requestId: z.string().optional(),
  /** The operation whose set-aside data `undo` returns to, when this one only finished that one's work. */
  finishes: operationIdSchema.optional(),
  /** The server that left for good, as the operator named it. */
  removed: z.string().optional(),
  votersBefore: z.int(),
  kubernetesVersion: z.string().optional(),
  /** The restored cluster begins as one member, which the others join. */
  grows: z.boolean().optional(),
  before: z.array(
    z.looseObject({
      name: z.string(),
      hadData: z.boolean(),
      revision: decimal.optional(),
      etcdClusterId: decimal.optional(),
      leftOut: z.boolean(),
    }),
  ),
  after: lineup,
});

const applied = z.looseObject({ digest: z.string(), operation: z.string(), at: z.string(), by: z.string() });

/** What every host of a cluster remembers. Unknown fields are kept, so that a later release may add some. */
export const recordSchema = z.looseObject({
  version: z.literal(1),
  /** Refloat's id for the cluster, which outlives restores. */
  clusterId: z.string(),
  /** Rises with every write. Where hosts differ, the highest wins. */
  generation: z.int(),
  highestRevision: decimal,
  current: lineup,
  entries: z.array(entry),
  requests: z.array(z.looseObject({ id: z.string(), operation: z.string(), verified: z.boolean() })),
  /** Of the EtcdCluster, once `apply` has changed its members. */
  name: z.string().optional(),
  /** Its creation has not ended. `token` is what its first members are started with. */
  founding: z.looseObject({ token: z.string(), hosts: z.array(z.string()) }).optional(),
  /** Of a Kubernetes cluster whose nodes `apply` has changed. */
  kubeadm: z
    .looseObject({
      name: z.string(),
      /** The one host that may run `kubeadm init`, until it has. */
      founder: z.string().optional(),
      /** The one host that may run `kubeadm upgrade apply`, until it has. */
      upgrader: z.string().optional(),
      /** The digest of the CNI that was last applied. */
      cni: z.string().optional(),
    })
    .optional(),
  /** The documents that were last applied, by their cluster's kind: a Cluster shares hosts with its external etcd. */
  applied: z.record(z.string(), applied).optional(),
});

export type ClusterRecord = z.infer<typeof recordSchema>;
export type RecordEntry = z.infer<typeof entry>;
export type Applied = z.infer<typeof applied>;
export type Lineup = z.infer<typeof lineup>;

export function firstRecord(clusterId: string, current: Lineup): ClusterRecord {
  return { version: 1, clusterId, generation: 0, highestRevision: '0', current, entries: [], requests: [] };
}

export function newestRecord(records: (ClusterRecord | undefined)[]): ClusterRecord | undefined {
  return records
    .filter((record) => record !== undefined)
    .toSorted((a, b) => b.generation - a.generation)
    .at(0);
}

export function isUnfinished({ state }: RecordEntry): boolean {
  return state === 'started' || state === 'rolling-back';
}

export function unfinishedEntry(record: ClusterRecord | undefined): RecordEntry | undefined {
  return record?.entries.findLast(isUnfinished);
}

/** The store's copy, for hosts that have lost theirs. Whatever was unfinished there went with them. */
export function recoveredRecord(copy: ClusterRecord): ClusterRecord {
  const entries = copy.entries.filter((entry) => !isUnfinished(entry));
  return { ...copy, entries, current: { ...copy.current, leftOut: [] } };
}

/** `stillSetAside` names the operations whose entries must stay, because hosts keep data for them. */
export function withEntry(
  record: ClusterRecord,
  added: RecordEntry,
  revision: Decimal,
  stillSetAside: string[],
): ClusterRecord {
  const firstRecent = record.entries.length - ENTRIES_KEPT;
  const kept = record.entries.filter((entry, index) => index > firstRecent || stillSetAside.includes(entry.operation));
  return { ...record, highestRevision: highestOf([record.highestRevision, revision]), entries: [...kept, added] };
}

/** For a cluster whose id, or whose members' addresses, only show once it runs. */
export function withOutcome(record: ClusterRecord, operation: string, learned: Partial<Lineup>): ClusterRecord {
  const entries = record.entries.map((one) =>
    one.operation === operation ? { ...one, after: { ...one.after, ...learned } } : one,
  );
  return { ...record, entries };
}

export function withLeftOut(record: ClusterRecord, addresses: string[]): ClusterRecord {
  return {
    ...record,
    current: { ...record.current, leftOut: [...new Set([...record.current.leftOut, ...addresses])] },
  };
}

/** For a request that replaces no data, and so has no entry. */
export function withRequest(record: ClusterRecord, request: ClusterRecord['requests'][number]): ClusterRecord {
  const others = record.requests.filter(({ id }) => id !== request.id);
  return { ...record, requests: [...others, request].slice(-REQUESTS_KEPT) };
}

/** Whether a later operation has begun, which it could only do by fencing this one. */
export function isSuperseded(record: ClusterRecord | undefined, operation: string): boolean {
  return record?.entries.slice(0, -1).some((entry) => entry.operation === operation) ?? false;
}

export function withState(record: ClusterRecord, operation: string, state: RecordEntry['state']): ClusterRecord {
  const changed = record.entries.find((entry) => entry.operation === operation);
  if (changed === undefined) return record;
  const entries = record.entries.map((entry) => (entry === changed ? { ...entry, state } : entry));
  if (state !== 'done' && state !== 'unverified') return { ...record, entries };

  const request =
    changed.requestId === undefined ? [] : [{ id: changed.requestId, operation, verified: state === 'done' }];
  const requests = [...record.requests, ...request].slice(-REQUESTS_KEPT);
  return { ...record, entries, requests, current: { revision: record.current.revision, ...changed.after } };
}
