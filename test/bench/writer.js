import { connect } from '../lab/etcd-data.js';
import { until } from '../lab/index.js';

const INTERVAL_MS = 20;

// gRPC's own pauses between attempts grow from 1 s to 2 min, and would be counted as outage.
const RECONNECT_PROMPTLY = {
  'grpc.initial_reconnect_backoff_ms': INTERVAL_MS,
  'grpc.max_reconnect_backoff_ms': 2 * INTERVAL_MS,
};

/**
 * Runs `action` under a steady writer, and gives the longest gap between acknowledged writes, in seconds. Writes
 * go to the members in turn and do not wait for each other, so one member that hangs hides no other.
 */
export async function writeOutageDuring(lab, action) {
  const options = { timeout: 5000, grpcOptions: RECONNECT_PROMPTLY };
  const clients = await Promise.all(lab.hosts.map((host) => connect(lab, host, options)));
  let sent = 0;
  let lastAcknowledged;
  let longestGap = 0;

  function acknowledge() {
    const now = performance.now();
    longestGap = Math.max(longestGap, now - (lastAcknowledged ?? now));
    lastAcknowledged = now;
  }
  function write() {
    const client = clients[sent++ % clients.length];
    client.kv.put({ key: Buffer.from('writer'), value: Buffer.from(`${sent}`) }).then(acknowledge, () => {});
  }
  function nextAcknowledgement() {
    const since = performance.now();
    return until(() => lastAcknowledged > since, { timeout: 60_000, what: 'an acknowledged write' });
  }

  const timer = setInterval(write, INTERVAL_MS);
  try {
    await nextAcknowledgement();
    await action();
    await nextAcknowledgement();
    return longestGap / 1000;
  } finally {
    clearInterval(timer);
    for (const client of clients) client.close();
  }
}
