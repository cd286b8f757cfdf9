// Bulk reads and writes, for which a process per call would be too slow.
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';

const VALUE_BYTES = 256 * 1024;
const WRITERS = 8;
const PAGE_KEYS = 100;

/** A client of one member, with no retries of its own. `lab` supplies `tls` and `auth`. */
export async function connect(lab, host, { timeout = 30_000, grpcOptions } = {}) {
  const [{ Etcd3 }, { noop }] = await Promise.all([import('etcd3'), import('cockatiel')]);
  return new Etcd3({
    hosts: host.clientUrl,
    auth: lab.auth && { username: lab.auth.username, password: lab.auth.password },
    credentials: lab.tls && {
      rootCertificate: readFileSync(lab.tls.ca),
      certChain: readFileSync(lab.tls.cert),
      privateKey: readFileSync(lab.tls.key),
    },
    faultHandling: { global: noop, host: () => noop },
    defaultCallOptions: () => ({ deadline: Date.now() + timeout }),
    grpcOptions: {
      'grpc.enable_http_proxy': 0,
      'grpc.max_receive_message_length': -1,
      ...(lab.tls && { 'grpc.ssl_target_name_override': 'localhost' }),
      ...grpcOptions,
    },
  });
}

/** Adds `bytes` of random values, under new keys that begin with `fill/`. */
export async function fill(client, bytes) {
  const prefix = `fill/${randomBytes(4).toString('hex')}/`;
  let left = bytes;
  async function write() {
    while (left > 0) {
      const value = randomBytes(Math.min(left, VALUE_BYTES));
      left -= value.length;
      await client.put(prefix + left).value(value);
    }
  }
  await Promise.all(Array.from({ length: WRITERS }, write));
}

/** The number and SHA-256 of the keys and values under `prefix`. */
export async function digest(client, prefix) {
  const hash = createHash('sha256');
  const range_end = Buffer.concat([Buffer.from(prefix), Buffer.of(0xff)]);
  let keys = 0;
  for (let key = Buffer.from(prefix || '\0'); ;) {
    const { kvs, more } = await client.kv.range({ key, range_end, limit: PAGE_KEYS });
    for (const kv of kvs) hash.update(`${kv.key.length} ${kv.value.length} `).update(kv.key).update(kv.value);
    keys += kvs.length;
    if (!more) return { keys, sha256: hash.digest('hex') };
    key = Buffer.concat([kvs.at(-1).key, Buffer.of(0)]);
  }
}

/** Raises an alarm, such as 'Corrupt', in the name of the first member. */
export async function raiseAlarm(lab, alarm) {
  const client = await connect(lab, lab.hosts[0]);
  const memberID = (await client.maintenance.status()).header.member_id;
  await client.maintenance.alarm({ action: 'Activate', memberID, alarm }).finally(() => client.close());
}
