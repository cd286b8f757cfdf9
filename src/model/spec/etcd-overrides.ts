import { z } from 'zod';
import { account, hostFolder, hostPath, line, text, url } from './fields.js';

export const etcdOverrides = z.strictObject({
  unit: z
    .string()
    .regex(/^\w[\w:.@\\-]*$/, 'must be the name of a systemd unit, such as etcd.service')
    .optional()
    .describe('The systemd unit that runs etcd.'),
  start: text.optional().describe('A shell command that starts etcd, on a host with no systemd.'),
  stop: text.optional().describe('A shell command that stops it.'),
  logFile: hostPath.optional().describe('Where etcd logs when start runs it.'),
  configFile: hostPath.optional().describe('The file that etcd is given with --config-file.'),
  envFiles: z.array(hostPath).optional().describe("Files of etcd's ETCD_* variables. A later one wins."),
  binary: hostPath.optional().describe('The etcd program.'),
  restoreTool: hostPath.optional().describe('The etcdutl or etcdctl program to prefer.'),
  user: account.optional().describe('The account that etcd runs as.'),
  name: line
    .regex(/^[^,=]*$/, 'cannot hold "," or "="')
    .optional()
    .describe("The member's name."),
  dataDir: hostFolder.optional().describe("etcd's data folder."),
  walDir: hostFolder.optional().describe("etcd's write-ahead log folder, when it is not in the data folder."),
  peerUrls: z.array(url).min(1).optional().describe('The URLs at which other members reach this one.'),
  clientUrl: url.optional().describe("The member's client URL, as dialled from the host itself."),
  caFile: hostPath.optional().describe("The CA that signed etcd's server certificate."),
  certFile: hostPath.optional().describe('A client certificate that etcd accepts.'),
  keyFile: hostPath.optional().describe("That certificate's key."),
});
