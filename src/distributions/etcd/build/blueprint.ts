import { ownAddress } from '../../../model/build/address.js';
import type { Blueprint, Setup } from '../../../model/build/setup.js';
import type { MemberSettings } from '../../../model/member.js';
import type { Host } from '../../../model/resources.js';
import { formatUrl, isLoopback, parseUrl, type UrlParts } from '../../host/urls.js';

const USUAL_UNIT = 'etcd.service';
const SET_PEER_URLS = "Say where other members reach it, in this Host's etcd.peerUrls.";
const PEER = { scheme: 'https', port: '2380' } as const;
const CLIENT = { scheme: 'https', port: '2379' } as const;

type Paths = Pick<Blueprint, 'unit' | 'user' | 'binary' | 'folder' | 'dataDir' | 'walDir'>;

/** A unit of another name gets folders and programs of its own, so that two clusters can share a host. */
export function pathsOf({ spec: { etcd = {} } }: Host, idleUnit = USUAL_UNIT): Paths {
  const unit = (etcd.unit ?? idleUnit).replace(/(\.service)?$/, '.service');
  const stem = unit.replace(/\.service$/, '').replace(/[^\w.-]/g, '-');
  return {
    unit,
    user: etcd.user ?? 'etcd',
    binary: etcd.binary ?? (unit === USUAL_UNIT ? '/usr/local/bin/etcd' : `/opt/${stem}/etcd`),
    folder: `/etc/${stem}`,
    dataDir: etcd.dataDir ?? `/var/lib/${stem}`,
    walDir: etcd.walDir,
  };
}

/** `like` is a member of the cluster that it joins, whose schemes and ports it takes. */
export function blueprintOf(host: Host, setup: Setup, like?: MemberSettings, idleUnit?: string): Blueprint {
  const { etcd = {}, address } = host.spec;
  const given = etcd.peerUrls?.flatMap((url) => parseUrl(url) ?? []);
  const peers = given ?? [
    { ...(parseUrl(like?.peerUrls[0] ?? '') ?? PEER), host: ownAddress(host, setup, SET_PEER_URLS) },
  ];
  const dialled = parseUrl(etcd.clientUrl ?? '');
  const client = { ...(dialled ?? parseUrl(like?.client.url ?? '') ?? CLIENT), host: peers[0]!.host };
  const clients = [
    client,
    { ...client, host: '127.0.0.1' },
    ...(dialled && !isLoopback(dialled.host) ? [dialled] : []),
  ];

  const listeners = (urls: UrlParts[]): string[] => {
    const isBindable = urls.every((url) => url.host === '127.0.0.1' || setup.addresses.includes(url.host));
    return [...new Set(urls.map((url) => formatUrl(isBindable ? url : { ...url, host: '0.0.0.0' })))];
  };
  // A peer checks the address that a call comes from, which may be any of the host's.
  const names = [...[...peers, ...clients].map((url) => url.host), ...setup.addresses, address, 'localhost'];
  return {
    ...pathsOf(host, idleUnit),
    name: etcd.name ?? host.metadata.name,
    peerUrls: peers.map(formatUrl),
    clientUrl: formatUrl(client),
    listenPeerUrls: listeners(peers),
    listenClientUrls: listeners(clients),
    ports: [...new Set([...peers, client].map(({ port }) => Number(port)))],
    names: [...new Set(names.filter((name) => /^[A-Za-z0-9.:-]+$/.test(name)))],
  };
}
