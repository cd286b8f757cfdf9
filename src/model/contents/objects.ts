import { BUILT_IN_KINDS } from './built-in-kinds.js';

/** A Kubernetes object, as JSON. Only what Refloat looks at is named. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: OwnerReference[];
    finalizers?: string[];
  };
  type?: string;
  data?: Record<string, string>;
  spec?: Spec;
  status?: { phase?: string; conditions?: { type: string; status: string }[] };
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

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

const OWN_GROUPS = new Map([...BUILT_IN_KINDS.values()].map(({ kind, group }) => [kind, group]));

export const groupOf = (apiVersion: string): string => apiVersion.split('/').at(-2) ?? '';

/** The kind alone for Kubernetes' own, and KIND.GROUP for any other, which may have taken the same name. */
export function typeOf({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): string {
  const group = groupOf(apiVersion);
  return OWN_GROUPS.get(kind) === group ? kind : `${kind}.${group}`;
}

export function hasCondition({ status }: KubeObject, ...types: string[]): boolean {
  return status?.conditions?.some((one) => types.includes(one.type) && one.status === 'True') ?? false;
}

export const copyOf = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;
