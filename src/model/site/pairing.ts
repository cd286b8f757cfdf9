import { hostsBesides } from '../documents/selection.js';
import { quoted, suggestOneOf } from '../documents/suggest.js';
import type { Finding } from '../errors.js';
import type { Host, Target } from '../resources.js';
import { unknownHost } from '../situation.js';
import { samePeer, type Peer } from '../survey.js';
import { isCalled } from './moves.js';
import { mentions } from './renames.js';
import type { Renames, SavedServer, Site } from './site.js';

interface Former {
  host: string;
  address: string;
}

export interface Pairing {
  servers: { host: Host; saved: SavedServer }[];
  workers: { host: Host; former: Former }[];
  /** The entries of the map that are about no host, such as a load balancer's. */
  others: Renames;
  problems: Finding[];
}

export interface PairingRequest {
  target: Target;
  map: Renames;
  without: string[];
  /** It lists every member, and the site only those whose hosts answered. */
  manifest?: { members: Peer[] };
}

export function mapProblem(message: string, remedy: string, host?: string): Finding {
  return { code: 'MAP_INVALID', host, message, remedy };
}

function formerHosts({ documents }: Site): Former[] {
  return (documents as Partial<Host>[]).flatMap(({ kind, metadata, spec }) =>
    kind === 'Host' && metadata && spec ? { host: metadata.name, address: spec.address } : [],
  );
}

/** The members whose settings were not saved, each by its Host's name, or else its own. */
function unsavedMembers(site: Site, members: Peer[]): string[] {
  const isSaved = (member: Peer): boolean =>
    site.servers.some(({ etcd }) => etcd && (etcd.name === member.name || samePeer(etcd, member)));
  const formers = formerHosts(site);
  const hostOf = ({ name, peerUrls }: Peer): Former | undefined =>
    formers.find(({ address }) => peerUrls.some((url) => mentions(url, address))) ??
    formers.find(({ host }) => host === name);
  return members.filter((one) => one.name !== '' && !isSaved(one)).map((one) => hostOf(one)?.host ?? one.name);
}

/** Says which host of the backup each Host of the documents replaces: the one that the map says, or else its namesake. */
export function pairHosts(site: Site, { target, map, without, manifest }: PairingRequest): Pairing {
  const formers = formerHosts(site);
  const entries = Object.entries(map);
  const formerCalled = (word: string): Former | undefined =>
    formers.find(({ host }) => host === word) ?? formers.find(({ address }) => address === word);
  const formerOf = (host: Host): Former | undefined =>
    entries.flatMap(([old, now]) => (isCalled(host, now) && formerCalled(old)) || []).at(0) ??
    formers.find((former) => former.host === host.metadata.name);

  const problems: Finding[] = [];
  const hasSpares = 'replicas' in target.cluster.spec;
  const servers = hostsBesides(target.hosts, without).flatMap((host) => {
    const { name } = host.metadata;
    const saved = site.servers.find((server) => server.host === formerOf(host)?.host);
    if (saved) return { host, saved };
    const remedy = `Say with --map OLD=${name} which server it replaces. Or pass --without ${name}, and add it afterwards with \`refloat member replace\`.`;
    if (!hasSpares) problems.push(mapProblem('The backup holds no settings for it.', remedy, name));
    return [];
  });
  for (const saved of site.servers) {
    const takers = servers.filter((pair) => pair.saved === saved).map(({ host }) => host.metadata.name);
    if (takers.length > 1) {
      problems.push(mapProblem(`${takers.join(' and ')} would both replace ${saved.host}.`, 'Map it to one host.'));
    } else if (takers.length === 0 && !without.includes(saved.host)) {
      const remedy = `Pass --map ${saved.host}=NEW with a Host of the cluster as NEW, or --without ${saved.host}.`;
      problems.push(mapProblem(`No Host of the cluster replaces ${saved.host}.`, remedy));
    }
  }

  // Among spares, a member that was down looks like one more.
  const unsaved = hasSpares ? unsavedMembers(site, manifest?.members ?? []) : [];
  const leftOut = [
    ...without,
    ...target.hosts.flatMap((host) => (without.includes(host.metadata.name) && formerOf(host)?.host) || []),
  ];
  for (const name of unsaved.filter((one) => !leftOut.includes(one))) {
    const remedy = `Choose another snapshot. Or pass --without ${name}, and run \`refloat apply\` afterwards to fill its seat.`;
    problems.push(mapProblem('It was a member, and the backup holds no settings for it.', remedy, name));
  }

  const all = [...target.hosts, ...target.workers];
  const names = [
    ...new Set([...all.map(({ metadata }) => metadata.name), ...formers.map(({ host }) => host), ...unsaved]),
  ];
  problems.push(
    ...without.filter((name) => !names.includes(name)).flatMap((name) => unknownHost(name, names).findings),
  );
  return {
    servers,
    workers: hostsBesides(target.workers, without).map((host) => ({
      host,
      former: formerOf(host) ?? { host: host.metadata.name, address: host.spec.address },
    })),
    others: Object.fromEntries(entries.filter(([old]) => !formerCalled(old) && !names.includes(old))),
    problems,
  };
}

export function unknownPlace(word: string, site: Site): Finding {
  const message = `--map names ${quoted(word)}, which is no host of the backup, and is in none of its settings.`;
  return mapProblem(
    message,
    suggestOneOf(
      word,
      formerHosts(site).map(({ host }) => host),
    ),
  );
}
