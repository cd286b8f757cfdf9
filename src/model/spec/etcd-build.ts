import { z } from 'zod';
import { FLAG_NAME, isOwnedFlag } from '../build/arguments.js';
import { minorRank } from '../versions.js';
import { line, reference } from './fields.js';

const VERSION = /^[0-9]+\.[0-9]+\.[0-9]+$/;

export const artifacts = z
  .strictObject({
    path: line.optional().describe('A folder on the worker, relative to this file.'),
    url: z
      .string()
      .regex(
        /^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/,
        'must be a URL with no user, such as https://mirror.example.com/etcd',
      )
      .optional()
      .describe('A folder on a web server, which the worker fetches from.'),
  })
  .refine(({ path, url }) => (path === undefined) !== (url === undefined), 'must have exactly one of path and url');

const extraArgs = z.record(z.string(), line).superRefine((given, context) => {
  for (const flag of Object.keys(given)) {
    const refuse = (message: string, remedy: string): void =>
      context.addIssue({ code: 'custom', path: [flag], message, params: { remedy } });
    if (!FLAG_NAME.test(flag)) refuse("is not a flag's name", 'Write it with no dashes before it, as in log-level.');
    else if (isOwnedFlag(flag))
      refuse('is set by Refloat', 'Remove it. spec.etcd sets names, folders and URLs, and spec.ca the certificates.');
  }
});

export const buildFields = {
  version: z
    .string()
    .regex(VERSION, 'must be a whole version with no "v", such as 3.5.16')
    .refine((version) => !VERSION.test(version) || minorRank(version) >= minorRank('3.4'), 'must be 3.4.0 or later')
    .optional()
    .describe('The etcd that `apply` installs. Without it the cluster is adopted as it is found.'),
  artifacts: artifacts.optional().describe("Where etcd's release archives and SHA256SUMS are. Default: its makers."),
  extraArgs: extraArgs.optional().describe('More flags for etcd, by name, with no dashes before it.'),
  ca: z
    .strictObject({
      cert: reference.describe("The CA's certificate, as PEM, with any others that members should trust."),
      key: reference.describe('Its key. It never leaves the worker, except in an encrypted backup.'),
    })
    .optional()
    .describe("The CA that signs members' and clients' certificates. Default: the cluster's, or a new one."),
};

export type Artifacts = z.infer<typeof artifacts>;
