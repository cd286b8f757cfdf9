export interface BuiltInKind {
  kind: string;
  /** Empty for the core group. */
  group: string;
  plural: string;
  shortName?: string;
}

/** By API group, each as `Kind[:short name]`. An encrypted value does not say its kind, and nor does a key. */
const KINDS: Record<string, string> = {
  '': `ConfigMap:cm Endpoints:ep Event:ev LimitRange:limits Namespace:ns Node:no PersistentVolume:pv
    PersistentVolumeClaim:pvc Pod:po PodTemplate ReplicationController:rc ResourceQuota:quota Secret Service:svc
    ServiceAccount:sa`,
  apps: 'ControllerRevision DaemonSet:ds Deployment:deploy ReplicaSet:rs StatefulSet:sts',
  autoscaling: 'HorizontalPodAutoscaler:hpa',
  batch: 'CronJob:cj Job',
  policy: 'PodDisruptionBudget:pdb',
  'admissionregistration.k8s.io': `MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration`,
  'apiextensions.k8s.io': 'CustomResourceDefinition:crd',
  'apiregistration.k8s.io': 'APIService',
  'certificates.k8s.io': 'CertificateSigningRequest:csr ClusterTrustBundle',
  'coordination.k8s.io': 'Lease LeaseCandidate',
  'discovery.k8s.io': 'EndpointSlice',
  'flowcontrol.apiserver.k8s.io': 'FlowSchema PriorityLevelConfiguration',
  'networking.k8s.io': 'Ingress:ing IngressClass IPAddress:ip NetworkPolicy:netpol ServiceCIDR',
  'node.k8s.io': 'RuntimeClass',
  'rbac.authorization.k8s.io': 'ClusterRole ClusterRoleBinding Role RoleBinding',
  'resource.k8s.io': 'DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice',
  'scheduling.k8s.io': 'PriorityClass:pc',
  'storage.k8s.io': 'CSIDriver CSINode CSIStorageCapacity StorageClass:sc VolumeAttachment VolumeAttributesClass:vac',
};

/** The kinds that etcd does not keep under their plural. */
const FOLDERS: Record<string, string | undefined> = {
  APIService: 'apiregistration.k8s.io/apiservices',
  CustomResourceDefinition: 'apiextensions.k8s.io/customresourcedefinitions',
  Endpoints: 'services/endpoints',
  Ingress: 'ingress',
  Node: 'minions',
  ReplicationController: 'controllers',
  Service: 'services/specs',
};

function pluralOf(kind: string): string {
  if (kind === 'Endpoints') return 'endpoints';
  return `${kind.toLowerCase().replace(/ss$/, 'sse').replace(/y$/, 'ie')}s`;
}

/** By their folder under the API server's prefix in etcd. */
export const BUILT_IN_KINDS: ReadonlyMap<string, BuiltInKind> = new Map(
  Object.entries(KINDS).flatMap(([group, words]) =>
    words.split(/\s+/).map((word): [string, BuiltInKind] => {
      const [kind = '', shortName] = word.split(':');
      const plural = pluralOf(kind);
      return [FOLDERS[kind] ?? plural, { kind, group, plural, shortName }];
    }),
  ),
);
