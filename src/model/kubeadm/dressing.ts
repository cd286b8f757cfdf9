import { canonicalJson } from '../digest.js';
import type { Taint } from '../spec/kubeadm.js';
import type { Managed, NodeView } from './machine.js';

export const MANAGED_ANNOTATION = 'refloat.dev/managed';
export const DRAINED_ANNOTATION = 'refloat.dev/drained';
export const SERVER_ROLE = 'node-role.kubernetes.io/control-plane';

/** What the spec says of a group's Nodes. The control plane is the group with no name. */
export interface Dress {
  group?: string;
  labels?: Record<string, string>;
  taints?: Taint[];
}

const idOf = ({ key, effect }: Taint): string => `${key}:${effect}`;

function taintsFor({ taints, managed }: NodeView, { group, taints: wanted }: Dress): Taint[] {
  const replaced = [...(managed?.taints ?? []), ...(wanted ?? []).map(idOf)];
  if (group === undefined && wanted) replaced.push(`${SERVER_ROLE}:NoSchedule`);
  return [...taints.filter((taint) => !replaced.includes(idOf(taint))), ...(wanted ?? [])];
}

/**
 * The merge patch that gives a Node the spec's labels and taints, and ends a drain. Those that others put there stay.
 * Nothing when there is no need, which for a Node that Refloat did not join there is none to note its group.
 */
export function dressingOf(node: NodeView, dress: Dress): object | undefined {
  const { group, labels = {} } = dress;
  const managed: Managed = { group, labels: Object.keys(labels).sort(), taints: (dress.taints ?? []).map(idOf).sort() };
  const taints = taintsFor(node, dress);
  const inOrder = (list: Taint[]): string[] => list.map((taint) => `${idOf(taint)}=${taint.value ?? ''}`).sort();
  const isOwn = node.providerId?.startsWith('refloat://') ?? false;
  const noted = node.managed ?? (isOwn ? undefined : { group, labels: [], taints: [] });
  const isAsWanted =
    Object.entries(labels).every(([key, value]) => node.labels[key] === value) &&
    canonicalJson([inOrder(taints), managed]) === canonicalJson([inOrder(node.taints), noted]);
  if (isAsWanted && !node.isDrained) return undefined;

  const withdrawn = Object.fromEntries((node.managed?.labels ?? []).map((key) => [key, null]));
  return {
    metadata: {
      labels: { ...withdrawn, ...labels },
      annotations: { [MANAGED_ANNOTATION]: JSON.stringify(managed), [DRAINED_ANNOTATION]: null },
    },
    spec: { taints, ...(node.isDrained && { unschedulable: null }) },
  };
}
