// The server's own HTTPS port. In k3s it is also the way to the API.
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:https';
import { pipeline } from 'node:stream';
import { json } from 'node:stream/consumers';
import { fromDisk, PREFIX, storageKey, unseal } from './bootstrap.js';
import { criticalSettings } from './datastore.js';
import { listMembers } from './etcd.js';
import { remove, write } from './files.js';
import { isKnownPassword, issueAgentFiles } from './node.js';
import { issue, keyPair, serving, tls } from './pki.js';
import { LOCAL_API_PORT, P, SUPERVISOR_PORT } from './product.js';
import { flags } from './settings.js';
import { handleSnapshotRequest } from './snapshots.js';
import { ensurePasswords, randomPassword, readPasswords, writeTokenFiles } from './token.js';

const refusal = (status, message) => Object.assign(new Error(message), { status });

function reply(response, status, value) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

const refuse = (response, { status = 500, message }) =>
  reply(response, status, { kind: 'Status', apiVersion: 'v1', status: 'Failure', message, code: status });

/** Passes a request to the API server, vouching for the client certificate that it came with. */
function apiProxy() {
  const agent = new Agent({ keepAlive: true, ca: keyPair('server-ca').cert, ...keyPair('client-auth-proxy') });
  return (incoming, response) => {
    const headers = Object.fromEntries(
      Object.entries(incoming.headers).filter(([name]) => !name.startsWith('x-remote-')),
    );
    if (incoming.socket.authorized) {
      const { CN, O = [] } = incoming.socket.getPeerCertificate().subject;
      Object.assign(headers, { 'x-remote-user': CN, 'x-remote-group': O });
    }
    const target = { agent, host: '127.0.0.1', port: LOCAL_API_PORT, servername: 'localhost', path: incoming.url };
    const outgoing = request({ ...target, method: incoming.method, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, response, () => {});
    });
    outgoing.on('error', () => response.headersSent || refuse(response, refusal(503, 'apiserver not ready')));
    incoming.pipe(outgoing);
  };
}

function routes({ datastore, api, apiAddresses, agentToken }) {
  const forNodes = {
    [`/v1-${P}/config`]: () => criticalSettings,
    [`/v1-${P}/apiservers`]: apiAddresses,
    async [`/v1-${P}/agent-files`](node) {
      const isKnown = await isKnownPassword(api, node).catch(() =>
        Promise.reject(refusal(503, 'runtime core not ready')),
      );
      if (!isKnown)
        throw refusal(
          403,
          `Node password rejected, duplicate hostname or contents of '/etc/rancher/node/password' may not match server node-passwd entry`,
        );
      return issueAgentFiles(node);
    },
  };
  const forServers = {
    async [`/v1-${P}/server-bootstrap`]() {
      if (datastore.isSqlite) throw refusal(400, 'etcd disabled');
      const stored = datastore.get(PREFIX).then((keys) => unseal(readPasswords().server, keys));
      return (await stored.catch(() => undefined)) ?? fromDisk();
    },
    '/db/info': async () => ({ members: await listMembers() }),
    '/db/snapshot'(body) {
      if (!datastore.isMember) throw refusal(400, 'etcd datastore disabled');
      return handleSnapshotRequest(api, body);
    },
    async [`/v1-${P}/token`]({ newToken }) {
      const old = readPasswords().server;
      ensurePasswords({ token: newToken || randomPassword(), agentToken });
      writeTokenFiles();
      const { server } = readPasswords();
      await datastore.saveBootstrapData(server);
      if (server !== old) await datastore.delete(storageKey(old));
      return {};
    },
  };
  return { forNodes, forServers };
}

/** Gives the Secret of its certificate. Passwords are read once, so a rotated token counts from the next start. */
export async function startSupervisor(context) {
  const { forNodes, forServers } = routes(context);
  const passwords = readPasswords();
  const ca = keyPair('server-ca').cert;
  const proxy = P === 'k3s' && !flags['disable-apiserver'] && apiProxy();

  async function answer(incoming, route) {
    const credentials = Buffer.from(incoming.headers.authorization?.replace(/^Basic /, '') ?? '', 'base64').toString();
    const users = incoming.url in forNodes ? ['server', 'node'] : ['server'];
    if (!users.some((user) => credentials === `${user}:${passwords[user]}`)) throw refusal(401, 'not authorized');
    return route(incoming.method === 'POST' ? await json(incoming) : undefined);
  }

  const pair = issue(serving(P));
  const trust = { ca: keyPair('client-ca').cert, requestCert: true, rejectUnauthorized: false };
  const server = createServer({ ...pair, ...trust }, (incoming, response) => {
    const route = forNodes[incoming.url] ?? forServers[incoming.url];
    if (incoming.url === '/cacerts') response.end(ca);
    else if (incoming.url === '/ping') response.end('pong');
    else if (route) {
      answer(incoming, route).then(
        (value) => reply(response, 200, value),
        (error) => refuse(response, error),
      );
    } else if (proxy) proxy(incoming, response);
    else refuse(response, P === 'k3s' ? refusal(503, 'apiserver disabled') : refusal(404, 'not found'));
  });
  await once(server.listen(SUPERVISOR_PORT, '0.0.0.0'), 'listening');

  const secret = { metadata: { name: `${P}-serving` }, type: 'kubernetes.io/tls' };
  secret.data = { 'tls.crt': btoa(pair.cert), 'tls.key': btoa(pair.key) };
  write(tls('dynamic-cert.json'), JSON.stringify(secret));
  remove(tls('dynamic-cert-regenerate'));
  return secret;
}
