import { quote } from 'shlex';
import type { Finding } from '../../model/errors.js';
import type { Host } from '../../model/resources.js';
import { listOf } from '../../model/units.js';
import { readOptions } from '../ssh/config-file.js';
import { HostKeys } from '../ssh/host-keys.js';
import { resolveRoute, type Hop } from '../ssh/route.js';

async function untrustedHop({ spec }: Host): Promise<Hop | undefined> {
  const { hop } = await resolveRoute(spec, readOptions);
  return hop.acceptNewKey || (await HostKeys.load(hop)).types.length > 0 ? undefined : hop;
}

/** Which workers have no host key on file. None is contacted, so one whose SSH settings cannot be read is passed over. */
export async function checkWorkerKeys(workers: Host[]): Promise<Finding[]> {
  const untrusted: { name: string; hop: Hop }[] = [];
  for (const host of workers) {
    const hop = await untrustedHop(host).catch(() => undefined);
    if (hop) untrusted.push({ name: host.metadata.name, hop });
  }
  if (untrusted[0] === undefined) return [];
  const { hostname, port, knownHosts } = untrusted[0].hop;
  const scan = `ssh-keyscan -p ${port} ${quote(hostname)}`;
  return [
    {
      code: 'INIT_WORKER_KEYS_UNKNOWN',
      message: `No host key is on file for ${listOf(untrusted.map(({ name }) => name))}. A restore restarts workers over SSH, and only reports those that it cannot reach.`,
      remedy: `A restore in a terminal asks about each key. To trust them now, compare what \`${scan}\` and so on print with each machine's own key, and add it to ${knownHosts[0]?.file ?? 'your known_hosts'}.`,
    },
  ];
}
