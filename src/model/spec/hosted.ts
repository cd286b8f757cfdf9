import { z } from 'zod';
import { FLAG_NAME } from '../build/arguments.js';
import { addressSchema, duration, labels, line, port } from './fields.js';
import { kubeadmFields, ranges } from './kubeadm.js';
import { image, pullSecrets, resources } from './pods.js';
import { upkeepFields } from './schedule.js';
import { storeFields } from './store.js';

const extraArgs = z.record(z.string(), z.string()).superRefine((given, context) => {
  const params = { remedy: 'Write it with no dashes before it, as in log-level.' };
  for (const flag of Object.keys(given).filter((one) => !FLAG_NAME.test(one)))
    context.addIssue({ code: 'custom', path: [flag], message: "is not a flag's name", params });
});

const componentFields = {
  replicas: z.int().min(1).max(9).optional().describe('How many pods. Default: 1.'),
  resources: resources.optional().describe("Replaces each pod's default requests."),
  extraArgs: extraArgs.optional().describe('More flags, by name, with no dashes before it.'),
};

const component = z.strictObject(componentFields);

const etcd = z.strictObject({
  ...componentFields,
  storage: z
    .strictObject({
      size: z
        .string()
        .regex(/^[0-9]+[MGT]i?$/, 'must be a size such as 8Gi')
        .optional()
        .describe('Default: 8Gi.'),
      className: z.string().optional().describe("A StorageClass. Default: the management cluster's."),
    })
    .optional()
    .describe("Each member's volume."),
});

const apiServer = z.strictObject({
  ...componentFields,
  service: z
    .enum(['ClusterIP', 'NodePort', 'LoadBalancer'])
    .optional()
    .describe('How it is reached. Default: ClusterIP, which only the management cluster reaches.'),
  nodePort: port.optional().describe('For NodePort. Default: any that is free.'),
  address: addressSchema
    .optional()
    .describe("Where clients and workers reach it. Default: the Service's, or for NodePort a management Node's."),
  certSANs: z.array(addressSchema).optional().describe('More names and addresses for its certificate.'),
  serviceAnnotations: labels.optional().describe("For the Service, such as a load balancer's settings."),
});

export const hostedFields = {
  version: z
    .string()
    .regex(/^1\.[0-9]+\.[0-9]+$/, 'must be a whole version with no "v", such as 1.33.4')
    .describe('The Kubernetes that it runs.'),
  images: z
    .strictObject({
      ...kubeadmFields.images.unwrap().shape,
      apiServer: image.optional().describe("Replaces the version's kube-apiserver."),
      controllerManager: image.optional().describe('Replaces its kube-controller-manager.'),
      scheduler: image.optional().describe('Replaces its kube-scheduler.'),
      etcd: image.optional().describe('Replaces its etcd.'),
      kubeProxy: image.optional().describe('Replaces its kube-proxy.'),
      coreDns: image.optional().describe('Replaces its CoreDNS.'),
      pullSecrets,
    })
    .optional()
    .describe('Where container images come from.'),
  network: z
    .strictObject({
      pods: ranges.optional().describe("The pods' addresses. Default: 10.244.0.0/16."),
      services: ranges.optional().describe("The Services' addresses. Default: 10.96.0.0/12."),
      dnsDomain: z
        .string()
        .regex(/^[a-z0-9-]+(\.[a-z0-9-]+)*$/, 'must be a domain such as cluster.local')
        .optional()
        .describe('Default: cluster.local.'),
    })
    .optional()
    .describe('The networks of the hosted cluster. They cannot be changed.'),
  etcd: etcd.optional().describe('Its own etcd, as a StatefulSet. The replicas and the storage cannot be changed.'),
  etcdRef: z
    .strictObject({ name: line.describe('An EtcdCluster in the same namespace.') })
    .optional()
    .describe('In place of its own: an etcd that it shares with other hosted clusters.'),
  apiServer: apiServer.optional().describe('The API server, and its Service.'),
  controllerManager: component.optional().describe('The controller manager.'),
  scheduler: component.optional().describe('The scheduler.'),
  placement: z
    .strictObject({
      nodeSelector: labels.optional().describe('The labels of the management Nodes that may run the pods.'),
      tolerate: z.array(line).optional().describe('The keys of taints that the pods tolerate.'),
      spreadOver: z
        .array(line)
        .optional()
        .describe("Node labels over whose values each component's pods spread. Default: the zone and the host name."),
      strict: z.boolean().optional().describe('A pod that cannot be spread waits. Default: it runs anyway.'),
    })
    .optional()
    .describe('Where the pods run.'),
  addons: z
    .strictObject({
      kubeProxy: z.boolean().optional().describe('With false, kube-proxy is removed, or never installed.'),
      coreDns: z.boolean().optional().describe('The same for CoreDNS.'),
    })
    .optional()
    .describe('What runs inside the hosted cluster from the start.'),
  certificates: z
    .strictObject({
      lifetime: duration.optional().describe('Each is renewed when a third of it is left. Default: 365d.'),
      replaceLostAuthority: z
        .boolean()
        .optional()
        .describe('Make a new CA if its Secret is gone. Every worker must then join again.'),
    })
    .optional()
    .describe("The control plane's certificates."),
  artifacts: kubeadmFields.artifacts,
  containerd: kubeadmFields.containerd,
  kubeadm: kubeadmFields.kubeadm,
  backup: z
    .strictObject({ ...storeFields, ...upkeepFields })
    .optional()
    .describe("The cluster's snapshots."),
  deletionPolicy: z
    .enum(['Retain', 'Delete'])
    .optional()
    .describe('With Retain, deleting the resource leaves the control plane running. Default: Delete.'),
};
