import { z } from 'zod';
import type { Leads, Role } from '../distribution.js';
import { readFiles, type HostFile, type Probe } from '../host/probe.js';
import { placeOf } from '../host/urls.js';
import { lastOf, requireInstall, type Options, type Product } from './install.js';

const balancerSchema = z.object({ ServerAddresses: z.array(z.string()) });

const valuesOf = (options: Options, flag: string): string[] =>
  (options.get(flag) ?? []).flatMap((list) => list.match(/[^,\s]+/g) ?? []);

/** Each node balances between the servers by itself, and notes down those that it last knew. */
function balancedIn({ text = '' }: HostFile): string[] {
  try {
    const { ServerAddresses } = balancerSchema.parse(JSON.parse(text));
    return ServerAddresses.flatMap((address) => placeOf(`https://${address}`)?.host ?? []);
  } catch {
    return [];
  }
}

export async function leads(product: Product, probe: Probe, role: Role): Promise<Leads> {
  const { nodeName, options, dataDir } = await requireInstall(product, probe, role);
  const [[authority] = [], balancers = []] = await readFiles(probe, [
    `${dataDir}/${role === 'server' ? 'server/tls' : 'agent'}/server-ca.crt`,
    `${dataDir}/agent/etc/*-load-balancer.json`,
  ]);
  const joined = placeOf(lastOf(options, 'server') ?? '');
  // A shared address has to be in the servers' certificates. Where the supervisor has its own port, the API's differs.
  const endpoint = joined &&
    valuesOf(options, 'tls-san').includes(joined.host) && {
      host: joined.host,
      port: product.supervisorPort ? '6443' : joined.port,
    };
  return {
    nodeName,
    authority: authority?.text,
    addresses: ['node-ip', 'node-external-ip'].flatMap((flag) => valuesOf(options, flag)),
    servers: [...balancers.flatMap(balancedIn), ...(joined ? [joined.host] : [])],
    endpoint: endpoint || undefined,
  };
}
