import { RefloatError } from '../errors.js';
import type { Host } from '../resources.js';
import type { Setup } from './setup.js';

export type Addressing = Pick<Setup, 'host' | 'addresses' | 'resolved' | 'hasDefaultRoute'>;

/** A Host's address may be an alias in the SSH configuration, or a NAT's. Hosts call each other by their own. */
export function ownAddress({ spec }: Host, found: Addressing, remedy: string): string {
  const { host, addresses, resolved, hasDefaultRoute } = found;
  const named = [spec.address, ...resolved].find((address) => addresses.includes(address));
  const address = named ?? (hasDefaultRoute || addresses.length === 1 ? addresses[0] : undefined);
  if (address !== undefined) return address;
  const message = `${spec.address} is not an address of its own, and it has ${addresses.join(', ') || 'none'}.`;
  throw new RefloatError({ code: 'ADDRESS_UNKNOWN', host, message, remedy });
}
