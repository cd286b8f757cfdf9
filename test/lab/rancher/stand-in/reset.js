// server --cluster-reset. The order of the steps is upstream's, since it decides what each failure leaves behind.
import { cpSync, existsSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PREFIX, toDisk, unseal } from './bootstrap.js';
import * as etcd from './etcd.js';
import { unixTime, write } from './files.js';
import { log } from './log.js';
import { ensurePki } from './pki.js';
import { onSignal, removeStaticPod, runTool, shutDown } from './processes.js';
import { P, VERSION } from './product.js';
import { flags, inServer } from './settings.js';
import { snapshotDir } from './snapshots.js';
import { datastorePassword, ensurePasswords, writeTokenFiles } from './token.js';
import { unzip } from './zip.js';

export const RESET_FLAG = inServer('db/reset-flag');
export const API_ADDRESSES = `${P}/apiaddresses`;

function checkSource(path) {
  if (flags['etcd-s3']) {
    if (flags['etcd-s3-config-secret'] && !flags['etcd-s3-bucket']) {
      throw new Error(
        'cannot use S3 config secret when restoring snapshot; configuration must be set in CLI or config file',
      );
    }
    log.info(`Retrieving etcd snapshot ${path} from S3`);
    throw new Error('failed to initialize S3 client: the stand-in has no S3');
  }
  if (!existsSync(path)) throw new Error(`etcd: snapshot path does not exist: ${path}`);
  if (statSync(path).isDirectory()) throw new Error(`etcd: snapshot path must be a file, not a directory: ${path}`);
}

/** Some releases look for the archive below the snapshot folder, even when its path is absolute. */
function decompress(path) {
  const archive = join(snapshotDir(), path);
  if (!existsSync(archive)) throw new Error(`open ${archive}: no such file or directory`);
  const plain = archive.replace(/\.zip$/, '');
  write(plain, unzip(readFileSync(archive)));
  return plain;
}

async function restore(path) {
  const name = etcd.memberName();
  checkSource(path);
  const file = path.endsWith('.zip') ? decompress(path) : path;
  const old = `${etcd.ETCD_DIR}-old-${unixTime()}`;
  renameSync(etcd.ETCD_DIR, old);
  log.info(`Pre-restore etcd database moved to ${old}`);
  const member = [`--name=${name}`, `--initial-cluster=${name}=${etcd.PEER_URL}`, '--initial-cluster-token='];
  const target = [`--data-dir=${etcd.ETCD_DIR}`, `--initial-advertise-peer-urls=${etcd.PEER_URL}`];
  await runTool('etcdutl', ['snapshot', 'restore', ...member, ...target, '--', file]);
}

export async function resetCluster(tokens) {
  const path = flags['cluster-reset-restore-path'];
  if (flags.server) {
    throw new Error(
      'cannot perform cluster-reset while server URL is set - remove server from configuration before resetting',
    );
  }
  // Upstream overlooks --token-file in this check.
  if (path && !flags.token && !existsSync(inServer('token'))) {
    throw new Error(`${inServer('token')} does not exist, please pass --token to complete the restoration`);
  }
  log.info(`Starting ${P} ${VERSION}`);
  const stopEtcd = () => removeStaticPod('etcd');
  onSignal(stopEtcd);
  ensurePki();
  ensurePasswords(tokens);

  if (path) await restore(path);
  else if (existsSync(RESET_FLAG)) {
    throw new Error(
      `Managed etcd cluster membership was previously reset, please remove the cluster-reset flag and start ${P} normally`,
    );
  }
  const name = etcd.memberName({ renew: true });
  write(RESET_FLAG, '');
  await etcd.startEtcd(etcd.newCluster(name), { reset: true });
  writeTokenFiles();
  await etcd.awaitMember({ reset: true });
  await etcd.etcdctl(['put', API_ADDRESSES, '']);

  const data = unseal(datastorePassword(tokens.token), await etcd.getKeys(PREFIX));
  if (data) {
    const backup = inServer(`tls-${unixTime()}`);
    log.info(`Cluster reset: backing up certificates directory to ${backup}`);
    cpSync(inServer('tls'), backup, { recursive: true });
    toDisk(data);
  }
  ensurePki();
  ensurePasswords(tokens);
  await shutDown(
    'Managed etcd cluster membership has been reset, restart without --cluster-reset flag now. Backup and delete ${datadir}/server/db on each peer etcd server and rejoin the nodes',
    stopEtcd,
  );
}
