// A real S3 server, SeaweedFS, on a loopback address of its own. It checks credentials.
import { spawn } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { existsSync, openSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { claimSubnet } from './loopback/addresses.js';
import { killProcesses } from './processes.js';
import { ensurePackage } from './tools.js';
import { until } from './until.js';
import { makeWorkspace } from './workspace.js';

const REGION = 'us-east-1';

const newKeys = () => ({
  accessKeyId: randomBytes(10).toString('hex'),
  secretAccessKey: randomBytes(20).toString('hex'),
});
const identity = (name, keys, actions) => ({
  name,
  credentials: [{ accessKey: keys.accessKeyId, secretKey: keys.secretAccessKey }],
  actions,
});

/** In newer versions its parts also talk through sockets in /tmp that are named by port alone, so two servers must share no port. */
function choosePorts() {
  const first = 10_000 + 4 * randomInt(2500);
  const parts = ['master', 'volume', 'filer', 's3'].map((part, index) => [part, first + index]);
  const sockets = parts.map(([part, port]) => `/tmp/seaweedfs-${part}-grpc-${port + 10_000}.sock`);
  return sockets.some(existsSync) ? choosePorts() : { ports: Object.fromEntries(parts), sockets };
}

async function referencesTo(keys, dir, name) {
  const references = {};
  for (const [field, value] of Object.entries(keys)) {
    references[field] = { file: join(dir, `${name}-${field}`) };
    await writeFile(references[field].file, `${value}\n`, { mode: 0o600 });
  }
  return references;
}

/**
 * Gives `spec`, which is a document's `store.s3` for an empty bucket, `readOnlySpec`, ways to see and change the
 * bucket's objects, and `down()`. `address` is where it listens, by default a loopback address.
 */
export async function startS3({ bucket: Bucket = 'backups', address } = {}) {
  const { weed } = await ensurePackage('seaweedfs');
  const { ports, sockets } = choosePorts();
  const { dir, mark, remove } = makeWorkspace({ teardown: ['rm', '-f', ...sockets] });
  const subnet = address ? undefined : await claimSubnet();
  address ??= subnet.address(0);
  const [keys, readOnlyKeys] = [newKeys(), newKeys()];
  const identities = [identity('admin', keys, ['Admin']), identity('reader', readOnlyKeys, ['Read', 'List'])];
  await writeFile(join(dir, 's3.json'), JSON.stringify({ identities }));

  const flags = {
    dir,
    ip: address,
    'ip.bind': address,
    'master.peers': 'none',
    'master.telemetry': false,
    'master.volumeSizeLimitMB': 1024,
    'volume.max': 100,
    'volume.minFreeSpace': 0,
    s3: true,
    ...Object.fromEntries(Object.entries(ports).map(([part, port]) => [`${part}.port`, port])),
    's3.port.iceberg': 0,
    's3.config': join(dir, 's3.json'),
    's3.localSocket': join(dir, 's3.sock'),
    'filer.localSocket': join(dir, 'filer.sock'),
  };
  const log = openSync(join(dir, 'log'), 'w');
  const args = ['server', ...Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`)];
  // In its first 15 s it makes only one volume, and an upload would wait for the other six.
  const env = { ...mark, HOME: dir, TMPDIR: dir, WEED_MASTER_VOLUME_GROWTH_COPY_1: '1' };
  const launch = () => spawn(weed, args, { cwd: dir, env, stdio: ['ignore', log, log] });
  let server = launch();
  server.unref();

  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const { S3, paginateListObjectsV2 } = await import('@aws-sdk/client-s3');
  const endpoint = `http://${address}:${ports.s3}`;
  const client = new S3({
    endpoint,
    region: REGION,
    credentials: { ...keys },
    forcePathStyle: true,
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  const place = { bucket: Bucket, endpoint, region: REGION };

  const s3 = {
    ...place,
    address,
    port: ports.s3,
    keys,
    client,
    spec: { ...place, ...(await referencesTo(keys, dir, 'admin')) },
    readOnlySpec: { ...place, ...(await referencesTo(readOnlyKeys, dir, 'reader')) },
    /** Every key under a prefix, sorted. */
    async list(Prefix = '') {
      const found = [];
      for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix })) {
        found.push(...Contents.map(({ Key }) => Key));
      }
      return found.sort();
    },
    /** The keys of the multipart uploads that are neither completed nor aborted. */
    uploads: async () => ((await client.listMultipartUploads({ Bucket })).Uploads ?? []).map(({ Key }) => Key).sort(),
    read: async (Key) => Buffer.from(await (await client.getObject({ Bucket, Key })).Body.transformToByteArray()),
    put: (Key, Body) => client.putObject({ Bucket, Key, Body }),
    remove: (Key) => client.deleteObject({ Bucket, Key }),
    /** Turns over a byte in the middle of an object, which keeps its size. */
    async damage(key) {
      const bytes = await s3.read(key);
      bytes[bytes.length >> 1] ^= 0xff;
      await s3.put(key, bytes);
    },
    /** Kills the server, and starts it again on the same data once `action` is over. */
    async whileStopped(action) {
      await killProcesses([server]);
      await action();
      server = launch();
      server.unref();
      await awaitWritable();
    },
    async down() {
      client.destroy();
      await remove();
      subnet?.release();
    },
  };

  async function awaitWritable() {
    await until(() => s3.put('ready', 'ready'), { timeout: 60_000, what: 'SeaweedFS to take an object' });
    await s3.remove('ready');
  }

  try {
    await until(() => client.createBucket({ Bucket }), { timeout: 60_000, what: 'SeaweedFS to make a bucket' });
    await awaitWritable();
    return s3;
  } catch (error) {
    error.message += `\n${readFileSync(join(dir, 'log'), 'utf8').slice(-3000)}`;
    await s3.down();
    throw error;
  }
}
