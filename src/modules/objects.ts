import type { Problem } from '../model/documents/problem.js';
import type { Site } from '../model/hosted/record.js';
import type { Kind, KubeObject } from '../model/kube-object.js';
import { LABELS } from '../model/management/names.js';

const kindIn = (apiVersion: string, kind: string): Kind => ({ apiVersion, kind });
const RBAC = 'rbac.authorization.k8s.io/v1';

export const KINDS = {
  service: kindIn('v1', 'Service'),
  secret: kindIn('v1', 'Secret'),
  configMap: kindIn('v1', 'ConfigMap'),
  account: kindIn('v1', 'ServiceAccount'),
  pod: kindIn('v1', 'Pod'),
  claim: kindIn('v1', 'PersistentVolumeClaim'),
  deployment: kindIn('apps/v1', 'Deployment'),
  statefulSet: kindIn('apps/v1', 'StatefulSet'),
  daemonSet: kindIn('apps/v1', 'DaemonSet'),
  budget: kindIn('policy/v1', 'PodDisruptionBudget'),
  slice: kindIn('discovery.k8s.io/v1', 'EndpointSlice'),
  role: kindIn(RBAC, 'Role'),
  binding: kindIn(RBAC, 'RoleBinding'),
  clusterRole: kindIn(RBAC, 'ClusterRole'),
  clusterBinding: kindIn(RBAC, 'ClusterRoleBinding'),
};

/** No part ends as another does, so that no two clusters' objects can have one name. */
export const nameOfPart = ({ name }: Site, part: string): string => `${name}-${part}`;

export const labelsOf = ({ name }: Site, module: string): Record<string, string> => ({
  [LABELS.hosted]: name,
  [LABELS.module]: module,
});

export function managed(
  kind: Kind,
  site: Site,
  part: string,
  fields: object,
  annotations?: Record<string, string>,
): KubeObject {
  return { ...kind, metadata: { name: nameOfPart(site, part), namespace: site.namespace, annotations }, ...fields };
}

/** `where` is NAMESPACE/NAME, or the name of an object that has no namespace. */
export function inside(kind: Kind, where: string, fields: object, labels?: Record<string, string>): KubeObject {
  const [name, namespace] = where.split('/').reverse();
  return { ...kind, metadata: { name: name!, namespace, labels }, ...fields };
}

export const group = (name: string): object => ({ apiGroup: 'rbac.authorization.k8s.io', kind: 'Group', name });
export const account = (name: string): object => ({ kind: 'ServiceAccount', namespace: 'kube-system', name });

export function grant(where: string, role: string, subjects: object[]): KubeObject {
  const [kind, of] = where.includes('/') ? [KINDS.binding, 'Role'] : [KINDS.clusterBinding, 'ClusterRole'];
  return inside(kind, where, { roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: of, name: role }, subjects });
}

/** A role that reads one ConfigMap, and its binding. */
export function mayRead(where: string, configMap: string, subjects: object[]): KubeObject[] {
  const rules = [{ apiGroups: [''], resources: ['configmaps'], resourceNames: [configMap], verbs: ['get'] }];
  return [inside(KINDS.role, where, { rules }), grant(where, where.split('/')[1]!, subjects)];
}

export function problem(code: Problem['code'], field: string, fault: string, remedy: string): Problem {
  return { code, path: field.split('.'), message: `${field} ${fault}.`, remedy };
}

export const urlOf = (address: string, port: number): string =>
  `https://${address.includes(':') ? `[${address}]` : address}:${port}`;
