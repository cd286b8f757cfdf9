/** Any object of a Kubernetes API, as it is written or read. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    uid?: string;
    generation?: number;
    resourceVersion?: string;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    finalizers?: string[];
    ownerReferences?: OwnerReference[];
  };
  [field: string]: unknown;
}

export type Kind = Pick<KubeObject, 'apiVersion' | 'kind'>;

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

export const FIELD_MANAGER = 'refloat';

export const nameWithKind = ({ kind, metadata }: KubeObject): string => `${kind} ${metadata.name}`;

export const groupOf = (apiVersion: string): string => apiVersion.split('/').at(-2) ?? '';

export const apiRootOf = (apiVersion: string): string => `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

/** The default plural fits every built-in kind that Refloat itself writes. */
export function collectionOf(
  { apiVersion, kind, metadata: { namespace } }: Kind & { metadata: { namespace?: string } },
  plural = `${kind.toLowerCase()}s`,
): string {
  return `${apiRootOf(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${encodeURIComponent(plural)}`;
}

export const pathOfObject = (object: KubeObject, plural?: string): string =>
  `${collectionOf(object, plural)}/${encodeURIComponent(object.metadata.name)}`;

/** Whether any of these conditions is true. */
export function hasCondition(object: object, ...types: string[]): boolean {
  const { status } = object as { status?: { conditions?: { type: string; status: string }[] } };
  return status?.conditions?.some((one) => types.includes(one.type) && one.status === 'True') ?? false;
}

export const isReadyPod = (pod: KubeObject): boolean => !pod.metadata.deletionTimestamp && hasCondition(pod, 'Ready');

/** The kubelet would otherwise read `$(NAME)` in a container's arguments and variables. */
export const literally = (text: string): string => text.replaceAll('$', () => '$$');

/** What the `restricted` pod security standard asks for. */
export const RESTRICTED = {
  pod: {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: 65532,
      runAsGroup: 65532,
      fsGroup: 65532,
      seccompProfile: { type: 'RuntimeDefault' },
    },
  },
  container: {
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  },
};

/** Whether `live` has all that `wanted` says. What a server adds is no difference. */
export function satisfies(live: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (Array.isArray(wanted)) {
    const items = (live ?? []) as unknown[];
    return items.length === wanted.length && wanted.every((item, index) => satisfies(items[index], item));
  }
  if (typeof wanted !== 'object' || wanted === null) return live === wanted || (live === undefined && !wanted);
  return Object.entries(wanted).every(([name, value]) => satisfies((live as KubeObject | undefined)?.[name], value));
}
