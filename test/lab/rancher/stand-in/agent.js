import { supervisorClient } from './clients.js';
import { readIfPresent, write } from './files.js';
import { forward } from './forward.js';
import { log, persist } from './log.js';
import { identity, installAgentFiles, registerNode } from './node.js';
import { notifyReady, onSignal, unpackPrograms } from './processes.js';
import { LOCAL_API_PORT, P, SUPERVISOR_PORT, VERSION } from './product.js';
import { flags, inAgent, secretFlag } from './settings.js';

const KNOWN_SERVERS = inAgent(`etc/${P}-agent-load-balancer.json`);

export async function runAgent() {
  const token = await secretFlag('token');
  if (process.getuid() !== 0) throw new Error('agent must be run as root');
  if (!token) throw new Error('--token is required');
  if (!flags.server) throw new Error('--server is required');
  log.info(`Starting ${P} agent ${VERSION}`);
  onSignal();
  unpackPrograms();

  // The servers of an earlier run serve as well as the configured one, unless that has changed.
  const saved = JSON.parse(readIfPresent(KNOWN_SERVERS) ?? '{}');
  let servers = saved.ServerURL === flags.server ? saved.ServerAddresses : [];
  async function askAnyServer(path, body) {
    let firstError;
    for (const url of [flags.server, ...servers.map((server) => `https://${server}`)]) {
      try {
        return await (
          await supervisorClient(url, token)
        )(path, body);
      } catch (error) {
        firstError ??= error;
      }
    }
    throw firstError;
  }
  async function findServers() {
    const addresses = await askAnyServer(`/v1-${P}/apiservers`);
    if (addresses.length === 0) throw new Error('no API server is known');
    servers = addresses.map((address) => address.replace(/\d+$/, SUPERVISOR_PORT));
    write(KNOWN_SERVERS, JSON.stringify({ ServerURL: flags.server, ServerAddresses: servers }));
  }

  // A wrong token or node password does not end the agent. It never becomes ready.
  const waiting = 'Waiting to retrieve agent configuration; server is not ready';
  const files = await persist(waiting, () => askAnyServer(`/v1-${P}/agent-files`, identity()), { interval: 1000 });
  await persist(waiting, findServers);
  setInterval(() => findServers().catch(() => {}), 15_000);
  forward('127.0.0.1', LOCAL_API_PORT, () => servers.map((server) => server.replace(/\d+$/, 6443)));
  await registerNode(installAgentFiles(files));
  log.info(`${P} agent is up and running`);
  notifyReady();
}
