// What the four programs of a control plane have in common as pods.
import { valueAt, type Problem } from '../model/documents/problem.js';
import { literally, RESTRICTED, type KubeObject } from '../model/kube-object.js';
import { ANNOTATIONS } from '../model/management/names.js';
import type { ComponentStatus, Live, Plane, Spec } from './module.js';
import { KINDS, labelsOf, managed, nameOfPart, problem } from './objects.js';
import { AUTHORITIES } from './pki.js';

export type Component = 'etcd' | 'apiServer' | 'controllerManager' | 'scheduler';

export const SECRETS_DIR = '/etc/kubernetes';
const SPREAD = ['topology.kubernetes.io/zone', 'kubernetes.io/hostname'];

export interface Program {
  module: string;
  component: Component;
  command: string;
  /** `extraArgs` replaces these. */
  flags: Record<string, string | undefined>;
  /** By part: the keys of it that the pod sees, or all. Each is a folder in SECRETS_DIR. */
  secrets: Record<string, string[] | 'all'>;
  requests: Record<string, string>;
  probe: { port: number; scheme: 'HTTP' | 'HTTPS'; ready: string; live: string };
  /** Flags in which `$(NAME)` is meant for the kubelet. */
  expanded?: string[];
  container?: { env?: object[]; volumeMounts?: object[]; lifecycle?: object };
}

/** Flags that Refloat's own promises rest on. */
export function checkOwnedFlags(spec: Spec, component: Component, owned: RegExp): Problem[] {
  return Object.keys(spec[component]?.extraArgs ?? {})
    .filter((flag) => owned.test(flag))
    .map((flag) => problem('FIELD_INVALID', `spec.${component}.extraArgs.${flag}`, 'is set by Refloat', 'Remove it.'));
}

function containerOf({ spec, images }: Plane, program: Program): object {
  const { component, command, probe, secrets, expanded = [], container } = program;
  const { extraArgs, resources = { requests: program.requests } } = spec[component] ?? {};
  const flags = Object.entries({ ...program.flags, ...extraArgs }).flatMap(([flag, value]) =>
    value === undefined ? [] : `--${flag}=${expanded.includes(flag) ? value : literally(value)}`,
  );
  const get = (path: string): object => ({
    httpGet: { path, port: probe.port, scheme: probe.scheme },
    timeoutSeconds: 5,
  });
  const mounts = Object.keys(secrets).map((name) => ({ name, mountPath: `${SECRETS_DIR}/${name}`, readOnly: true }));
  return {
    ...RESTRICTED.container,
    ...container,
    name: command,
    image: images[component],
    command: [command, ...flags],
    resources,
    // Quick while it starts, and calm from then on.
    startupProbe: { ...get(probe.ready), periodSeconds: 1, failureThreshold: 600 },
    readinessProbe: { ...get(probe.ready), periodSeconds: 2 },
    livenessProbe: { ...get(probe.live), periodSeconds: 10, failureThreshold: 8 },
    volumeMounts: [...mounts, ...(container?.volumeMounts ?? [])],
  };
}

export function podsOf(plane: Plane, program: Program): object {
  const { placement = {}, images } = plane.spec;
  const { nodeSelector, tolerate, spreadOver = SPREAD, strict } = placement;
  const matchLabels = labelsOf(plane, program.module);
  const digests = Object.keys(program.secrets).map((part) => plane.digests[part]);
  const annotations = { [ANNOTATIONS.secrets]: digests.join('.'), [ANNOTATIONS.authority]: plane.digests[AUTHORITIES] };
  const spec = {
    ...RESTRICTED.pod,
    nodeSelector,
    tolerations: tolerate?.map((key) => ({ key, operator: 'Exists' })),
    topologySpreadConstraints: spreadOver.map((topologyKey) => ({
      topologyKey,
      maxSkew: 1,
      whenUnsatisfiable: strict ? 'DoNotSchedule' : 'ScheduleAnyway',
      labelSelector: { matchLabels },
    })),
    imagePullSecrets: images?.pullSecrets?.map((name) => ({ name })),
    containers: [containerOf(plane, program)],
    volumes: Object.entries(program.secrets).map(([name, keys]) => ({
      name,
      secret: {
        secretName: nameOfPart(plane, name),
        defaultMode: 0o440,
        items: keys === 'all' ? undefined : keys.map((key) => ({ key, path: key })),
      },
    })),
  };
  return {
    replicas: plane.spec[program.component]?.replicas ?? 1,
    selector: { matchLabels },
    revisionHistoryLimit: 2,
    template: { metadata: { labels: matchLabels, annotations }, spec },
  };
}

/** A new pod is ready before an old one goes. */
export function deploymentOf(
  plane: Plane,
  part: string,
  program: Program,
  annotations?: Record<string, string>,
): KubeObject {
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } };
  return managed(KINDS.deployment, plane, part, { spec: { ...podsOf(plane, program), strategy } }, annotations);
}

/** A drain of the management cluster takes one pod at a time. */
export function budgetOf(plane: Plane, part: string, module: string): KubeObject {
  const spec = { maxUnavailable: 1, selector: { matchLabels: labelsOf(plane, module) } };
  return managed(KINDS.budget, plane, part, { spec });
}

type Counts = Partial<Record<'observedGeneration' | 'replicas' | 'updatedReplicas' | 'readyReplicas', number>>;

export function statusOfPods({ objects: [workload] }: Live): ComponentStatus {
  const { name, image } = valueAt(workload, ['spec', 'template', 'spec', 'containers', 0]) as ComponentStatus;
  const { readyReplicas = 0 } = (workload!.status ?? {}) as Counts;
  return { name, image, replicas: (workload!.spec as Counts).replicas ?? 1, readyReplicas };
}

/** Ready is every pod as the spec now says, and no older one left. */
export function lackOfPods(live: Live): string | undefined {
  const workload = live.objects[0]!;
  const { name, replicas: wanted, readyReplicas } = statusOfPods(live);
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0 } = (workload.status ?? {}) as Counts;
  if (observedGeneration < (workload.metadata.generation ?? 0)) return `Kubernetes has not taken up ${name} yet`;
  if (updatedReplicas < wanted || replicas > wanted) return `${name} has not replaced its old pods`;
  return readyReplicas < wanted ? `${readyReplicas} of ${wanted} pods of ${name} are ready` : undefined;
}
