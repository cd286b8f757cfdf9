// Puts the modules of a version together: their defaults, their checks and their objects.
import { digestOf } from '../model/digest.js';
import { placeProblems, valueAt, type Problem } from '../model/documents/problem.js';
import type { Finding } from '../model/errors.js';
import type { HostedRecord } from '../model/hosted/record.js';
import { siteOf } from '../model/hosted/target.js';
import type { KubeObject } from '../model/kube-object.js';
import { ANNOTATIONS } from '../model/management/names.js';
import type { HostedCluster } from '../model/resources.js';
import type { Images, Module, Plane, Spec } from './module.js';
import { labelsOf, problem } from './objects.js';
import { MODULES, RELEASES, type Release } from './releases.js';

const KUBERNETES_REGISTRY = 'registry.k8s.io';

const releaseOf = ({ version }: Spec): Release | undefined => RELEASES[version.replace(/\.[0-9]+$/, '')];

/** Also for an unknown version, so that a cluster whose spec has one can still be deleted. */
export const modulesOf = (spec: Spec): Module[] => releaseOf(spec)?.modules ?? MODULES;

export const moduleNamed = (spec: Spec, name: string): Module => modulesOf(spec).find((one) => one.name === name)!;

export const isOn = (module: Module, spec: Spec): boolean => module.isOn?.(spec) ?? true;

export function withDefaults(spec: Spec): Spec {
  return modulesOf(spec).reduce((filled, module) => ({ ...filled, ...module.defaults?.(filled) }), spec);
}

function imagesOf(spec: Spec): Images {
  const { repository = KUBERNETES_REGISTRY, ...given } = spec.images ?? {};
  const release = releaseOf(spec);
  const ofKubernetes = (name: string): string => `${repository}/kube-${name}:v${spec.version}`;
  // Mirrors have it where kubeadm looks for it.
  const coreDns = repository === KUBERNETES_REGISTRY ? 'coredns/coredns' : 'coredns';
  return {
    apiServer: given.apiServer ?? ofKubernetes('apiserver'),
    controllerManager: given.controllerManager ?? ofKubernetes('controller-manager'),
    scheduler: given.scheduler ?? ofKubernetes('scheduler'),
    kubeProxy: given.kubeProxy ?? ofKubernetes('proxy'),
    etcd: given.etcd ?? `${repository}/etcd:${release?.etcd}`,
    coreDns: given.coreDns ?? `${repository}/${coreDns}:${release?.coreDns}`,
  };
}

export function planeOf(cluster: HostedCluster, record: HostedRecord): Plane {
  const spec = withDefaults(cluster.spec);
  return { ...siteOf(cluster), spec, images: imagesOf(spec), record, facts: {}, digests: {} };
}

/** The values of the fields that cannot be changed. */
export function fixedIn(given: Spec): HostedRecord['fixed'] {
  const spec = withDefaults(given);
  const fields = modulesOf(spec).flatMap(({ fixed = [] }) => fixed);
  return Object.fromEntries(fields.map((field) => [field, valueAt(spec, field.split('.')) ?? null]));
}

function changedFields(spec: Spec, { fixed }: HostedRecord): Problem[] {
  const shown = (value: unknown): string => (value === null ? 'not set' : JSON.stringify(value));
  return Object.entries(fixedIn(spec))
    .filter(([field, value]) => field in fixed && fixed[field] !== value)
    .map(([field, value]) =>
      problem(
        'FIELD_CONFLICT',
        `spec.${field}`,
        `is ${shown(value)}, and was ${shown(fixed[field])} when the cluster was created`,
        'It cannot be changed. Set it back, or restore a snapshot into a new HostedCluster.',
      ),
    );
}

/** With the record of a cluster that exists, also what is wrong with the change. */
export function checkHosted(cluster: HostedCluster, record?: HostedRecord): Finding[] {
  const spec = withDefaults(cluster.spec);
  const modules = modulesOf(spec);
  const known = `Use a patch release of ${Object.keys(RELEASES).join(' or ')}.`;
  const problems = [
    ...(releaseOf(spec)
      ? []
      : [problem('VERSION_UNKNOWN', 'spec.version', `is ${spec.version}, which cannot be hosted`, known)]),
    ...modules.flatMap((module) => module.checkCreate?.(spec, siteOf(cluster)) ?? []),
    ...(record
      ? [...changedFields(spec, record), ...modules.flatMap((module) => module.checkUpdate?.(spec, record) ?? [])]
      : []),
  ];
  return placeProblems(problems, () => `HostedCluster ${cluster.metadata.name}`);
}

/** The labels are how an object is known to be this cluster's, and this module's. */
export function objectsOf(module: Module, plane: Plane): KubeObject[] {
  const objects = (module.render?.(plane) ?? []).map((object) => {
    const { labels, annotations } = object.metadata;
    // Inside, an object that has all it should is not written. This tells of what it should no longer have.
    const marks = module.place === 'hosted' ? { [ANNOTATIONS.applied]: digestOf(object) } : annotations;
    return {
      ...object,
      metadata: { ...object.metadata, labels: { ...labels, ...labelsOf(plane, module.name) }, annotations: marks },
    };
  });
  return JSON.parse(JSON.stringify(objects)) as KubeObject[];
}

/** Visits each module once those that it needs are done, and others meanwhile. Gives one promise for each. */
export function walk(modules: Module[], visit: (module: Module) => Promise<void>): Promise<void>[] {
  const visits = new Map<string, Promise<void>>();
  for (const module of modules) {
    const needed = module.needs.flatMap((name) => visits.get(name) ?? []);
    visits.set(
      module.name,
      Promise.all(needed).then(() => visit(module)),
    );
  }
  return [...visits.values()];
}
