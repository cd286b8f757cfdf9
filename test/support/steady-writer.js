// A client as the manual asks for one: it knows every endpoint, and tries the next after 200 ms.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../lab/etcd-data.js';
import { until } from '../lab/index.js';

const PATIENCE_MS = 200;
const PAUSE_MS = 10;
const OPTIONS = {
  timeout: PATIENCE_MS,
  grpcOptions: { 'grpc.initial_reconnect_backoff_ms': 500, 'grpc.max_reconnect_backoff_ms': 500 },
};

/** Writes one new key after another, to each of the hosts in turn, until `stop`. */
export async function startWriter(lab, hosts = lab.hosts, pauseMs = PAUSE_MS) {
  const clients = await Promise.all(hosts.map((host) => connect(lab, host, OPTIONS)));
  const prefix = `written/${process.hrtime.bigint()}/`;
  const acknowledged = [];
  const acknowledgedBy = new Map();
  let [isStopped, longestStallMs, last] = [false, 0, undefined];

  async function write() {
    for (let turn = 0; !isStopped; turn++) {
      // A write with no answer may yet be in the data, so its key is never used again.
      const key = prefix + turn;
      const put = clients[turn % clients.length].kv.put({ key: Buffer.from(key), value: Buffer.from(key) });
      const answer = await put.catch(() => undefined);
      if (answer) {
        acknowledgedBy.set(key, answer.header.cluster_id);
        acknowledged.push(key);
        longestStallMs = Math.max(longestStallMs, performance.now() - (last ?? Infinity));
        last = performance.now();
      }
      if (answer || turn % clients.length === 0) await sleep(pauseMs);
    }
  }
  const writing = write();
  const acknowledgesMore = () => {
    const count = acknowledged.length;
    return until(() => acknowledged.length > count, { timeout: 60_000, what: 'an acknowledged write' });
  };
  async function stop() {
    isStopped = true;
    await writing;
    for (const client of clients) client.close();
  }
  await acknowledgesMore().catch((error) => stop().then(() => Promise.reject(error)));

  return {
    stop,
    /** The id of the cluster that acknowledged each key. */
    acknowledgedBy,
    /** Stops once the cluster has taken another write, and asserts that it has every one that it acknowledged. */
    async finish() {
      await acknowledgesMore().finally(stop);
      let kept;
      for (const host of hosts) {
        const client = await connect(lab, host, { timeout: 3000 });
        kept ??= await client
          .getAll()
          .prefix(prefix)
          .keys()
          .catch(() => undefined);
        client.close();
      }
      const found = new Set(kept);
      assert.deepEqual(
        acknowledged.filter((key) => !found.has(key)),
        [],
        'acknowledged writes that were lost',
      );
      return { writes: acknowledged.length, longestStallMs };
    },
  };
}

/** Gives what `action` gives, once no write has been lost during it. */
export async function underWriter(lab, action, hosts) {
  const writer = await startWriter(lab, hosts);
  try {
    const result = await action();
    await writer.finish();
    return result;
  } finally {
    await writer.stop();
  }
}
