import { connect } from '../lab/etcd-data.js';
import { until } from '../lab/index.js';

const INTERVAL_MS = 20;

// gRPC's own pauses between attempts grow from 1 s to 2 min, and would be counted as outage.
const RECONNECT_PROMPTLY = {
  'grpc.initial_reconnect_backoff_ms': INTERVAL_MS,
  'grpc.max_reconnect_backoff_ms': 2 * INTERVAL_MS,
};

/**
 * Runs `action` under steady writes, and gives the longest gap between acknowledged ones, in seconds. They go to
 * the `writers` in turn and do not wait for each other, so one server that hangs hides no other.
 */
export async function longestGapDuring(action, { writers, interval }) {
  let sent = 0;
  let lastAcknowledged;
  let longestGap = 0;

  function acknowledge() {
    const now = performance.now();
    longestGap = Math.max(longestGap, now - (lastAcknowledged ?? now));
    lastAcknowledged = now;
  }
  function write() {
    writers[sent++ % writers.length](`${sent}`).then(acknowledge, () => {});
  }
  function nextAcknowledgement() {
    const since = performance.now();
    return until(() => lastAcknowledged > since, { timeout: 120_000, what: 'an acknowledged write' });
  }

  const timer = setInterval(write, interval);
  try {
    await nextAcknowledgement();
    await action();
    await nextAcknowledgement();
    return longestGap / 1000;
  } finally {
    clearInterval(timer);
  }
}

/** The longest gap between writes to etcd's members. */
export async function writeOutageDuring(lab, action) {
  const options = { timeout: 5000, grpcOptions: RECONNECT_PROMPTLY };
  const clients = await Promise.all(lab.hosts.map((host) => connect(lab, host, options)));
  const writers = clients.map(
    ({ kv }) =>
      (value) =>
        kv.put({ key: Buffer.from('writer'), value: Buffer.from(value) }),
  );
  try {
    return await longestGapDuring(action, { writers, interval: INTERVAL_MS });
  } finally {
    for (const client of clients) client.close();
  }
}
