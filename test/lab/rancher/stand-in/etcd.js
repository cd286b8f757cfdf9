// The managed etcd member: its name, config file, start, join and health.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { readBucket } from './bolt.js';
import { read, remove, write } from './files.js';
import { log, persist } from './log.js';
import { tls } from './pki.js';
import { readManifest, runComponent, runTool } from './processes.js';
import { flags, inServer, nodeIp, nodeName, pairs } from './settings.js';

export const ETCD_DIR = inServer('db/etcd');
export const NAME_FILE = `${ETCD_DIR}/name`;
export const DATABASE = `${ETCD_DIR}/member/snap/db`;
export const PEER_URL = `https://${nodeIp}:2380`;
export const LOCAL_URL = 'https://127.0.0.1:2379';
const INITIAL = 'etcd.k3s.io/initial';
const NOSPACE = 1;

export const hasWal = () => existsSync(`${ETCD_DIR}/member/wal`);
const clientUrlOf = ({ peerURLs }) => peerURLs[0].replace(/2380$/, '2379');

export function memberName({ renew } = {}) {
  if (renew || !existsSync(NAME_FILE)) write(NAME_FILE, `${nodeName}-${randomBytes(4).toString('hex')}`);
  return read(NAME_FILE);
}

export function etcdctl(args, { urls = [LOCAL_URL], input, timeout = '3s' } = {}) {
  const files = { cacert: 'server-ca.crt', cert: 'client.crt', key: 'client.key' };
  const secure = Object.entries(files).map(([flag, file]) => `--${flag}=${tls(`etcd/${file}`)}`);
  const options = [
    `--endpoints=${urls}`,
    `--command-timeout=${timeout}`,
    ...(urls[0].startsWith('https') ? secure : []),
  ];
  return runTool('etcdctl', [...options, ...args], input);
}

/** Ids become hexadecimal text, since they do not fit a number. */
async function ask(args, options) {
  const json = await etcdctl([...args, '--write-out=json'], options);
  const asHex = (_, key, id) => `"${key}":"${BigInt(id).toString(16)}"`;
  return JSON.parse(json.replace(/"(ID|member_id|memberID)":(\d+)/g, asHex));
}

export const listMembers = async (options) => (await ask(['member', 'list'], options)).members;
export const localStatus = async () => (await ask(['endpoint', 'status']))[0].Status;

export async function getKeys(prefix, options) {
  const { kvs = [] } = await ask(['get', '--prefix', prefix], options);
  return new Map(kvs.map(({ key, value = '' }) => [atob(key), atob(value)]));
}

export const newCluster = (name) => ({
  'initial-advertise-peer-urls': PEER_URL,
  'initial-cluster': `${name}=${PEER_URL}`,
  'initial-cluster-state': 'new',
});

/** RKE2 remembers them in the pod's manifest; k3s forgets them. */
export const earlierInitialOptions = () => JSON.parse(readManifest('etcd')?.metadata.annotations[INITIAL] ?? '{}');

export async function startEtcd(initial, { reset = false } = {}) {
  const urls = (scheme, port, exposed = !reset) =>
    ['127.0.0.1', ...(exposed ? [nodeIp] : [])].map((host) => `${scheme}://${host}:${port}`).join(',');
  const trust = (pair, ca) => ({
    'cert-file': tls(`etcd/${pair}.crt`),
    'client-cert-auth': true,
    'key-file': tls(`etcd/${pair}.key`),
    'trusted-ca-file': tls(`etcd/${ca}.crt`),
  });
  const [clients, peers] = [trust('server-client', 'server-ca'), trust('peer-server-client', 'peer-ca')];
  const config = {
    ...initial,
    ...(reset && { 'force-new-cluster': true }),
    name: memberName(),
    'data-dir': ETCD_DIR,
    'advertise-client-urls': reset ? LOCAL_URL : `https://${nodeIp}:2379`,
    'listen-client-urls': urls('https', 2379),
    'listen-client-http-urls': urls('https', 2382, false),
    'listen-peer-urls': urls('https', 2380),
    'listen-metrics-urls': urls('http', 2381, Boolean(flags['etcd-expose-metrics']) && !reset),
    'client-transport-security': clients,
    'peer-transport-security': peers,
    'heartbeat-interval': 100,
    'election-timeout': 1000,
    'snapshot-count': 10000,
    'experimental-initial-corrupt-check': true,
    'experimental-watch-progress-notify-interval': 5e9,
    logger: 'zap',
    'log-outputs': ['stderr'],
    ...Object.fromEntries(Object.entries(pairs('etcd-arg')).map(([key, value]) => [key, parse(value)])),
  };
  write(`${ETCD_DIR}/config`, stringify(config, { sortMapEntries: true, indentSeq: false, lineWidth: 0 }));
  chmodSync(ETCD_DIR, 0o700);
  const files = [clients, peers].flatMap(Object.values).filter((value) => value !== true);
  const annotations = { [INITIAL]: JSON.stringify(initial) };
  await runComponent('etcd', [`--config-file=${ETCD_DIR}/config`], { files, annotations });
}

