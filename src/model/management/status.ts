import { z } from 'zod';
import { HEALTH_STATES } from '../diagnosis.js';

const said = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);
const time = z.iso.datetime();

const condition = z.object({
  type: z.string().describe('What it is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('Why, as one word. For a failure, its error code in CamelCase.'),
  message: z.string().describe('Why, and what to do.'),
  lastTransitionTime: time.describe('When its status last changed.'),
  observedGeneration: z.int().optional().describe('The generation that it was judged for.'),
});

const findings = z.array(
  z.object({
    code: z.string().describe('A stable error code.'),
    host: said('The Host that it is about.'),
    message: z.string().describe('What was found.'),
    remedy: z.string().describe('What to do.'),
    log: z.array(z.string()).optional().describe('The last log lines of what failed.'),
  }),
);

const plan = z.object({
  title: z.string().describe('What would be done.'),
  facts: z
    .array(z.object({ label: z.string().describe('The subject.'), value: z.string().describe('What is so.') }))
    .describe('What the decision rests on.'),
  hosts: z
    .array(z.object({ host: z.string().describe('A Host.'), steps: z.array(z.string()).describe('Its steps.') }))
    .describe('What is done on each host.'),
  warnings: z.array(z.string()).describe('What to weigh before approving.'),
});

const run = z.object({
  kind: z.string().describe("The workflow's name."),
  id: said("The operation's id, as `refloat ops` takes it."),
  workflowId: z.string().describe("Temporal's id of the workflow."),
  runId: z.string().describe("Temporal's id of the run."),
  url: said("The run in Temporal's UI."),
  inputs: z.string().describe('A digest of the resources that it was started with.'),
  attempt: z.int().describe('How many runs these inputs have had.'),
  startedAt: time.describe('When it was started.'),
  phase: said('The phase that it is in.'),
  step: said('The step that it is at.'),
  waitingFor: said('`approval` or `resume`.'),
  paused: z.boolean().optional().describe('It has been asked to pause.'),
  plan: plan.optional().describe('What a restore will do.'),
  warnings: z.array(z.string()).optional().describe("Those of any other operation's plan, such as a Host passed over."),
  finishedAt: time.optional().describe('When it ended.'),
  outcome: said('`done`; `refused`, with nothing touched; `failed`, in a safe state; or `stopped`, for a person.'),
  code: said('`OK`, or the code of the first finding.'),
  summary: said('What happened.'),
  findings: findings.optional().describe('What went wrong.'),
  next: z.array(z.string()).optional().describe('What you may want to do now.'),
  clusters: z
    .array(
      z.object({
        name: z.string().describe('The cluster.'),
        state: z.enum(['Installed', 'Uninstalled', 'Failed']).describe('How it went.'),
        revision: said('A digest of what was to be installed.'),
      }),
    )
    .optional()
    .describe("The clusters that a plugin's run reached."),
});

const common = {
  observedGeneration: z.int().optional().describe('The generation that the controller last acted on.'),
  conditions: z.array(condition).optional().describe('Ready, and what it rests on.'),
  findings: findings.optional().describe('What is wrong with the resource, or missing for it.'),
  operation: run.optional().describe('The operation that runs, or the last that did.'),
};

/** Written by the cluster's monitor. The controller writes the rest. */
const observation = {
  health: z.enum(HEALTH_STATES).optional().describe('As `refloat status` would say.'),
  summary: said('How the cluster stands.'),
  problems: findings.optional().describe('What the last look at the hosts and the store found.'),
  advice: z.array(z.string()).optional().describe('The least destructive fix comes first.'),
  clusterId: said("Refloat's id for the cluster, which outlives restores."),
  members: z
    .array(
      z.object({
        host: z.string().describe('The Host.'),
        healthy: z.boolean().describe('Its etcd is in touch with the quorum, and its API server serves.'),
        id: said("etcd's id for the member, in decimal."),
        leader: z.boolean().optional().describe('It leads etcd.'),
        etcdVersion: said('The etcd that it runs.'),
        kubernetesVersion: said('The Kubernetes that it runs.'),
      }),
    )
    .optional()
    .describe('The servers.'),
  replicas: z.int().optional().describe('How many servers there are.'),
  readyReplicas: z.int().optional().describe('How many of them are healthy.'),
  newestSnapshotAt: time.optional().describe('When the newest snapshot that can be restored was taken.'),
  endpoint: said('Where the API of a hosted cluster is reached.'),
  version: said('The Kubernetes that its whole control plane has reached.'),
  components: z
    .array(
      z.object({
        name: z.string().describe('The program.'),
        replicas: z.int().describe('How many pods it should have.'),
        readyReplicas: z.int().describe('How many are ready.'),
        image: z.string().describe('What they run.'),
      }),
    )
    .optional()
    .describe('The programs of a hosted control plane.'),
  drift: z.array(z.string()).optional().describe('Its objects that are not as the spec says, or are due for renewal.'),
  restoredBy: said('The last restore or undo of the whole cluster.'),
  observedAfter: time.optional().describe('These findings are newer than any operation that had ended by this time.'),
};

export const clusterStatusSchema = z.object({
  ...common,
  hardwareCheck: run.optional().describe('The last hardware check that was asked for by annotation.'),
  touched: z.boolean().optional().describe('Some apply has got as far as changing something.'),
  appliedAt: time.optional().describe('When an apply last succeeded. From then on it is never created again.'),
  ...observation,
});

export const snapshotStatusSchema = z.object({
  ...common,
  stored: z
    .object({
      name: z.string().describe('As `refloat restore --snapshot` takes it.'),
      location: z.string().describe('Its path or URL.'),
      createdAt: time.describe('When it was taken.'),
      size: z.int().optional().describe('Its size in bytes, as it is kept.'),
      revision: said("etcd's revision in it."),
      keyCount: z.int().optional().describe('How many keys it holds.'),
      encrypted: z.boolean().optional().describe('It is encrypted with age.'),
      provenAt: time.optional().describe('When it last passed a drill.'),
    })
    .optional()
    .describe('The snapshot, as it was last listed.'),
  unusable: findings.optional().describe('Why the snapshot cannot be restored: it is gone, or damaged.'),
});

const OF_HOSTED = { endpoint: true, version: true, components: true, drift: true } as const;

/** Each kind's CRD has only the fields that it fills. */
export const serversStatusSchema = clusterStatusSchema.omit(OF_HOSTED);
export const hostedStatusSchema = clusterStatusSchema.omit({ members: true, replicas: true, readyReplicas: true });

export const pluginStatusSchema = z.object({
  ...common,
  clusters: z
    .array(
      z.object({
        name: z.string().describe('The cluster.'),
        uid: said('Its uid, since a cluster that is created again has none of its plugins.'),
        state: z.enum(['Installed', 'Pending', 'Waiting', 'Failed']).describe('How the plugin stands there.'),
        message: said('What it waits for.'),
        revision: said('A digest of what is installed.'),
        touched: z.boolean().optional().describe('An install has run there, so an uninstall will.'),
      }),
    )
    .optional()
    .describe('Each cluster that it is meant for, or is still in.'),
  installed: said('In how many of them it is installed, as in 2/3.'),
});

export const restoreStatusSchema = z.object(common);

export type Condition = z.infer<typeof condition>;
export type StatusFinding = z.infer<typeof findings>[number];
export type Run = z.infer<typeof run>;
export type Observation = z.infer<z.ZodObject<typeof observation>>;
export type CommonStatus = z.infer<typeof restoreStatusSchema>;
export type ClusterResourceStatus = z.infer<typeof clusterStatusSchema>;
export type PluginStatus = z.infer<typeof pluginStatusSchema>;
export type SnapshotStatus = z.infer<typeof snapshotStatusSchema>;
