import type { Cluster } from '../resources.js';
import { controlPlaneFields, kubeadmFields, workerFields } from '../spec/kubeadm.js';
import { formatPath, valueAt, type Path, type Problem } from './problem.js';

/** The fields that only say how to build a cluster. */
function buildingFields(cluster: Cluster): Path[] {
  const under = (path: Path, fields: object): Path[] => Object.keys(fields).map((field) => ['spec', ...path, field]);
  const paths = [
    ...under([], kubeadmFields),
    ...under(['controlPlane'], controlPlaneFields),
    ...(cluster.spec.workers ?? []).flatMap((_, index) => under(['workers', index], workerFields)),
  ];
  return paths.filter((path) => valueAt(cluster, path) !== undefined);
}

/** What is wrong between the fields by which Refloat builds a Kubernetes cluster. */
export function buildProblems(cluster: Cluster): Problem[] {
  const { distribution, version, controlPlane, workers = [], etcdRef } = cluster.spec;
  if (distribution !== 'kubeadm' || version === undefined) {
    const [why, remedy] =
      distribution === 'kubeadm'
        ? ['has no effect without spec.version', 'Add the version that the cluster is to run, or remove it.']
        : [`is for kubeadm, and ${distribution} is only adopted as it is found`, 'Remove it.'];
    const code = distribution === 'kubeadm' ? 'FIELD_MISSING' : 'NOT_SUPPORTED';
    return buildingFields(cluster).map((path) => ({ code, path, message: `${formatPath(path)} ${why}.`, remedy }));
  }
  const problems: Problem[] = [];
  const invalid = (path: Path, fault: string, remedy: string): void =>
    void problems.push({ code: 'FIELD_INVALID', path, message: `${formatPath(path)} ${fault}.`, remedy });
  if (!etcdRef && (controlPlane.replicas ?? 1) % 2 === 0)
    invalid(['spec', 'controlPlane', 'replicas'], 'must be odd, since each has a member of etcd', 'Make it 1, 3 or 5.');
  for (const [index, { name, maxUnavailable, maxSurge }] of workers.entries()) {
    if (workers.findIndex((other) => other.name === name) < index)
      invalid(['spec', 'workers', index, 'name'], 'is that of an earlier group', 'Give each its own.');
    if (maxUnavailable === 0 && !maxSurge)
      invalid(
        ['spec', 'workers', index, 'maxUnavailable'],
        'is 0 with no maxSurge, so no worker could be upgraded',
        'Raise one.',
      );
  }
  return problems;
}