/** Adds this server as a learner, unless an earlier try did, and gives the options to start it with. */
export async function join(supervisor) {
  const name = memberName();
  for (;;) {
    const { members } = await persist('Waiting to retrieve etcd cluster member list', () => supervisor('/db/info'));
    const isUs = (member) => member.peerURLs.includes(PEER_URL) && (member.name ?? name) === name;
    if (members.some((member) => member.name !== name && member.name?.replace(/-[^-]*$/, '') === nodeName)) {
      remove(NAME_FILE);
      throw new Error('duplicate node name found, please use a unique name for this node');
    }
    try {
      const urls = members.filter((member) => !member.isLearner && !isUs(member)).map(clientUrlOf);
      if (!members.some(isUs)) await etcdctl(['member', 'add', name, '--learner', `--peer-urls=${PEER_URL}`], { urls });
      const others = members.filter((member) => !isUs(member)).map((each) => `${each.name ?? ''}=${each.peerURLs[0]}`);
      const cluster = [...others, `${name}=${PEER_URL}`].join(',');
      log.info(`Starting etcd to join cluster with members [${cluster}]`);
      return { ...newCluster(name), 'initial-cluster': cluster, 'initial-cluster-state': 'existing' };
    } catch (error) {
      if (!/too many learner|unhealthy cluster/.test(error.message)) throw error;
      log.info(`Waiting for other members to finish joining etcd cluster: ${error.message}`);
      await sleep(1000);
    }
  }
}

/** Upstream's leader does this. A learner answers few questions, so its peers are looked up in its database. */
async function promote(id) {
  const members = readBucket(DATABASE, 'members').map(([, value]) => JSON.parse(value));
  const urls = members.filter(({ peerURLs }) => !peerURLs.includes(PEER_URL)).map(clientUrlOf);
  if (urls.length === 0) throw new Error('this server has not yet been promoted from learner to voting member');
  await etcdctl(['member', 'promote', id], { urls });
}

/** etcdctl waits a second before it calls again, so it is not sent to a port that is still closed. */
export const awaitPort = (port) =>
  persist(`Waiting for port ${port}`, () => once(connect(port, '127.0.0.1').end(), 'connect'), { interval: 50 });

/** Waits until this server is a voting member, under its own name and address, with no alarm. */
export async function awaitMember({ reset = false } = {}) {
  await awaitPort(2379);
  await persist('Failed to test etcd connection', async () => {
    const { header, isLearner } = await localStatus();
    if (isLearner) await promote(header.member_id);
    const { alarms = [] } = await ask(['alarm', 'list']);
    const own = alarms.filter(({ memberID }) => memberID === header.member_id);
    if (own.some(({ alarm }) => alarm !== NOSPACE)) throw new Error('this member has an alarm that cannot be disarmed');
    if (own.length > 0) await etcdctl(['alarm', 'disarm']);

    const members = await listMembers();
    if (members.some(({ name, peerURLs }) => name === memberName() && peerURLs.includes(PEER_URL))) return;
    if (reset && members.length === 1) await etcdctl(['member', 'update', members[0].ID, `--peer-urls=${PEER_URL}`]);
    const found = members.map(({ name, peerURLs }) => `${name}=${peerURLs}`).join(' ');
    throw new Error(
      `this server is not a member of the etcd cluster. Found [${found}], expect: ${memberName()}=${PEER_URL}`,
    );
  });
}
