// Clients of a supervisor and of the Kubernetes API.
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { prefixed } from './log.js';
import { LOCAL_API_PORT } from './product.js';
import { parseToken, sha256 } from './token.js';

/** Gives the answer, parsed if it is JSON. A refusal throws an error that has `status`. */
async function call(url, { body, timeout = 10_000, ...options }) {
  const response = await new Promise((resolve, reject) => {
    const outgoing = request(url, { agent: false, timeout, ...options }, resolve);
    outgoing.on('timeout', () => outgoing.destroy(new Error('context deadline exceeded')));
    outgoing.on('error', (cause) => reject(new Error(`${url}: ${cause.message}`))).end(body && JSON.stringify(body));
  });
  const answer = await text(response);
  const value = response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
  if (response.statusCode < 300) return value;
  const reason = value.message ?? response.statusMessage;
  throw Object.assign(new Error(`${url}: ${response.statusCode} ${reason}`), { status: response.statusCode });
}

/** Trusts the server's authority if the token's hash, where it has one, agrees. The password is checked on use. */
export async function supervisorClient(url, token, user) {
  if (!url.startsWith('https://') || !URL.canParse(url)) throw new Error(`only https:// URLs are supported: ${url}`);
  const { caHash, user: tokenUser, password } = parseToken(token);
  const ca = await call(new URL('/cacerts', url), { rejectUnauthorized: false, timeout: 3000 }).catch(
    prefixed('failed to get CA certs'),
  );
  if (caHash && caHash !== sha256(ca)) {
    throw new Error(`token CA hash does not match the Cluster CA certificate hash: ${caHash} != ${sha256(ca)}`);
  }
  const auth = `${user ?? tokenUser ?? 'node'}:${password}`;
  return (path, body, timeout) => call(new URL(path, url), { ca, auth, body, timeout, method: body ? 'POST' : 'GET' });
}

/** `credentials` is `{ca, cert, key}`. */
export function apiClient(credentials) {
  const api = (method, path, body) => {
    const headers = { 'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' };
    return call(`https://127.0.0.1:${LOCAL_API_PORT}${path}`, { ...credentials, method, headers, body, timeout: 5000 });
  };
  api.create = (path, object) => api('POST', path, object).catch(unless(409));
  return api;
}

/** For `.catch`: lets one HTTP status pass. */
export const unless = (status) => (error) => {
  if (error.status !== status) throw error;
};
