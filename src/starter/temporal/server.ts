import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawnDetached } from '../processes/detached.js';
import { readState, writeState } from '../processes/folders.js';
import { identify, isAlive, type ProcessId } from '../processes/identity.js';
import { DEFAULT_NAMESPACE, embeddedPaths, LOOPBACK, settings } from './settings.js';

export interface Ports {
  grpc: number;
  http: number;
  ui: number;
}

export interface Server extends ProcessId {
  ports: Ports;
}

const START_LIMIT_MS = 60_000;

export function lastServer(): Server | undefined {
  return readState<Server>(embeddedPaths.server);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer().once('error', () => resolve(false));
    probe.listen(port, LOOPBACK, () => probe.close(() => resolve(true)));
  });
}

/** Keeps the last ports where it can. New ones lie below the range that outgoing connections draw from. */
export async function choosePorts(): Promise<Ports> {
  const chosen: number[] = [];
  const choose = async (port = 0): Promise<number> => {
    while (port === 0 || chosen.includes(port) || !(await isFree(port))) port = randomInt(10_000, 20_000);
    chosen.push(port);
    return port;
  };
  const last = lastServer()?.ports;
  return { grpc: await choose(last?.grpc), http: await choose(last?.http), ui: await choose(last?.ui) };
}

export async function startServer(ports: Ports): Promise<Server> {
  const each = (flag: string, values: object, format: (value: unknown) => string): string[] =>
    Object.entries(values).map(([name, value]) => `${flag}=${name}=${format(value)}`);
  const args = [
    ...['server', 'start-dev', '--disable-config-file', '--disable-config-env'],
    // Relative, because the name ends up in a URL, where some characters of a folder's name would be misread.
    ...['--db-filename', 'temporal.db'],
    ...['--ip', LOOPBACK, '--port', `${ports.grpc}`, '--http-port', `${ports.http}`, '--ui-port', `${ports.ui}`],
    ...each('--sqlite-pragma', settings.sqlitePragmas, String),
    ...each('--dynamic-config-value', settings.dynamicConfig, JSON.stringify),
  ];
  const child = spawnDetached(embeddedPaths.binary, args, { cwd: embeddedPaths.folder, log: embeddedPaths.log });
  await once(child, 'spawn');
  const server = { ...identify(child.pid), ports };
  writeState(embeddedPaths.server, server);
  return server;
}

/** Uses the HTTP API, since loading the gRPC client would take longer than the server takes to start. */
function setRetention({ http }: Ports): Promise<boolean> {
  const url = `http://${LOOPBACK}:${http}/api/v1/namespaces/${DEFAULT_NAMESPACE}/update`;
  const body = { config: { workflowExecutionRetentionTtl: `${settings.retentionDays * 86_400}s` } };
  return new Promise((resolve) => {
    request(url, { method: 'POST', agent: false, signal: AbortSignal.timeout(5000) })
      .once('response', (response) => resolve(response.resume().statusCode === 200))
      .on('error', () => resolve(false))
      .end(JSON.stringify(body));
  });
}

/** Returns once the server answers and keeps history for long enough. */
export async function prepareServer(server: Server): Promise<void> {
  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await setRetention(server.ports))) {
    if (!isAlive(server)) throw new Error('The server ended as it started.');
    if (Date.now() > deadline) throw new Error(`The server did not answer within ${START_LIMIT_MS / 1000} s.`);
    await sleep(25);
  }
}
