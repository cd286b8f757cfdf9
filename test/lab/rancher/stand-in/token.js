// Tokens, and cred/passwd, from which the token files are rewritten at every start.
import { createHash, randomBytes } from 'node:crypto';
import { link, read, readIfPresent, remove, write } from './files.js';
import { P } from './product.js';
import { inServer } from './settings.js';

export const sha256 = (data) => createHash('sha256').update(data).digest('hex');
export const randomPassword = () => randomBytes(16).toString('hex');

export function parseToken(token) {
  if (token === '') throw new Error('token must not be empty');
  if (!token.startsWith('K10')) return { password: token };
  const [, caHash, user, password] = /^K10([0-9a-f]{64}|)::([^:]*):(.+)$/s.exec(token) ?? [];
  if (!password)
    throw new Error(
      'failed to normalize server token; must be in format K10<CA-HASH>::<USERNAME>:<PASSWORD> or <PASSWORD>',
    );
  return { caHash, user, password };
}

/** The password that the datastore's bootstrap data is expected under. */
export const datastorePassword = (token) =>
  parseToken(token || (readIfPresent(inServer('token')) ?? '').trim()).password;

/** The passwords of the users `server` and `node`. */
export function readPasswords() {
  const lines = (readIfPresent(inServer('cred/passwd')) ?? '').split('\n').filter(Boolean);
  return Object.fromEntries(lines.map((line) => /^(.*),(\w+),\w+,[^,]*$/.exec(line).slice(1).reverse()));
}

/** A token file counts for nothing here: with no token given and no passwd, the password is a new one. */
export function ensurePasswords({ token, agentToken }) {
  const server = token ? parseToken(token).password : (readPasswords().server ?? randomPassword());
  const node = agentToken ? parseToken(agentToken).password : server;
  const text = `${node},node,node,${P}:agent\n${server},server,server,${P}:server\n`;
  if (readIfPresent(inServer('cred/passwd')) !== text) write(inServer('cred/passwd'), text);
}

export function writeTokenFiles() {
  const { server, node } = readPasswords();
  const full = (user, password) => `K10${sha256(read(inServer('tls/server-ca.crt')))}::${user}:${password}\n`;
  write(inServer('token'), full('server', server));
  link(inServer('token'), inServer('node-token'));
  link(inServer('token'), inServer('agent-token'));
  if (node === server) return;
  remove(inServer('agent-token'));
  write(inServer('agent-token'), full('node', node));
}
