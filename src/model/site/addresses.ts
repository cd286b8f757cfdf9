import { hostnameOf } from '../checks/membership.js';
import type { Finding } from '../errors.js';
import { mapProblem } from './pairing.js';
import { isAddress, isIpv6, renamed } from './renames.js';
import type { Newcomer, Renames, SavedServer } from './site.js';

const EVERY_HOSTS = ['', '0.0.0.0', '::', '127.0.0.1', '::1', 'localhost'];
const OWN_ADDRESS_SETTING = /^[^#\n]*?\b(?:advertise-address|bind-address|node-ip)["']?[=: ] *["']?([0-9a-f.:,]+)/gim;

/** The addresses and names at which a saved server listened, or told others to find it. `texts` are its files. */
export function placesOf({ etcd }: SavedServer, texts: string[]): string[] {
  const listeners = ['listen-peer-urls', 'listen-client-urls'].flatMap((flag) => etcd?.flags[flag]?.split(',') ?? []);
  const urls = [...(etcd?.peerUrls ?? []), ...(etcd?.clientUrls ?? []), ...listeners].filter((url) =>
    /^http/.test(url),
  );
  const flags = texts.flatMap((text) =>
    [...text.matchAll(OWN_ADDRESS_SETTING)].flatMap(([, list]) => list!.split(',')),
  );
  const places = [...urls.map(hostnameOf), ...flags.filter((one) => isAddress(one) && !/\..*:/.test(one))];
  return [...new Set(places)].filter((place) => !EVERY_HOSTS.includes(place));
}

export interface Whereabouts extends Pick<Newcomer, 'host' | 'address' | 'addresses'> {
  oldAddress: string;
  /** Those of the server that it replaces. */
  places: string[];
  /** What names resolve to on it. */
  resolved: Record<string, string[]>;
}

/** All of 127.0.0.0/8 is a host's own, and is on no list. */
const hasAddress = ({ addresses }: Whereabouts, address: string): boolean =>
  addresses.includes(address.toLowerCase()) || /^127\./.test(address);

function answersTo(host: Whereabouts, place: string): boolean {
  if (isAddress(place)) return hasAddress(host, place);
  return host.resolved[place]?.some((address) => host.addresses.includes(address)) ?? false;
}

/** The address that SSH reaches it at, unless that is a translated one. Then its only one. */
function mainAddressOf(host: Whereabouts): string | undefined {
  const reached = isAddress(host.address) ? [host.address] : (host.resolved[host.address] ?? []);
  const own = reached.find((address) => !EVERY_HOSTS.includes(address) && hasAddress(host, address));
  const candidates = host.addresses.filter((address) => !isIpv6(address));
  return own ?? (candidates.length === 1 ? candidates[0] : undefined);
}

/** Nothing where it would be a guess. */
function infer(host: Whereabouts, place: string): string | undefined {
  if (!isAddress(place)) return answersTo(host, place) ? place : mainAddressOf(host);
  if (host.addresses.includes(place)) return place;
  const isMain = place === host.oldAddress || host.places.filter(isAddress).length === 1;
  return isMain ? mainAddressOf(host) : undefined;
}

/** Gives every place of the saved servers one on the host that replaces it. `given` outranks what could be inferred. */
export function chooseRenames(hosts: Whereabouts[], given: Renames): { renames: Renames; problems: Finding[] } {
  const problems: Finding[] = [];
  const chosen = hosts.flatMap((host) => {
    const own = host.places.flatMap((place): [string, string][] => {
      const now = Object.hasOwn(given, place) ? renamed(given, place) : infer(host, place);
      if (now !== undefined && answersTo(host, now)) return [[place, now]];
      const found = now === undefined ? 'nothing says what takes its place' : `${now} is not an address of this host`;
      const remedy = `Pass --map ${place}=ADDRESS, with one of ${host.addresses.join(', ')}.`;
      problems.push(mapProblem(`The server that it replaces served at ${place}, and ${found}.`, remedy, host.host));
      return [];
    });
    // Others may have dialled it where SSH did, as through a translated address.
    const isKept = host.places.includes(host.oldAddress) || (isAddress(host.oldAddress) && !isAddress(host.address));
    return isKept || EVERY_HOSTS.includes(host.oldAddress) ? own : [[host.oldAddress, host.address] as const, ...own];
  });
  const all = Object.entries({ ...Object.fromEntries(chosen), ...given });
  return { renames: Object.fromEntries(all.filter(([old, now]) => old !== now)), problems };
}
