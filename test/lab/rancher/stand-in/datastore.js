// Which datastore a server uses, where its bootstrap data comes from, and how it is started.
import { existsSync, renameSync } from 'node:fs';
import { readKeys } from './bolt.js';
import { fromDisk, PREFIX, reconcile, seal, storageKey, unseal } from './bootstrap.js';
import { supervisorClient } from './clients.js';
import * as etcd from './etcd.js';
import { remove, unixTime, write } from './files.js';
import { forward } from './forward.js';
import { log, persist, prefixed } from './log.js';
import { encryptsSecrets } from './pki.js';
import { runEmbedded, runningPod } from './processes.js';
import { P } from './product.js';
import { flags, inServer } from './settings.js';
import { datastorePassword } from './token.js';

// There is no kine here. Behind state.db, which is only a header, an etcd on ports of its own keeps the data.
const SQLITE_FILE = inServer('db/state.db');
const SQLITE_DATA = inServer('db/.state');
const SQLITE_URL = 'http://127.0.0.1:12379';

/** What a joining server must agree on. */
export const criticalSettings = {
  'cluster-cidr': `${flags['cluster-cidr'] ?? '10.42.0.0/16'}`,
  'service-cidr': `${flags['service-cidr'] ?? '10.43.0.0/16'}`,
  'cluster-domain': flags['cluster-domain'] ?? 'cluster.local',
  'secrets-encryption': encryptsSecrets,
};

function obeyTombstone() {
  if (!existsSync(`${etcd.ETCD_DIR}/tombstone`)) return;
  if (!flags.server) throw new Error('tombstone file has been detected but --server is empty');
  log.info('tombstone file has been detected, removing data dir to rejoin the cluster');
  renameSync(etcd.ETCD_DIR, `${etcd.ETCD_DIR}-backup-${unixTime()}`);
}

async function ownBootstrapData(token) {
  // An etcd pod left running is asked in place of the files, and so needs its quorum.
  const stored = runningPod('etcd') ? await etcd.getKeys(PREFIX, { timeout: '10s' }) : readKeys(etcd.DATABASE, PREFIX);
  const data = unseal(datastorePassword(token), stored);
  if (!data)
    throw new Error('no bootstrap data found in datastore - check server token value and verify datastore integrity');
  return data;
}

async function restartMember(token) {
  log.info('Managed etcd cluster bootstrap already complete and initialized');
  let data;
  if (flags.server && token) {
    data = await supervisorClient(flags.server, token, 'server')
      .then((supervisor) => supervisor(`/v1-${P}/server-bootstrap`))
      .catch((error) => log.warn(`Unable to reconcile with remote datastore: ${error.message}`));
  }
  reconcile(data ?? (await ownBootstrapData(token).catch(prefixed('failed to reconcile with local datastore'))));
  return { start: () => etcd.startEtcd(etcd.earlierInitialOptions()).then(etcd.awaitMember) };
}

async function bootstrapFromServer(token) {
  if (!token) throw new Error('token is required to join a cluster');
  const supervisor = await supervisorClient(flags.server, token, 'server').catch(prefixed('failed to validate token'));
  const data = await supervisor(`/v1-${P}/server-bootstrap`);
  const theirs = await supervisor(`/v1-${P}/config`);
  const mismatched = Object.keys(criticalSettings).filter((name) => theirs[name] !== criticalSettings[name]);
  if (mismatched.length > 0) throw new Error(`critical configuration value mismatch between servers: ${mismatched}`);
  reconcile(data);
  return supervisor;
}

async function joinAsMember(token) {
  const supervisor = await bootstrapFromServer(token);
  async function start() {
    await etcd.startEtcd(await etcd.join(supervisor).catch(prefixed('etcd cluster join failed')));
    await etcd.awaitMember();
  }
  return { start };
}

/** A server without etcd reaches the members through a forwarder on etcd's own loopback port. */
async function useOthersMembers(token) {
  const supervisor = await bootstrapFromServer(token);
  async function start() {
    let { members } = await persist('Waiting to retrieve etcd cluster member list', () => supervisor('/db/info'));
    const voters = () => members.filter(({ isLearner }) => !isLearner).flatMap(({ clientURLs = [] }) => clientURLs);
    forward('127.0.0.1', 2379, () => voters().map((url) => new URL(url).host));
    setInterval(async () => (members = await etcd.listMembers().catch(() => members)), 15_000);
  }
  return { start };
}

function createCluster() {
  log.info('Managed etcd cluster initializing');
  return { start: () => etcd.startEtcd(etcd.newCluster(etcd.memberName())).then(etcd.awaitMember) };
}

function useSqlite(token) {
  if (!existsSync(SQLITE_FILE)) remove(SQLITE_DATA);
  const database = `${SQLITE_DATA}/member/snap/db`;
  const data = existsSync(database) && unseal(datastorePassword(token), readKeys(database, PREFIX));
  if (data) reconcile(data);
  async function start() {
    write(SQLITE_FILE, 'SQLite format 3\0'.padEnd(4096, '\0'), 0o644);
    const urls = [`--listen-client-urls=${SQLITE_URL}`, `--advertise-client-urls=${SQLITE_URL}`];
    runEmbedded('etcd', [`--data-dir=${SQLITE_DATA}`, ...urls, '--listen-peer-urls=http://127.0.0.1:12380']);
    await etcd.awaitPort(12379);
  }
  return { start, url: SQLITE_URL, isSqlite: true };
}

function choose(token) {
  if (flags['disable-etcd']) return useOthersMembers(token);
  obeyTombstone();
  if (etcd.hasWal()) return restartMember(token);
  if (P === 'k3s' && !flags['cluster-init'] && !(flags.server && token)) return useSqlite(token);
  return flags.server ? joinAsMember(token) : createCluster();
}

/** Puts the cluster's bootstrap data on disk, where there is any, and gives the datastore, not yet started. */
export async function prepareDatastore(token) {
  const { url = etcd.LOCAL_URL, isSqlite = false, start } = await choose(token);
  const options = { urls: [url] };
  const datastore = {
    url,
    isSqlite,
    isMember: !isSqlite && !flags['disable-etcd'],
    get: (prefix) => etcd.getKeys(prefix, options),
    put: (key, value) => etcd.etcdctl(['put', key], { ...options, input: value }),
    delete: (key) => etcd.etcdctl(['del', key], options),
    saveBootstrapData: (password) => datastore.put(storageKey(password), seal(password, fromDisk())),
    async start() {
      await start();
      const stored = await persist('Failed to read bootstrap data', () => datastore.get(PREFIX));
      const password = datastorePassword(token);
      if (!unseal(password, stored)) await datastore.saveBootstrapData(password);
    },
  };
  return datastore;
}
