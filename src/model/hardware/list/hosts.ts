import { API_VERSION, type Host } from '../../resources.js';
import type { BmcSpec } from '../../spec/machine.js';
import type { Machine } from './machines.js';

/** What a list does not say, and all its machines share. */
export interface ImportSettings {
  /** For a BMC that is given by its address alone. */
  protocol: 'ipmi' | 'redfish';
  trust: Pick<BmcSpec, 'ca' | 'insecure'>;
  ssh: NonNullable<Host['spec']['ssh']>;
  passwordFileOf: (hostname: string) => string;
}

/** Without the fields that are not set, and nothing if none is. */
function given<Fields extends object>(fields: Fields): Fields | undefined {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as Fields) : undefined;
}

function bmcOf(machine: Machine, { protocol, trust, passwordFileOf }: ImportSettings): BmcSpec | undefined {
  const { hostname, bmc_ip: address, bmc_username: username, bmc_password: password } = machine;
  if (address === undefined) return undefined;
  const url = address.includes('://') ? address : `${protocol === 'ipmi' ? 'ipmi' : 'https'}://${address}`;
  const reference = password === undefined ? undefined : { file: passwordFileOf(hostname) };
  return given({ url, username, password: reference, ...(url.startsWith('https:') && trust) });
}

export function hostOf(machine: Machine, settings: ImportSettings): Host {
  const { hostname: name, ip_address: address, labels = [], mac, disk, netmask, gateway, nameservers } = machine;
  const optional = given({
    mac,
    disk,
    failureDomain: machine.failure_domain,
    network: given({ netmask, gateway, nameservers, vlan: machine.vlan_id }),
    ssh: given(settings.ssh),
    bmc: bmcOf(machine, settings),
  });
  return {
    apiVersion: API_VERSION,
    kind: 'Host',
    metadata: { name, ...(labels.length > 0 && { labels: Object.fromEntries(labels) }) },
    spec: { address, ...optional },
  };
}
