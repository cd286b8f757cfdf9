import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, parseDocument } from 'yaml';
import { USUAL_DATA_DIR } from '../../distributions/kubeadm/build/configs.js';
import { valueAt } from '../../model/documents/problem.js';
import { RefloatError } from '../../model/errors.js';
import {
  DRAINED_ANNOTATION,
  dressingOf,
  MANAGED_ANNOTATION,
  SERVER_ROLE,
  type Dress,
} from '../../model/kubeadm/dressing.js';
import { namesIn } from '../../model/kubeadm/hand-edits.js';
import type { ApiView, Managed, NodeView, Recorded } from '../../model/kubeadm/machine.js';
import type { Taint } from '../../model/spec/kubeadm.js';
import { says } from '../etcd/failures.js';
import type { KubernetesApi } from '../kubernetes/api.js';
import { isTransient } from '../patience.js';

const CONFIG_MAP = '/api/v1/namespaces/kube-system/configmaps/kubeadm-config';
const POLL_MS = 500;

interface NodeObject {
  metadata: {
    name: string;
    resourceVersion: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  spec?: { providerID?: string; taints?: Taint[]; unschedulable?: boolean };
  status?: {
    addresses?: { address: string }[];
    conditions?: { type: string; status: string; message?: string }[];
    nodeInfo?: { kubeletVersion?: string };
  };
}

export const nodePath = (name: string): string => `/api/v1/nodes/${encodeURIComponent(name)}`;

export async function getNode(api: KubernetesApi, name: string): Promise<NodeObject | undefined> {
  const body = await api.send('GET', nodePath(name));
  return body === undefined ? undefined : (JSON.parse(body) as NodeObject);
}

function managedIn(text: string | undefined): Managed | undefined {
  try {
    const { group, labels, taints } = JSON.parse(text ?? '') as Managed;
    return { group, labels: [...labels], taints: [...taints] };
  } catch {
    return undefined;
  }
}

export function viewOf({ metadata, spec, status }: NodeObject): NodeView {
  const { name, labels = {}, annotations = {} } = metadata;
  const managed = managedIn(annotations[MANAGED_ANNOTATION]);
  return {
    name,
    providerId: spec?.providerID,
    addresses: status?.addresses?.map(({ address }) => address) ?? [],
    isReady: status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false,
    isServer: SERVER_ROLE in labels,
    version: /\d+\.\d+\.\d+/.exec(status?.nodeInfo?.kubeletVersion ?? '')?.[0] ?? '',
    labels: Object.fromEntries(Object.entries(labels).filter(([key]) => managed?.labels.includes(key))),
    taints: spec?.taints ?? [],
    managed,
    isDrained: DRAINED_ANNOTATION in annotations,
  };
}

async function clusterConfiguration(api: KubernetesApi): Promise<string> {
  const { data } = JSON.parse((await api.send('GET', CONFIG_MAP)) ?? '{}') as { data?: Record<string, string> };
  return data?.ClusterConfiguration ?? '';
}

/** v1beta3 maps names to values, and v1beta4 lists pairs. */
function recordedIn(configuration: unknown): Recorded {
  const ofEtcd = (field: string): unknown => valueAt(configuration, ['etcd', 'local', field]);
  const asFlag = (variable: string): string =>
    variable
      .replace(/^ETCD_/, '')
      .toLowerCase()
      .replaceAll('_', '-');
  return {
    apiFlags: namesIn(valueAt(configuration, ['apiServer', 'extraArgs'])),
    etcdFlags: [...namesIn(ofEtcd('extraArgs')), ...namesIn(ofEtcd('extraEnvs')).map(asFlag)],
    etcdDataDir: posix.resolve('/', (ofEtcd('dataDir') as string | undefined) || USUAL_DATA_DIR),
  };
}

export async function viewApi(api: KubernetesApi): Promise<ApiView> {
  const [nodes, text] = await Promise.all([api.list<NodeObject>('/api/v1/nodes'), clusterConfiguration(api)]);
  const configuration: unknown = parse(text, { schema: 'failsafe', logLevel: 'silent' });
  const at = <T = string>(...path: string[]): T | undefined => (valueAt(configuration, path) as T) || undefined;
  return {
    nodes: nodes.map(viewOf),
    version: at('kubernetesVersion')?.replace(/^v/, ''),
    endpoint: at('controlPlaneEndpoint'),
    pods: at('networking', 'podSubnet'),
    services: at('networking', 'serviceSubnet'),
    pinsEtcd: at('etcd', 'local', 'imageTag') !== undefined,
    etcdEndpoints: at<string[]>('etcd', 'external', 'endpoints'),
    recorded: configuration ? recordedIn(configuration) : undefined,
  };
}

/** kubeadm writes an API server's manifest from this at every upgrade and join. */
export async function recordEtcdEndpoints(api: KubernetesApi, endpoints: string[]): Promise<void> {
  const document = parseDocument(await clusterConfiguration(api));
  if (!document.hasIn(['etcd', 'external'])) return;
  document.setIn(['etcd', 'external', 'endpoints'], endpoints);
  await api.send('PATCH', CONFIG_MAP, { data: { ClusterConfiguration: String(document) } });
}

/** Taints are one list, which controllers change too, so the patch holds only for the version that was read. */
export async function dressNode(api: KubernetesApi, name: string, dress: Dress): Promise<void> {
  for (;;) {
    const node = await getNode(api, name);
    const patch = node && (dressingOf(viewOf(node), dress) as { metadata: object } | undefined);
    if (!patch) return;
    try {
      const { resourceVersion } = node.metadata;
      return void (await api.send('PATCH', nodePath(name), {
        ...patch,
        metadata: { ...patch.metadata, resourceVersion },
      }));
    } catch (error) {
      if (!says(error, 'with 409')) throw error;
    }
  }
}

export interface WantedNode {
  name: string;
  /** Of a Node that Refloat has joined. */
  providerId?: string;
  version: string;
  mustBeReady: boolean;
}

function lackOf(
  node: NodeObject | undefined,
  { name, providerId, version, mustBeReady }: WantedNode,
): string | undefined {
  if (node === undefined) return `no Node named ${name} has appeared`;
  const view = viewOf(node);
  if (providerId && view.providerId !== providerId)
    return `the Node ${name} has the provider id ${view.providerId ?? 'of no one'}, not ${providerId}`;
  if (view.version !== version) return `its kubelet reports ${view.version || 'no version'}, not ${version}`;
  const why = node.status?.conditions?.find(({ type }) => type === 'Ready')?.message ?? 'it has not reported';
  return mustBeReady && !view.isReady ? `it is not Ready (${why})` : undefined;
}

export async function awaitNode(
  api: KubernetesApi,
  wanted: WantedNode,
  waitMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (const deadline = Date.now() + waitMs; ; await sleep(POLL_MS, undefined, { signal })) {
    const lack = await getNode(api, wanted.name).then(
      (node) => lackOf(node, wanted),
      (error: Error) => (isTransient(error) ? 'the API does not answer' : Promise.reject(error)),
    );
    if (lack === undefined) return;
    if (Date.now() < deadline) continue;
    throw new RefloatError({
      code: 'NODE_NOT_READY',
      message: `After ${waitMs / 1000} s, ${lack}.`,
      remedy: "Mend what the kubelet's log complains of, or allow longer with --timeout start=15m. Then apply again.",
    });
  }
}
