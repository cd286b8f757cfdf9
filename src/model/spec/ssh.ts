import { z } from 'zod';
import { account, addressSchema, deadline, line, port, reference } from './fields.js';

const login = {
  user: account.optional().describe('The account to log in as.'),
  port: port.optional().describe('The SSH port.'),
  privateKey: reference.optional().describe('The private key to log in with.'),
  passphrase: reference.optional().describe("The private key's passphrase."),
  password: reference.optional().describe('The login password.'),
  knownHosts: reference.optional().describe('The trusted host keys, in the format of known_hosts.'),
};

export const ssh = z.strictObject({
  ...login,
  jump: z
    .array(z.strictObject({ address: addressSchema.describe("The jump host's name or IP address."), ...login }))
    .optional()
    .describe('Jump hosts, nearest to the worker first.'),
  config: z
    .strictObject({ file: line.describe('A file on the worker, relative to this one.') })
    .optional()
    .describe('An OpenSSH client configuration, in place of ~/.ssh/config.'),
  become: z.enum(['sudo', 'none']).optional().describe('How to become root. With none, Refloat works as the login.'),
  sudoPassword: reference.optional().describe('The password that sudo asks for.'),
  transport: z.enum(['builtin', 'system']).optional().describe("With system, the worker's own ssh program connects."),
  connectTimeout: deadline.optional().describe('How long connecting and logging in may take.'),
});
