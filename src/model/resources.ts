import { z } from 'zod';
import { DURATION_PATTERN } from './units.js';

export const API_VERSION = 'refloat.dev/v1alpha1';

const text = z.string().min(1);
const hostPath = z.string().regex(/^\/[^\n\0]*$/, 'must be an absolute path on the host');
const port = z.int().min(1).max(65535);
const labels = z.record(z.string(), z.string());
export const duration = z.string().regex(DURATION_PATTERN, 'must be a duration such as 90s, 5m or 2h');

const reference = z
  .strictObject({
    file: text.optional(),
    env: text.optional(),
    secretRef: z.strictObject({ name: text, key: text }).optional(),
  })
  .refine((ref) => Object.keys(ref).length === 1, 'must have exactly one of file, env and secretRef');

const metadata = z.strictObject({
  name: text.max(253),
  namespace: text.optional(),
  labels: labels.optional(),
  annotations: labels.optional(),
});

const login = {
  user: text.optional(),
  port: port.optional(),
  privateKey: reference.optional(),
  passphrase: reference.optional(),
  password: reference.optional(),
  knownHosts: reference.optional(),
};

const ssh = z.strictObject({
  ...login,
  jump: z.array(z.strictObject({ address: text, ...login })).optional(),
  config: z.strictObject({ file: text }).optional(),
  become: z.enum(['sudo', 'none']).optional(),
  sudoPassword: reference.optional(),
  transport: z.enum(['builtin', 'system']).optional(),
  connectTimeout: duration.optional(),
});

/** Each field replaces what discovery would find. */
const etcdOverrides = z.strictObject({
  unit: text.optional(),
  start: text.optional(),
  stop: text.optional(),
  logFile: hostPath.optional(),
  configFile: hostPath.optional(),
  envFiles: z.array(hostPath).optional(),
  binary: hostPath.optional(),
  restoreTool: hostPath.optional(),
  user: text.optional(),
  name: text.optional(),
  dataDir: hostPath.optional(),
  walDir: hostPath.optional(),
  peerUrls: z.array(text).min(1).optional(),
  clientUrl: text.optional(),
  caFile: hostPath.optional(),
  certFile: hostPath.optional(),
  keyFile: hostPath.optional(),
});

export const timeoutsSchema = z.strictObject({
  approval: duration.optional(),
  reconnect: duration.optional(),
  transfer: duration.optional(),
  step: duration.optional(),
  start: duration.optional(),
  heartbeat: duration.optional(),
});

export const hostSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal('Host'),
  metadata,
  spec: z.strictObject({
    address: text,
    failureDomain: text.optional(),
    ssh: ssh.optional(),
    stateDir: hostPath.optional(),
    etcd: etcdOverrides.optional(),
  }),
});

export const etcdClusterSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal('EtcdCluster'),
  metadata,
  spec: z.strictObject({
    hostSelector: z.strictObject({ matchLabels: labels }),
    stateDir: hostPath.optional(),
    etcd: etcdOverrides.optional(),
    client: z
      .strictObject({
        ca: reference.optional(),
        cert: reference.optional(),
        key: reference.optional(),
        username: text.optional(),
        password: reference.optional(),
      })
      .optional(),
    backup: z.strictObject({ store: z.strictObject({ path: text }) }).optional(),
    setAside: z.strictObject({ keep: z.int().min(1).optional(), minAge: duration.optional() }).optional(),
    timeouts: timeoutsSchema.optional(),
  }),
});

export type Reference = z.infer<typeof reference>;
export type EtcdOverrides = z.infer<typeof etcdOverrides>;
export type Host = z.infer<typeof hostSchema>;
export type EtcdCluster = z.infer<typeof etcdClusterSchema>;
export type ClientSpec = NonNullable<EtcdCluster['spec']['client']>;
export type Document = Host | EtcdCluster;

/** A cluster with its selector resolved. Hosts are in name order, and carry the cluster's `etcd` and `stateDir`. */
export interface Target {
  name: string;
  cluster: EtcdCluster;
  hosts: Host[];
}
