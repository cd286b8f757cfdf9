import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { Writable } from 'node:stream';
import { SshPool } from '../../src/activities/ssh/pool.js';
import { run, scratchDir, startSshd, until } from '../lab/index.js';

/** Gives each test of the calling suite an empty home and no agent, and afterwards ends all that the test started. */
export function useSshFixture(transport) {
  let cleanups, environment;
  beforeEach(() => {
    cleanups = [];
    environment = { ...process.env };
    process.env.HOME = scratchDir();
    delete process.env.SSH_AUTH_SOCK;
  });
  afterEach(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
    for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
    Object.assign(process.env, environment);
  });

  const fixture = {
    /** Writes a file under the test's home, and gives its path. */
    write(name, text) {
      const path = join(process.env.HOME, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { mode: 0o600 });
      return path;
    },
    async sshd(options) {
      const server = await startSshd(options);
      cleanups.push(server.down);
      return server;
    },
    pool(options) {
      const pool = new SshPool(options);
      cleanups.push(() => pool.close());
      return pool;
    },
    hostAt: (address, ssh, name = 'etcd-1') => ({
      metadata: { name },
      spec: { address, ssh: { transport, become: 'none', ...ssh } },
    }),
    host(server, ssh, name) {
      const { address, ...login } = loginTo(server);
      return fixture.hostAt(address, { ...login, ...ssh }, name);
    },
    shell: (server, ssh) => fixture.pool().shell(fixture.host(server, ssh)),
    async agent(keys) {
      const socket = join(scratchDir(), 'agent');
      const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: 'ignore' });
      cleanups.push(() => agent.kill());
      await until(() => existsSync(socket));
      const files = keys.map(({ privateKey }) => privateKey);
      await run('ssh-add', files, { env: { ...process.env, SSH_AUTH_SOCK: socket } });
      return socket;
    },
    /** A TCP server on loopback. Gives its port. */
    async listen(serve) {
      const server = createServer({ allowHalfOpen: true }, (socket) => {
        cleanups.push(() => socket.destroy());
        serve(socket.on('error', () => {}));
      });
      cleanups.push(() => void server.close());
      await once(server.listen(0, '127.0.0.1'), 'listening');
      return server.address().port;
    },
  };
  return fixture;
}

/** `make test` leaves the system transport to `make e2e`, unless it is `always` wanted. */
export function forEachTransport(title, define, { always = false } = {}) {
  for (const transport of ['builtin', 'system']) {
    const tag = transport === 'system' && !always ? ' @e2e' : '';
    describe(`${title} (${transport} transport)${tag}`, () => define(useSshFixture(transport), transport));
  }
}

export const loginTo = ({ address, port, user, privateKey, knownHosts }) => ({
  address,
  port,
  user,
  privateKey: { file: privateKey },
  knownHosts: { file: knownHosts },
});

export const loginsAt = (server) => server.log().match(/^Accepted /gm)?.length ?? 0;

export async function assertWorks(shell) {
  assert.deepEqual(await shell.run('echo ok'), { code: 0, stdout: 'ok\n', stderr: '' });
}

/** Expects a failure with this code, and gives the error. */
export async function assertFails(promise, code, { transient = false } = {}) {
  const error = await promise.then(
    () => assert.fail(`Expected ${code}`),
    (thrown) => thrown,
  );
  assert.equal(error.findings?.[0].code, code, error.message);
  assert.equal(error.transient, transient);
  return error;
}

export function assertMentions({ message }, ...parts) {
  for (const part of parts) assert.ok(message.includes(part), `"${part}" is missing from: ${message}`);
}

export function collector() {
  const chunks = [];
  const stream = new Writable({ write: (chunk, _encoding, done) => void setImmediate(done, null, chunks.push(chunk)) });
  return Object.assign(stream, { bytes: () => once(stream.end(), 'finish').then(() => Buffer.concat(chunks)) });
}
