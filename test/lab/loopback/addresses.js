import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Not the usual ports, on which this machine's own sshd or etcd may listen at every address.
export const PORTS = { ssh: 22022, client: 23790, peer: 23800 };

/**
 * Takes a random 127.x.y.0/24 by listening on its last address. That keeps other labs out, and proves that nothing
 * else would answer in a lab host's place.
 */
export async function claimSubnet(attempts = 20) {
  const prefix = `127.${randomInt(1, 255)}.${randomInt(256)}`;
  const servers = Object.values(PORTS).map((port) => createServer().listen(port, `${prefix}.254`).unref());
  const release = () => servers.forEach((server) => server.close());
  const outcomes = await Promise.allSettled(servers.map((server) => once(server, 'listening')));
  const failure = outcomes.find(({ status }) => status === 'rejected');
  if (!failure) return { address: (index) => `${prefix}.${11 + index}`, release };
  release();
  if (attempts > 1) return claimSubnet(attempts - 1);
  throw failure.reason;
}
