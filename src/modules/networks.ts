import { Address4, Address6 } from 'ip-address';
import type { Problem } from '../model/documents/problem.js';
import { overlap } from '../model/hardware/networks.js';
import type { Spec } from './module.js';
import { problem } from './objects.js';

const familyOf = (range: string): typeof Address4 | typeof Address6 => (range.includes(':') ? Address6 : Address4);

function serviceAddress({ network }: Spec, offset: bigint): string {
  const range = network!.services!.split(',')[0]!;
  const Address = familyOf(range);
  return Address.fromBigInt(new Address(range).startAddress().bigInt() + offset).correctForm();
}

/** Where kubeadm has them. */
export const apiServiceIpOf = (spec: Spec): string => serviceAddress(spec, 1n);
export const dnsServiceIpOf = (spec: Spec): string => serviceAddress(spec, 10n);

/** By how many bits a range may vary, for each family: room for DNS, and for one Node's pods. */
const HOST_BITS = {
  services: { 32: [4, 20], 128: [4, 20] },
  pods: { 32: [8, 24], 128: [64, 80] },
};

function faultOf(use: 'pods' | 'services', range: string): string | undefined {
  if (!familyOf(range).isValid(range)) return `has ${range}, which is no range of addresses`;
  const width = range.includes(':') ? 128 : 32;
  const [least, most] = HOST_BITS[use][width].map((bits) => width - bits) as [number, number];
  const length = Number(range.split('/')[1]);
  return length > least || length < most ? `must be between a /${most} and a /${least}` : undefined;
}

export function checkNetworks({ network, apiServer }: Spec): Problem[] {
  const ranges = (['pods', 'services'] as const).flatMap((use) =>
    network![use]!.split(',').map((range) => ({ use, range })),
  );
  const address = { use: 'spec.apiServer.address', range: apiServer?.address ?? '' };
  return ranges.flatMap(({ use, range }, index) => {
    const field = `spec.network.${use}`;
    const fault = faultOf(use, range);
    if (fault) return problem('FIELD_INVALID', field, fault, 'Correct it.');
    return [...ranges.slice(index + 1), address]
      .filter((other) => overlap(range, other.range))
      .map((other) =>
        problem(
          'NETWORKS_OVERLAP',
          field,
          `is ${range}, which overlaps ${other.range} (${other.use})`,
          'Choose ranges that nothing else uses.',
        ),
      );
  });
}
