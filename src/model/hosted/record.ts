// What Refloat knows of a hosted cluster that its spec does not say. It is kept in a ConfigMap beside the pods.
import { z } from 'zod';
import type { Finding } from '../errors.js';
import { toMilliseconds } from '../units.js';

/** Enough for a manifest that is applied again, years later, to be known. */
const REQUESTS_KEPT = 200;
const DEFAULT_SET_ASIDE = { keep: 3, minAge: '7d' };

const data = z.object({
  /** Each restore fills a prefix of its own, which is named after it. */
  generation: z.string(),
  /** The API server that last ran on it. */
  version: z.string().optional(),
  /** The uid of its kube-system. An API server that shows another has lost the data. */
  mark: z.string().optional(),
});

export const hostedRecordSchema = z.object({
  version: z.literal(1),
  clusterId: z.string(),
  /** By the path of a field that cannot be changed, the value that the cluster was created with. */
  fixed: z.record(z.string(), z.unknown()),
  /** The version that the whole control plane has reached. */
  reached: z.string().optional(),
  /** Where workers were told to reach it, when that is a management Node's address. */
  address: z.string().optional(),
  /** The node port that they were told of. */
  nodePort: z.int().optional(),
  hasAuthority: z.boolean().optional(),
  /** An API server may have run, so etcd may hold data. */
  hasApi: z.boolean().optional(),
  /** It was lost, and made again from the API server's Deployment. */
  isRecovered: z.boolean().optional(),
  /** Its deletion has begun, and has had its last snapshot. */
  isGoing: z.boolean().optional(),
  data,
  /** Oldest first. */
  setAside: z.array(data.extend({ operation: z.string(), at: z.string() })),
  /** The ids of the restore requests that have been carried out. */
  requests: z.array(z.string()),
});

export type HostedRecord = z.infer<typeof hostedRecordSchema>;
export type HostedData = HostedRecord['data'];

/** Names one hosted cluster in the management cluster. */
export interface Site {
  namespace: string;
  name: string;
}

/** One operation on one hosted cluster. */
export interface HostedSeat {
  operation: string;
  site: Site;
}

export const TENANTS_PREFIX = '/refloat/';

export function firstHostedRecord(clusterId: string, fixed: HostedRecord['fixed']): HostedRecord {
  return { version: 1, clusterId, fixed, data: { generation: 'first' }, setAside: [], requests: [] };
}

/** It ends in a slash, so that t1's keys do not include t10's. */
export const tenantPrefixOf = ({ namespace, name }: Site, { clusterId }: HostedRecord): string =>
  `${TENANTS_PREFIX}${namespace}/${name}/${clusterId}/`;

export const dataPrefixOf = (site: Site, record: HostedRecord, generation = record.data.generation): string =>
  `${tenantPrefixOf(site, record)}${generation}/`;

/** Its user and role in a shared etcd. It fits in a certificate's common name. */
export const etcdUserOf = ({ clusterId }: HostedRecord): string => `refloat-${clusterId}`;

/** The record once `next` is served, and what was served is set aside. */
export function switchedTo(
  record: HostedRecord,
  next: HostedData,
  by: { operation: string; at: string; requestId?: string },
): HostedRecord {
  const { requestId, ...stamp } = by;
  const others = record.setAside.filter(({ generation }) => generation !== next.generation);
  return {
    ...record,
    data: next,
    setAside: [...others, { ...record.data, ...stamp }],
    requests: [...record.requests, ...(requestId ? [requestId] : [])].slice(-REQUESTS_KEPT),
  };
}

/** For a request that switches no data. */
export function withHostedRequest(record: HostedRecord, requestId: string): HostedRecord {
  return { ...record, requests: [...record.requests, requestId].slice(-REQUESTS_KEPT) };
}

export function withoutExpired(
  record: HostedRecord,
  policy: { keep?: number; minAge?: string } | undefined,
  now: number,
): HostedRecord {
  const { keep, minAge } = { ...DEFAULT_SET_ASIDE, ...policy };
  const setAside = record.setAside.filter(
    ({ at }, index, all) => index >= all.length - keep || now - Date.parse(at) < toMilliseconds(minAge),
  );
  return { ...record, setAside };
}

export function dataLost({ name }: Site): Finding {
  return {
    code: 'HOSTED_DATA_LOST',
    message: `The API server of ${name} has come up on other data than its own, as it does when etcd has lost its volume.`,
    remedy: 'Put the volume back, or restore a snapshot.',
  };
}

/** What `requests` has of one that has begun to write. */
export const begun = (requestId: string): string => `begun ${requestId}`;
