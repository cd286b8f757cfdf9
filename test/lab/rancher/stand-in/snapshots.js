// The server's side of etcd-snapshot, and the ETCDSnapshotFile objects that mirror its folder.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { tokenHash } from './bootstrap.js';
import { unless } from './clients.js';
import { etcdctl, localStatus } from './etcd.js';
import { remove, unixTime, write } from './files.js';
import { log } from './log.js';
import { P } from './product.js';
import { flags, inServer, nodeName } from './settings.js';
import { readPasswords, sha256 } from './token.js';
import { zip } from './zip.js';

const GROUP = 'k3s.cattle.io';
const OBJECTS = `/apis/${GROUP}/v1/etcdsnapshotfiles`;
const NODE_LABEL = `etcd.${P}.cattle.io/snapshot-storage-node`;
const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
const DEFINITION = {
  metadata: { name: `etcdsnapshotfiles.${GROUP}` },
  spec: {
    group: GROUP,
    scope: 'Cluster',
    names: { kind: 'ETCDSnapshotFile', plural: 'etcdsnapshotfiles' },
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  },
};

/** Only the default folder is made when missing. */
export function snapshotDir(settings = flags) {
  if (settings['etcd-snapshot-dir']) return settings['etcd-snapshot-dir'];
  mkdirSync(inServer('db/snapshots'), { recursive: true, mode: 0o700 });
  return inServer('db/snapshots');
}

function describeFile(dir, file) {
  const { size, mtimeMs } = statSync(join(dir, file));
  const created = new Date(/-(\d{10})(\.zip)?$/.exec(file)?.[1] * 1000 || mtimeMs);
  const location = `file://${join(dir, file)}`;
  const safeName = file.toLowerCase().replace(/[^a-z0-9.-]/g, '-');
  return {
    apiVersion: `${GROUP}/v1`,
    kind: 'ETCDSnapshotFile',
    metadata: {
      name: `local-${safeName}-${sha256(nodeName + location).slice(0, 6)}`,
      labels: { [NODE_LABEL]: nodeName },
    },
    spec: { snapshotName: file, nodeName, location },
    status: { size: `${size}`, creationTime: created.toISOString().replace(/\.\d+/, ''), readyToUse: true },
  };
}

/** Any file counts as a snapshot. Oldest first. */
function list(dir) {
  const files = existsSync(dir) ? readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isFile()) : [];
  const items = files.map(({ name }) => describeFile(dir, name));
  return items.sort((a, b) => a.status.creationTime.localeCompare(b.status.creationTime));
}

export async function publishSnapshots(api) {
  await api.create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', DEFINITION);
  const { items } = await api('GET', `${OBJECTS}?labelSelector=${NODE_LABEL}=${nodeName}`);
  const gone = items.filter(({ spec }) => !existsSync(spec.location.replace('file://', '')));
  for (const { metadata } of gone) await api('DELETE', `${OBJECTS}/${metadata.name}`).catch(unless(404));
  const isNew = (file) => !items.some(({ metadata }) => metadata.name === file.metadata.name);
  for (const file of list(snapshotDir()).filter(isNew)) await api.create(OBJECTS, file);
}

async function save(api, dir, settings) {
  if (!existsSync(dir)) throw new Error(`failed to get etcd-snapshot-dir: stat ${dir}: no such file or directory`);
  if ((await localStatus()).isLearner) throw new Error('unable to take snapshot: not supported for learner');
  let file = `${settings.name || 'on-demand'}-${nodeName}-${unixTime()}`;
  try {
    await etcdctl(['snapshot', 'save', join(dir, file)], { timeout: '2m' });
  } catch (error) {
    log.error(`Failed to take etcd snapshot: ${error.message}`);
    return {};
  }
  if (settings['etcd-snapshot-compress']) {
    write(join(dir, `${file}.zip`), zip(file, readFileSync(join(dir, file))));
    remove(join(dir, file));
    file += '.zip';
  }
  mkdirSync(join(dir, '../.metadata'), { recursive: true, mode: 0o700 });
  const extra = await api('GET', `/api/v1/namespaces/kube-system/configmaps/${P}-etcd-snapshot-extra-metadata`).catch(
    () => ({}),
  );
  if (extra.data) write(join(dir, '../.metadata', file), JSON.stringify(extra.data));
  if (settings['etcd-s3']) log.warn('Unable to initialize S3 client: the stand-in has no S3');

  const object = describeFile(dir, file);
  object.metadata.annotations = { [`etcd.${P}.cattle.io/snapshot-token-hash`]: tokenHash(readPasswords().server) };
  await api.create(OBJECTS, object).catch((error) => log.warn(`Failed to sync ETCDSnapshotFile: ${error.message}`));
  return { created: [file] };
}

async function deleteFiles(api, dir, isWanted) {
  const deleted = list(dir)
    .map(({ spec }) => spec.snapshotName)
    .filter(isWanted);
  for (const file of deleted) [file, `../.metadata/${file}`].forEach((path) => remove(join(dir, path)));
  await publishSnapshots(api).catch((error) => log.warn(`Failed to sync ETCDSnapshotFile: ${error.message}`));
  return { deleted };
}

let isSaving = false;

/** The client's flags count over the server's own. */
export async function handleSnapshotRequest(api, { operation, names, overrides }) {
  const settings = { ...flags, ...overrides };
  const dir = snapshotDir(settings);
  if (operation === 'list') return { apiVersion: `${GROUP}/v1`, kind: 'ETCDSnapshotFileList', items: list(dir) };
  if (operation === 'delete') return deleteFiles(api, dir, (file) => names.includes(file));
  if (isSaving) throw new Error('snapshot save already in progress');
  isSaving = true;
  return save(api, dir, settings).finally(() => (isSaving = false));
}
