import { z } from 'zod';
import { manifestsFault } from '../plugins/manifests.js';
import { deadline, labels, line, reference } from './fields.js';
import { dnsLabel, image, pullSecrets, resources } from './pods.js';

export const DEFAULT_HELM_IMAGE = 'alpine/helm:3.19.0';
export const DEFAULT_PLUGIN_TIMEOUT = '10m';

const variable = z
  .strictObject({
    name: z
      .string()
      .regex(/^[A-Za-z_][A-Za-z0-9_]*$/, 'must be the name of a variable')
      .describe("The variable's name."),
    value: z.string().optional().describe('Its text, which must hold no secret.'),
    from: reference.optional().describe('Or a reference to its text.'),
  })
  .refine(({ value, from }) => (value === undefined) !== (from === undefined), 'must have one of value and from');

const container = z.strictObject({
  name: dnsLabel.describe("The container's name."),
  image: image.describe('Its image.'),
  command: z.array(z.string()).optional().describe("Replaces the image's entry point."),
  args: z.array(z.string()).optional().describe('Its arguments.'),
  workingDir: line.optional().describe('The folder that it starts in.'),
  env: z.array(variable).optional().describe('Its variables.'),
  resources: resources.optional().describe('Its requests and limits.'),
});

const job = z.strictObject({
  containers: z.array(container).min(1).describe('They run together, and all must succeed.'),
  initContainers: z.array(container).optional().describe('They run first, one by one. /tmp is shared by all.'),
});

const helm = z
  .strictObject({
    chart: line.optional().describe("An oci:// or https:// URL, a name in `repo`, or in a file a chart's path."),
    repo: z
      .string()
      .regex(/^https?:\/\/\S+$/, 'must be a URL')
      .optional()
      .describe("The URL of the chart's repository."),
    archive: reference.optional().describe('In place of chart: a packaged chart.'),
    version: line.optional().describe("The chart's version."),
    name: dnsLabel.max(53).optional().describe("The name of the release. Default: the plugin's."),
    namespace: dnsLabel.optional().describe('Its namespace, which is created. Default: default.'),
    values: z.string().optional().describe('Its values, as YAML that holds no secret.'),
    valuesFrom: reference.optional().describe('More values, which outrank those.'),
    image: image
      .optional()
      .describe(`For a resource, the image of the Job that runs helm. Default: ${DEFAULT_HELM_IMAGE}.`),
  })
  .refine(
    ({ chart, archive }) => (chart === undefined) !== (archive === undefined),
    'must have one of chart and archive',
  );

const manifests = z.string().superRefine((text, context) => {
  const message = manifestsFault(text);
  if (message) context.addIssue({ code: 'custom', message });
});

/** What both kinds of plugin say. */
export const pluginFields = {
  manifests: manifests.optional().describe('Kubernetes objects as YAML, which must hold no secret.'),
  manifestsFrom: z.array(reference).min(1).optional().describe('References to more of them.'),
  helm: helm.optional().describe('Or a Helm chart.'),
  install: job.optional().describe('Or a Job that installs it. It runs again whenever the spec changes.'),
  uninstall: job.optional().describe('The Job that undoes `install`.'),
  pullSecrets,
  dependsOn: z.array(line).optional().describe('Plugins that must be installed in the same cluster first.'),
  timeout: deadline
    .optional()
    .describe(`How long one install or uninstall may take. Default: ${DEFAULT_PLUGIN_TIMEOUT}.`),
  deletionPolicy: z
    .enum(['Retain', 'Delete'])
    .optional()
    .describe('With Retain, nothing is uninstalled. Default: Delete.'),
};

export const pluginClusterRef = z.strictObject({
  kind: z.enum(['Cluster', 'HostedCluster']).describe("The cluster's kind."),
  name: line.describe('Its name, in the same file or namespace.'),
});

export const fleetFields = {
  clusters: z.array(line).optional().describe('Clusters and HostedClusters by name. They need not exist yet.'),
  clusterSelector: z
    .strictObject({ matchLabels: labels.describe('A cluster must have all of these labels.') })
    .optional()
    .describe('And those with these labels.'),
  mode: z
    .enum(['Each', 'Together'])
    .optional()
    .describe("With Together, one Job sees every cluster's kubeconfig. Default: Each."),
  batchSize: z.int().min(1).max(20).optional().describe('For Each: how many clusters at once. Default: 1.'),
};

export type PluginJob = z.infer<typeof job>;
export type PluginHelm = z.infer<typeof helm>;
