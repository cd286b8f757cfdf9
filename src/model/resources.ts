import { z } from 'zod';
import { KUBERNETES_DISTRIBUTIONS, type Layout } from './kubernetes.js';
import { alertsSpec } from './spec/alerts.js';
import { backupSpec } from './spec/backup.js';
import { buildFields } from './spec/etcd-build.js';
import { healthCheckFields, healthFields } from './spec/etcd-health.js';
import { etcdOverrides } from './spec/etcd-overrides.js';
import { rolloutFields } from './spec/etcd-rollout.js';
import { addressSchema, duration, hostFolder, labels, line, reference } from './spec/fields.js';
import { hardwareFields } from './spec/hardware.js';
import { hostedFields } from './spec/hosted.js';
import { controlPlaneFields, kubeadmFields, workerFields } from './spec/kubeadm.js';
import { machineFields } from './spec/machine.js';
import { fleetFields, pluginClusterRef, pluginFields } from './spec/plugin.js';
import { ssh } from './spec/ssh.js';
import { timeoutsSchema } from './spec/timeouts.js';

export { addressSchema, duration, reference };

export const API_VERSION = 'refloat.dev/v1alpha1';

export const apiVersion = z.literal(API_VERSION).describe('The version of this format.');

export const metadata = z
  .strictObject({
    name: line.max(253).describe('Unique among the Hosts, or among the clusters.'),
    namespace: line.optional().describe('Keeps its schedules and metrics apart from those of a namesake.'),
    labels: labels.optional().describe('What a selector matches.'),
    annotations: labels
      .optional()
      .describe('Notes. With `refloat.dev/delete`, `apply` moves the member off a Host first.'),
  })
  .describe('Names and labels the document.');

export const hostSchema = z.strictObject({
  apiVersion,
  kind: z.literal('Host').describe('A machine.'),
  metadata,
  spec: z
    .strictObject({
      address: addressSchema.describe('A host name, an IP address, or a Host of the SSH configuration.'),
      failureDomain: line.optional().describe('The rack or zone. `apply` spreads members over them.'),
      ssh: ssh.optional().describe('How to log in. The SSH configuration, the agent and known_hosts fill the gaps.'),
      ...machineFields,
      stateDir: hostFolder.optional().describe("The folder for Refloat's own records on this host."),
      etcd: etcdOverrides.optional().describe('Each field replaces what discovery finds, and what the cluster says.'),
    })
    .describe('Where the machine is, and how to work on it.'),
});

const hostSelector = z.strictObject({ matchLabels: labels.describe('A Host must have all of these labels.') });

const workerGroups = z.array(
  z.strictObject({
    name: line.describe("The group's name."),
    hostSelector: hostSelector.describe('The Hosts in the group.'),
    ...workerFields,
  }),
);

/** What every kind of cluster says. */
const upkeep = {
  ...hardwareFields,
  stateDir: hostFolder.optional().describe("The folder for Refloat's own records on each host."),
  backup: backupSpec.optional().describe("The cluster's snapshots."),
  alerts: alertsSpec.optional().describe('Who is told of failures, and of backups that succeed.'),
  setAside: z
    .strictObject({
      keep: z.int().min(1).optional().describe('How many sets to keep on each host.'),
      minAge: duration.optional().describe('A set younger than this is always kept.'),
    })
    .optional()
    .describe('Retention of the data that restores set aside.'),
  timeouts: timeoutsSchema.optional().describe("Deadlines for this cluster's operations."),
  deletionPolicy: z
    .enum(['Retain', 'Delete'])
    .optional()
    .describe('With Delete, deleting the Kubernetes resource takes the cluster down, as `refloat delete` does.'),
};

export const etcdClusterSchema = z.strictObject({
  apiVersion,
  kind: z.literal('EtcdCluster').describe('Standalone etcd on selected hosts.'),
  metadata,
  spec: z
    .strictObject({
      hostSelector: hostSelector.describe('The Hosts that run the members.'),
      ...buildFields,
      ...rolloutFields,
      ...healthFields,
      etcd: etcdOverrides.optional().describe('Each field replaces what discovery finds on every host.'),
      client: z
        .strictObject({
          ca: reference.optional().describe("The CA that signed etcd's server certificates."),
          cert: reference.optional().describe('A client certificate that etcd accepts.'),
          key: reference.optional().describe("That certificate's key."),
          username: line.optional().describe('An etcd user with the root role.'),
          password: reference.optional().describe("That user's password."),
        })
        .optional()
        .describe("Credentials for etcd's API that the worker holds."),
      ...upkeep,
    })
    .describe('Which hosts run the cluster, and how to look after it.'),
});

