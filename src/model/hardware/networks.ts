import { Address4, Address6 } from 'ip-address';
import { hostnameOf } from '../checks/membership.js';
import { DEFAULT_NETWORK } from '../spec/kubeadm.js';
import type { Examined } from './facts.js';
import { errorIf, mismatch, type HardwareFinding } from './findings.js';
import { PORTS, type Rules } from './rules.js';

function rangeOf(cidr: string): { family: number; first: bigint; last: bigint } | undefined {
  const [family, Address] = cidr.includes(':') ? [6, Address6] : [4, Address4];
  if (!Address.isValid(cidr)) return undefined;
  const address = new Address(cidr);
  return { family, first: address.startAddress().bigInt(), last: address.endAddress().bigInt() };
}

/** Either may be one address. A name overlaps nothing. */
export function overlap(one: string, other: string): boolean {
  const [a, b] = [rangeOf(one), rangeOf(other)];
  return a !== undefined && a.family === b?.family && a.first <= b.last && b.first <= a.last;
}

const addressIn = (cidr: string): string => cidr.replace(/\/.*/, '');

export const hasAddress = ({ facts }: Examined, address: string): boolean =>
  facts.networks.some(({ cidr }) => overlap(addressIn(cidr), address));

/** Where its peers reach a host. The Host's own address may be an alias in the SSH configuration, or a NAT's. */
export function peerAddressOf(examined: Examined): string {
  const {
    host: { spec },
    facts,
  } = examined;
  if (spec.etcd?.peerUrls?.[0]) return hostnameOf(spec.etcd.peerUrls[0]);
  const named = [spec.address, ...facts.resolved].find((one) => hasAddress(examined, one));
  if (named !== undefined || overlap(spec.address, '127.0.0.0/8')) return named ?? spec.address;
  const usual = facts.networks.find(({ device }) => device === facts.routeDevice) ?? facts.networks[0];
  return usual ? addressIn(usual.cidr) : spec.address;
}

export function endpointOf({ kubernetes }: Rules): { address: string; port: number } | undefined {
  const [, address, port] = /^\[?(.+?)\]?(?::(\d+))?$/.exec(kubernetes?.controlPlane.endpoint ?? '') ?? [];
  return address === undefined ? undefined : { address, port: Number(port ?? PORTS.api) };
}

const OVERLAP = {
  code: 'NETWORKS_OVERLAP',
  check: 'networks',
  subject: 'Networks',
  remedy: 'Choose ranges in spec.network that nothing else uses.',
} as const;

export function checkNetworks(all: Examined[], rules: Rules): HardwareFinding[] {
  const { version, network } = rules.kubernetes ?? {};
  if (version === undefined) return [];
  const ranges = (['pods', 'services'] as const).flatMap((use) =>
    (network?.[use] ?? DEFAULT_NETWORK[use]).split(',').map((cidr) => ({ cidr, name: `${use} ${cidr}` })),
  );
  const endpoint = endpointOf(rules)?.address ?? '';
  const others = [...ranges, { cidr: endpoint, name: `the endpoint ${endpoint}` }];

  const ofSpec = ranges.flatMap(({ cidr, name }, index) => {
    if (!rangeOf(cidr))
      return mismatch({
        code: 'FIELD_INVALID',
        check: 'networks',
        severity: 'error',
        subject: 'spec.network',
        expected: 'a range such as 10.244.0.0/16',
        found: name,
        remedy: 'Correct it.',
      });
    return others
      .slice(index + 1)
      .filter((other) => overlap(cidr, other.cidr))
      .map((other) =>
        mismatch({ ...OVERLAP, severity: 'error', expected: `nothing else in ${name}`, found: other.name }),
      );
  });

  const ofHosts = all.flatMap((examined) => {
    const { facts } = examined;
    const own = peerAddressOf(examined);
    const isMain = (cidr: string): boolean => overlap(addressIn(cidr), own);
    // A node's other devices have addresses of pods and Services by right.
    return facts.networks
      .filter(({ cidr }) => isMain(cidr) || !(examined.stays || facts.node))
      .flatMap(({ cidr, device }) =>
        ranges
          .filter((range) => overlap(range.cidr, cidr))
          .map(({ name }) =>
            mismatch({
              ...OVERLAP,
              severity: errorIf(isMain(cidr)),
              host: facts.host,
              expected: `nothing else in ${name}`,
              found: `${cidr} on ${device}`,
            }),
          ),
      );
  });
  return [...ofSpec, ...ofHosts];
}
