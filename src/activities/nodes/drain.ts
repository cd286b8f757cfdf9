import { setTimeout as sleep } from 'node:timers/promises';
import { findingsOf, RefloatError } from '../../model/errors.js';
import { DRAINED_ANNOTATION } from '../../model/kubeadm/dressing.js';
import { listOf } from '../../model/units.js';
import type { KubernetesApi } from '../kubernetes/api.js';
import { isTransient } from '../patience.js';
import { getNode, nodePath } from './objects.js';

const POLL_MS = 1000;

interface Pod {
  metadata: {
    name: string;
    namespace: string;
    deletionTimestamp?: string;
    annotations?: Record<string, string>;
    ownerReferences?: { kind: string; controller?: boolean }[];
  };
  status?: { phase?: string };
}

const nameOf = ({ metadata }: Pod): string => `${metadata.namespace}/${metadata.name}`;
const controllerOf = ({ metadata }: Pod): string | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller)?.kind;

/** A DaemonSet's pods and static ones would only come back, and those that have ended are in nobody's way. */
async function podsToLeave(api: KubernetesApi, node: string): Promise<Pod[]> {
  const pods = await api.list<Pod>(`/api/v1/pods?fieldSelector=${encodeURIComponent(`spec.nodeName=${node}`)}`);
  return pods.filter(
    (pod) =>
      controllerOf(pod) !== 'DaemonSet' &&
      pod.metadata.annotations?.['kubernetes.io/config.mirror'] === undefined &&
      !['Succeeded', 'Failed'].includes(pod.status?.phase ?? ''),
  );
}

/** Gives the reason when it is refused. The API judges an eviction by the pod's disruption budgets. */
async function evict(api: KubernetesApi, { metadata: { name, namespace, deletionTimestamp } }: Pod): Promise<string> {
  if (deletionTimestamp) return 'it has not finished ending';
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
  return api.send('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction).then(
    () => 'it has not finished ending',
    (error: Error) => {
      if (!isTransient(error)) throw error;
      return findingsOf(error)[0]!.message.replace(/^.* with \d+: |\.+$/g, '');
    },
  );
}

function blocked(message: string, remedy: string): RefloatError {
  return new RefloatError({ code: 'DRAIN_BLOCKED', message, remedy });
}

/** Cordons a Node and evicts its pods. One that a person has cordoned is left for them to uncordon. */
export async function drainNode(api: KubernetesApi, name: string, waitMs: number, signal: AbortSignal): Promise<void> {
  const node = await getNode(api, name);
  if (node === undefined) return;
  const cordon = { metadata: { annotations: { [DRAINED_ANNOTATION]: 'true' } }, spec: { unschedulable: true } };
  if (!node.spec?.unschedulable) await api.send('PATCH', nodePath(name), cordon);

  for (const deadline = Date.now() + waitMs; ; await sleep(POLL_MS, undefined, { signal })) {
    const pods = await podsToLeave(api, name);
    if (pods.length === 0) return;
    const orphans = pods.filter((pod) => !controllerOf(pod) && !pod.metadata.deletionTimestamp).map(nameOf);
    if (orphans.length > 0)
      throw blocked(
        `No controller would run the pod ${listOf(orphans)} again elsewhere.`,
        'Delete it yourself, and apply again.',
      );
    const reasons = await Promise.all(pods.map(async (pod) => `${nameOf(pod)} (${await evict(api, pod)})`));
    if (Date.now() < deadline) continue;
    throw blocked(
      `After ${waitMs / 1000} s the Node ${name} still has the pod ${listOf(reasons)}.`,
      'Make room for it on another Node, or relax its disruption budget, or allow longer with --timeout drain=30m.',
    );
  }
}
