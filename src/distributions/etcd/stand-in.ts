import type { FolderSource } from '../../model/source.js';
import { peerOf, type Member, type Peer } from '../../model/survey.js';
import type { StandIn } from '../distribution.js';
import { memberEnv, etcdStep, workFolder } from './member-env.js';

export function initialClusterFlag(peers: Peer[]): string {
  const pairs = peers.flatMap(({ name, peerUrls }) => peerUrls.map((url) => `${name}=${url}`));
  return `--initial-cluster=${pairs.join(',')}`;
}

/** Two free ports below the ephemeral range. They differ by member, since hosts may share a network stack. */
function privatePorts({ settings, facts }: Member, operation: string): [number, number] {
  const hash = [...(operation + settings.name)].reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) % 4999, 0);
  let port = 20_000 + 2 * hash;
  while (facts.busyPorts.includes(port) || facts.busyPorts.includes(port + 1)) port += 2;
  return [port, port + 1];
}

const onLoopback = (url: string, port: number): string =>
  `${url.startsWith('https:') ? 'https' : 'http'}://127.0.0.1:${port}`;

function standIn(name: string, verb: string[], member: Member, operation: string, more: string[]): StandIn {
  const { host, settings } = member;
  const url = onLoopback(settings.client.url, privatePorts(member, operation)[0]);
  const flags = {
    ...settings.flags,
    name: settings.name,
    'listen-client-urls': url,
    'advertise-client-urls': settings.clientUrls.join(','),
    'initial-advertise-peer-urls': peerOf(member).peerUrls.join(','),
  };
  // Of two flags with one name, etcd takes the later.
  const args = [
    ...verb,
    settings.binary,
    ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    ...more,
  ];
  const instruction = { ...etcdStep(name, 'stand-in', args, memberEnv(member, operation)), background: true };
  return { host, instruction, endpoint: { ...settings.client, url } };
}

/** Copies that run together commit every write that was acknowledged. One alone has to be forced into a cluster. */
export function recover(member: Member, operation: string, { setAsideBy, alone }: FolderSource): StandIn {
  const { dataDir, wal } = member.facts;
  const folders = setAsideBy
    ? [
        `${workFolder(member, setAsideBy.operation)}/old/member`,
        wal ? `${wal.work}/${setAsideBy.operation}/old/wal` : '',
      ]
    : [`${dataDir}/member`, wal?.dir ?? ''];
  const privatePeer = onLoopback(peerOf(member).peerUrls[0] ?? '', privatePorts(member, operation)[1]);
  const more = alone ? ['--force-new-cluster', `--listen-peer-urls=${privatePeer}`] : [];
  return standIn('run etcd privately on a copy of the data', ['on_copy', ...folders], member, operation, more);
}

export function join(member: Member, operation: string, peers: Peer[]): StandIn {
  const more = [initialClusterFlag(peers), '--initial-cluster-state=existing'];
  return standIn("fetch the cluster's data as a learner", ['join'], member, operation, more);
}
