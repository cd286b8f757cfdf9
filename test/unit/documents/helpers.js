import assert from 'node:assert/strict';

const API = 'refloat.dev/v1alpha1';

export const host = (name, spec = {}, labels = { role: 'etcd' }) => ({
  apiVersion: API,
  kind: 'Host',
  metadata: { name, labels },
  spec: { address: `${name}.test`, ...spec },
});

export const cluster = (name, spec = {}) => ({
  apiVersion: API,
  kind: 'EtcdCluster',
  metadata: { name },
  spec: { hostSelector: { matchLabels: { role: 'etcd' } }, ...spec },
});

/** The lines of the RefloatError that `action` must throw: code, place, finding and remedy. */
export async function complaints(action) {
  try {
    await action();
  } catch (error) {
    if (error.findings) return error.message.split('\n');
    throw error;
  }
  assert.fail('It was accepted.');
}

export async function assertComplaints(action, ...patterns) {
  const lines = await complaints(action);
  assert.equal(lines.length, patterns.length, lines.join('\n'));
  patterns.forEach((pattern, index) => assert.match(lines[index], pattern));
}
