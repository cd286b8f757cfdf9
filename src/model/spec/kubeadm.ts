import { z } from 'zod';
import { patchFault } from '../kubeadm/patches.js';
import { minorRank } from '../versions.js';
import { artifacts } from './etcd-build.js';
import { hostPath, labels, line, reference } from './fields.js';

const VERSION = /^1\.[0-9]+\.[0-9]+$/;
/** The first with kubeadm's configuration format v1beta4. */
const OLDEST = '1.31';

export const ranges = z
  .string()
  .regex(
    /^[0-9A-Fa-f:.]+\/[0-9]{1,3}(,[0-9A-Fa-f:.]+\/[0-9]{1,3})?$/,
    'must be a range such as 10.244.0.0/16, or two with a comma',
  );

const patch = z.string().superRefine((text, context) => {
  const message = patchFault(text);
  if (message) context.addIssue({ code: 'custom', message });
});

const release = z.string().regex(/^[0-9]+\.[0-9]+\.[0-9]+$/, 'must be a whole version with no "v"');

export const DEFAULT_RUNTIME = { version: '2.1.4', runcVersion: '1.3.0', cniPluginsVersion: '1.7.1' };

const taint = z.strictObject({
  key: line.describe("The taint's key."),
  value: z.string().optional().describe('Its value.'),
  effect: z
    .enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])
    .describe('What it does to pods that do not tolerate it.'),
});

const file = z
  .strictObject({
    path: hostPath.describe('Where it goes on each host.'),
    content: z.string().optional().describe('Its text, which must hold no secret.'),
    from: reference.optional().describe('Or a reference to its text.'),
    mode: z
      .string()
      .regex(/^0?[0-7]{3}$/, 'must be a mode such as 0644')
      .optional()
      .describe('Default: 0644 for content, and 0600 for a reference.'),
  })
  .refine(
    ({ content, from }) => (content === undefined) !== (from === undefined),
    'must have exactly one of content and from',
  );

/** What the control plane and each group of workers say of their nodes. */
const nodeFields = {
  labels: labels.optional().describe("Labels for the group's Nodes."),
  taints: z.array(taint).optional().describe("Taints for them. For the control plane, these replace kubeadm's own."),
  files: z.array(file).optional().describe("More files for the group's hosts, written before they join."),
};

export const controlPlaneFields = {
  replicas: z
    .int()
    .min(1, 'must be at least 1. To take the cluster down, run `refloat delete`')
    .max(9)
    .optional()
    .describe('How many control-plane hosts to keep. Default: every selected Host.'),
  ...nodeFields,
  staticPods: z
    .array(reference)
    .optional()
    .describe('Manifests of static pods that serve the endpoint, such as kube-vip.'),
};

export const workerFields = {
  replicas: z.int().min(0).optional().describe('How many workers to keep. Default: every selected Host.'),
  ...nodeFields,
  maxUnavailable: z
    .int()
    .min(0)
    .optional()
    .describe('How many are upgraded in place at once. Default: 1, or 0 with maxSurge.'),
  maxSurge: z
    .int()
    .min(0)
    .optional()
    .describe('How many spare hosts an upgrade moves workers onto at once. Default: 0.'),
};

const cni = z
  .strictObject({
    manifests: z.array(reference).min(1).optional().describe('Kubernetes manifests, applied in order.'),
    helm: z
      .strictObject({
        chart: line.describe('A chart on the worker, relative to this file, or an oci:// or https:// URL.'),
        version: line.optional().describe("The chart's version."),
        name: line.optional().describe('The name of the release. Default: cni.'),
        namespace: line.optional().describe('Default: kube-system.'),
        values: reference.optional().describe('Its values, as YAML.'),
      })
      .optional()
      .describe("A Helm chart, which the worker's own helm renders."),
  })
  .refine(({ manifests, helm }) => manifests ?? helm, 'must have manifests, helm or both');

export const kubeadmFields = {
  version: z
    .string()
    .regex(VERSION, 'must be a whole version with no "v", such as 1.33.4')
    .refine(
      (version) => !VERSION.test(version) || minorRank(version) >= minorRank(OLDEST),
      `must be ${OLDEST}.0 or later`,
    )
    .optional()
    .describe('The Kubernetes that `apply` installs with kubeadm. Without it the cluster is adopted as it is found.'),
  network: z
    .strictObject({
      pods: ranges.optional().describe("The pods' addresses. Default: 10.244.0.0/16."),
      services: ranges.optional().describe("The Services' addresses. Default: 10.96.0.0/12."),
      cni: cni.optional().describe('What sets up the pod network.'),
    })
    .optional()
    .describe('The networks of a cluster that Refloat builds.'),
  artifacts: artifacts.optional().describe('Where kubeadm, the kubelet and containerd are. Default: their makers.'),
  containerd: z
    .strictObject({
      version: release.optional().describe(`Default: ${DEFAULT_RUNTIME.version}.`),
      runcVersion: release.optional().describe(`Default: ${DEFAULT_RUNTIME.runcVersion}.`),
      cniPluginsVersion: release.optional().describe(`Default: ${DEFAULT_RUNTIME.cniPluginsVersion}.`),
    })
    .optional()
    .describe('What a host that has no container runtime is given.'),
  images: z
    .strictObject({
      repository: line.optional().describe("A registry that mirrors Kubernetes' images."),
      archives: line.optional().describe('A folder on the worker with image archives, which every host imports.'),
    })
    .optional()
    .describe('Where container images come from.'),
  kubeadm: z
    .strictObject({
      patches: z.array(patch).optional().describe("YAML documents, each merged into kubeadm's document of its kind."),
      ignorePreflightErrors: z.array(line).optional().describe("kubeadm's checks to pass over, by name."),
    })
    .optional()
    .describe("Changes to kubeadm's configuration."),
};

export type NodeFile = z.infer<typeof file>;
export type Taint = z.infer<typeof taint>;
export type Cni = z.infer<typeof cni>;

export const DEFAULT_NETWORK = { pods: '10.244.0.0/16', services: '10.96.0.0/12' };
