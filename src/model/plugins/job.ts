// A plugin's Job runs in the management cluster, and can use nothing of it: no token, no volume, no privilege.
import { digestOf } from '../digest.js';
import { literally, RESTRICTED, type KubeObject } from '../kube-object.js';
import { LABELS } from '../management/names.js';
import type { Plugin, Reference } from '../resources.js';
import { DEFAULT_HELM_IMAGE, type PluginJob } from '../spec/plugin.js';
import { HELM_FILES, installArguments, releaseOf, timeoutOf, uninstallArguments } from './helm.js';
import { isTogether } from './plugins.js';

export type PluginAction = 'install' | 'uninstall';

export interface JobRequest {
  operation: string;
  plugin: Plugin;
  action: PluginAction;
  clusters: string[];
}

const CLUSTER_DIR = '/etc/cluster';
const FILES_DIR = '/etc/plugin';
/** A failed Job stays this long, for its whole log. */
const KEPT_SECONDS = 86_400;
/** Refloat ends a Job itself, and says why. Kubernetes does so for a worker that has died. */
const DEADLINE_MARGIN_SECONDS = 60;

function podOf({ plugin, action }: Pick<JobRequest, 'plugin' | 'action'>): PluginJob | undefined {
  const { helm } = plugin.spec;
  if (helm === undefined) return plugin.spec[action];
  const args =
    action === 'install'
      ? installArguments(plugin, FILES_DIR)
      : uninstallArguments(releaseOf(plugin.metadata.name, helm), timeoutOf(plugin));
  return { containers: [{ name: 'helm', image: helm.image ?? DEFAULT_HELM_IMAGE, command: ['helm'], args }] };
}

export const hasJob = (plugin: Plugin, action: PluginAction): boolean => podOf({ plugin, action }) !== undefined;

export function jobLabelsOf({ plugin, clusters }: JobRequest): Record<string, string> {
  return { [LABELS.plugin]: plugin.metadata.name, ...(!isTogether(plugin) && { [LABELS.target]: clusters[0]! }) };
}

/** The same for every try of one step, so that no Job runs twice. */
export function jobNameOf({ operation, plugin, action, clusters }: JobRequest): string {
  return `${plugin.metadata.name.slice(0, 36).replace(/-+$/, '')}-${action}-${digestOf([operation, clusters]).slice(-10)}`;
}

/** By key, what goes into the Secret of the Job's name: text, or a reference to it. */
export function jobFilesOf(request: JobRequest): Record<string, string | Reference> {
  const { containers, initContainers = [] } = podOf(request)!;
  const helm = request.action === 'install' ? request.plugin.spec.helm : undefined;
  const files = [
    ...(['archive', 'values', 'valuesFrom'] as const).map((field) => [HELM_FILES[field], helm?.[field]] as const),
    ...[...initContainers, ...containers].flatMap(({ name, env = [] }) =>
      env.map((one) => [`${name}.${one.name}`, one.from] as const),
    ),
  ];
  return Object.fromEntries(files.flatMap(([key, content]) => (content === undefined ? [] : [[key, content]])));
}

function containerOf(
  request: JobRequest,
  { command, args, env = [], ...rest }: PluginJob['containers'][number],
): object {
  const given: Record<string, string> = isTogether(request.plugin)
    ? { CLUSTERS: request.clusters.join(' ') }
    : { CLUSTER: request.clusters[0]!, KUBECONFIG: `${CLUSTER_DIR}/config` };
  const defaults = Object.entries({ HOME: '/tmp', ...given }).filter(([name]) => !env.some((one) => one.name === name));
  const own = env.map(({ name, value }) =>
    value === undefined
      ? { name, valueFrom: { secretKeyRef: { name: jobNameOf(request), key: `${rest.name}.${name}` } } }
      : { name, value: literally(value) },
  );
  return {
    ...rest,
    ...RESTRICTED.container,
    command: command?.map(literally),
    args: args?.map(literally),
    env: [...defaults.map(([name, value]) => ({ name, value })), ...own],
    volumeMounts: [
      { name: 'clusters', mountPath: CLUSTER_DIR, readOnly: true },
      { name: 'files', mountPath: FILES_DIR, readOnly: true },
      { name: 'tmp', mountPath: '/tmp' },
    ],
  };
}

export function jobOf(request: JobRequest): KubeObject {
  const { plugin, clusters } = request;
  const { containers, initContainers } = podOf(request)!;
  const [name, labels] = [jobNameOf(request), jobLabelsOf(request)];
  const sources = clusters.map((cluster) => ({
    secret: {
      name: `${cluster}-kubeconfig`,
      items: [{ key: 'value', path: isTogether(plugin) ? `${cluster}/config` : 'config' }],
    },
  }));
  const pod = {
    ...RESTRICTED.pod,
    restartPolicy: 'Never',
    imagePullSecrets: plugin.spec.pullSecrets?.map((secret) => ({ name: secret })),
    initContainers: initContainers?.map((one) => containerOf(request, one)),
    containers: containers.map((one) => containerOf(request, one)),
    volumes: [
      { name: 'clusters', projected: { sources, defaultMode: 0o440 } },
      { name: 'files', secret: { secretName: name, defaultMode: 0o440 } },
      { name: 'tmp', emptyDir: {} },
    ],
  };
  const spec = {
    backoffLimit: 0,
    activeDeadlineSeconds: Math.ceil(timeoutOf(plugin) / 1000) + DEADLINE_MARGIN_SECONDS,
    ttlSecondsAfterFinished: KEPT_SECONDS,
    template: { metadata: { labels }, spec: pod },
  };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, namespace: plugin.metadata.namespace, labels },
    spec,
  };
}