export const clusterSchema = z.strictObject({
  apiVersion,
  kind: z.literal('Cluster').describe('Kubernetes on selected hosts.'),
  metadata,
  spec: z
    .strictObject({
      distribution: z.enum(KUBERNETES_DISTRIBUTIONS).describe('What installed Kubernetes on the hosts.'),
      controlPlane: z
        .strictObject({
          hostSelector: hostSelector.describe('The Hosts that run an API server, etcd, or both.'),
          endpoint: z
            .string()
            .regex(/^([\w.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?$/, 'must be HOST or HOST:PORT, such as 10.0.0.100:6443')
            .optional()
            .describe('Where clients reach the API. `refloat kubeconfig` writes it.'),
          ...controlPlaneFields,
        })
        .describe('The servers.'),
      workers: workerGroups.optional().describe('Groups of workers, which RKE2 and k3s call agents.'),
      etcdRef: z
        .strictObject({ name: line.describe('An EtcdCluster in the same file or namespace.') })
        .optional()
        .describe('For kubeadm with an external etcd: that etcd.'),
      ...kubeadmFields,
      ...healthCheckFields,
      ...upkeep,
    })
    .describe('Which hosts run the cluster, and how to look after it.'),
});

export const hostedClusterSchema = z.strictObject({
  apiVersion,
  kind: z.literal('HostedCluster').describe('A Kubernetes control plane, as pods in the management cluster.'),
  metadata,
  spec: z
    .strictObject({
      ...upkeep,
      ...hostedFields,
      workers: workerGroups.optional().describe('Groups of Hosts that join it as workers.'),
    })
    .describe('What it runs, and how to look after it.'),
});

export const clusterPluginSchema = z.strictObject({
  apiVersion,
  kind: z.literal('ClusterPlugin').describe('An add-on in one cluster.'),
  metadata,
  spec: z
    .strictObject({ clusterRef: pluginClusterRef.describe('The cluster.'), ...pluginFields })
    .describe('What to install, and where.'),
});

export const multiClusterPluginSchema = z.strictObject({
  apiVersion,
  kind: z.literal('MultiClusterPlugin').describe('An add-on in many clusters.'),
  metadata,
  spec: z.strictObject({ ...fleetFields, ...pluginFields }).describe('What to install, and where.'),
});

export const documentSchemas = {
  Host: hostSchema,
  EtcdCluster: etcdClusterSchema,
  Cluster: clusterSchema,
  HostedCluster: hostedClusterSchema,
  ClusterPlugin: clusterPluginSchema,
  MultiClusterPlugin: multiClusterPluginSchema,
};

export type Reference = z.infer<typeof reference>;
export type EtcdOverrides = z.infer<typeof etcdOverrides>;
export type HostSelector = z.infer<typeof hostSelector>;
export type Host = z.infer<typeof hostSchema>;
export type EtcdCluster = z.infer<typeof etcdClusterSchema>;
export type Cluster = z.infer<typeof clusterSchema>;
export type AnyCluster = EtcdCluster | Cluster;
export type ClientSpec = NonNullable<EtcdCluster['spec']['client']>;
export type HostedCluster = z.infer<typeof hostedClusterSchema>;
export type ClusterPlugin = z.infer<typeof clusterPluginSchema>;
export type MultiClusterPlugin = z.infer<typeof multiClusterPluginSchema>;
export type Plugin = ClusterPlugin | MultiClusterPlugin;
export type Document = Host | AnyCluster | HostedCluster | Plugin;

/** A cluster with its selectors resolved. Hosts are in name order, and carry the cluster's `etcd` and `stateDir`. */
export interface Target {
  name: string;
  cluster: AnyCluster;
  layout: Layout;
  /** The servers: every host that runs etcd or an API server. */
  hosts: Host[];
  workers: Host[];
  client?: ClientSpec;
  /** Then `cluster` stands for it, and there are no `hosts`. */
  hosted?: HostedCluster;
  /** The EtcdCluster in which a hosted cluster has a prefix. */
  sharedEtcd?: Target;
}
