// The kinds that ask for one operation, and exist only as Kubernetes resources.
import { z } from 'zod';
import { filterSchema } from '../contents/filter.js';
import { apiVersion, metadata } from '../resources.js';
import { line, reference } from '../spec/fields.js';
import { CLUSTER_KINDS } from './names.js';

const clusterRef = z
  .strictObject({
    kind: z.enum(CLUSTER_KINDS).describe("The cluster's kind."),
    name: line.describe('Its name, in the same namespace.'),
  })
  .describe('The cluster.');

export const etcdSnapshotSchema = z.strictObject({
  apiVersion,
  kind: z.literal('EtcdSnapshot').describe('One snapshot of a cluster. Creating it takes one.'),
  metadata,
  spec: z
    .strictObject({
      clusterRef,
      existing: line
        .optional()
        .describe('Take none, and stand for this one: its name in the store, or where RKE2 or k3s keeps it.'),
      deletionPolicy: z
        .enum(['Retain', 'Delete'])
        .optional()
        .describe('With Delete, deleting the resource deletes the snapshot from the store.'),
    })
    .describe("Whose snapshot it is. In the store it gets the resource's name."),
});

export const etcdRestoreSchema = z.strictObject({
  apiVersion,
  kind: z.literal('EtcdRestore').describe("One restore of a cluster's data. It never runs twice."),
  metadata,
  spec: z
    .strictObject({
      clusterRef,
      snapshot: line
        .optional()
        .describe('An EtcdSnapshot, a name in the store, `latest`, HOST:/PATH or s3://BUCKET/KEY.'),
      fromMember: line.optional().describe("In place of a snapshot: the Host whose member's own data is restored."),
      only: filterSchema
        .optional()
        .describe('Bring back only what matches every field here and is missing, with no outage.'),
      overwrite: z.boolean().optional().describe('With `only`: also put back what exists and has changed.'),
      confirm: z
        .strictObject({
          cluster: line.describe("The cluster's name, once more."),
          notAfter: z.iso
            .datetime({ offset: true })
            .describe('When it lapses. It counts only if that is within a day of when the resource is created.'),
        })
        .optional()
        .describe('Approves the plan beforehand. Without it, the restore waits for approval.'),
      without: z.array(line).optional().describe('Hosts to leave out.'),
      fenced: z.boolean().optional().describe('States that the hosts in `without` can serve no client.'),
      takeOver: z.boolean().optional().describe('Take the hosts from an operation that cannot be checked.'),
      allowOtherCluster: z.boolean().optional().describe('Accept a snapshot of another cluster.'),
      allowOlderVersion: z.boolean().optional().describe('kubeadm: accept data of the minor version before.'),
      removeStaleNodes: z.boolean().optional().describe('Delete the restored Nodes that are on no Host.'),
      killWorkerPods: z.boolean().optional().describe("RKE2 and k3s: kill the agents' pods too."),
      token: reference.optional().describe("RKE2 and k3s: the server token of the snapshot's time."),
    })
    .describe('What to restore. It cannot be changed.'),
});

export type EtcdSnapshot = z.infer<typeof etcdSnapshotSchema>;
export type EtcdRestore = z.infer<typeof etcdRestoreSchema>;
