import { groupOf, type Kind, type KubeObject } from '../kube-object.js';
import { BUILT_IN_KINDS } from './built-in-kinds.js';

/** An object with the fields that reading a snapshot, or restoring part of one, looks at. */
export interface DecodedObject extends KubeObject {
  type?: string;
  data?: Record<string, string>;
  spec?: Spec;
  status?: { phase?: string };
}

interface Spec {
  clusterIP?: string;
  clusterIPs?: string[];
  healthCheckNodePort?: number;
  ports?: { nodePort?: number }[];
  selector?: unknown;
  manualSelector?: boolean;
  template?: { metadata?: { labels?: Record<string, string> } };
  volumeName?: string;
  claimRef?: { namespace?: string; name?: string; uid?: string; resourceVersion?: string };
  persistentVolumeReclaimPolicy?: string;
  [field: string]: unknown;
}

const OWN_GROUPS = new Map([...BUILT_IN_KINDS.values()].map(({ kind, group }) => [kind, group]));

/** The kind alone for Kubernetes' own, and KIND.GROUP for any other, which may have taken the same name. */
export function typeOf({ apiVersion, kind }: Kind): string {
  const group = groupOf(apiVersion);
  return OWN_GROUPS.get(kind) === group ? kind : `${kind}.${group}`;
}

export const copyOf = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;
