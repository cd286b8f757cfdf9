import { setTimeout as sleep } from 'node:timers/promises';
import { nodesBesides } from '../../model/nodes.js';
import type { KubernetesApi } from './api.js';

/** A kubelet renews its lease every 10 s, and Kubernetes itself gives one up after 40. */
const SILENCE_MS = 40_000;
const POLL_MS = 2000;

interface Lease {
  metadata: { name: string };
  spec?: { renewTime?: string };
}

async function renewals(api: KubernetesApi): Promise<Map<string, string | undefined>> {
  const leases = await api.list<Lease>('/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases');
  return new Map(leases.map(({ metadata, spec }) => [metadata.name, spec?.renewTime]));
}

/** The Nodes that are none of the `known` hosts, and show no sign of life. A file need not list every worker. */
export async function findStaleNodes(api: KubernetesApi, known: string[], signal: AbortSignal): Promise<string[]> {
  let silent = nodesBesides(await api.nodes(), known).map(({ name }) => name);
  if (silent.length === 0) return [];
  // Renewals are compared with each other, so that no clock needs to be right.
  const first = await renewals(api);
  for (const deadline = Date.now() + SILENCE_MS; silent.length > 0 && Date.now() < deadline;) {
    await sleep(POLL_MS, undefined, { signal });
    const latest = await renewals(api);
    silent = silent.filter((name) => latest.get(name) === first.get(name));
  }
  return silent;
}
