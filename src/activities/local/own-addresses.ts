import { lookup } from 'node:dns/promises';
import { BlockList } from 'node:net';

/** Loopback, where the embedded Temporal server has no login, and the ranges in which clouds hand out credentials. */
const OWN = new BlockList();
for (const range of ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '::/127', 'fe80::/10', 'fd00:ec2::/32']) {
  const [address = '', bits] = range.split('/');
  OWN.addSubnet(address, Number(bits), address.includes(':') ? 'ipv6' : 'ipv4');
}

/** A name that does not resolve is left for the request to fail on. */
export async function isWorkersOwn({ hostname }: URL): Promise<boolean> {
  const found = await lookup(hostname.replace(/^\[|\]$/g, ''), { all: true }).catch(() => []);
  return found.some(({ address, family }) => OWN.check(address, family === 6 ? 'ipv6' : 'ipv4'));
}
