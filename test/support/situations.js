// Clusters as a survey would find them, for the tests of pure decisions.
import { firstRecord } from '../../src/model/record.js';

export const NOW = Date.parse('2030-01-01T12:00:00Z');
export const GIB = 1024 ** 3;
export const SEEDED = { seed: 20_300_101, numRuns: 300 };

export const peer = (n) => ({ name: `m${n}`, peerUrls: [`https://192.0.2.${n}:2380`] });
export const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
export const codes = (findings) => findings.map(({ code }) => code);

/** `state` is serving, no-quorum, stopped or empty. */
export function member(n, state, { size = 3, settings, facts, status, ...rest } = {}) {
  const running = state === 'serving' || state === 'no-quorum';
  const members = upTo(size).map((other) => ({ ...peer(other), id: String(other), isLearner: false }));
  const answer = { memberId: String(n), clusterId: '77', revision: '100', dbBytes: 1000, alarms: [], members };
  Object.assign(answer, { dbBytesInUse: 1000, raftIndex: '200', appliedIndex: '200' });
  return {
    host: `h${n}`,
    address: `192.0.2.${n}`,
    stateDir: '/var/lib/refloat',
    settings: {
      ...peer(n),
      service: { kind: 'systemd', unit: 'etcd.service' },
      version: '3.5.16',
      tools: [{ path: '/usr/bin/etcdutl', program: 'etcdutl', version: '3.5.16' }],
      initialCluster: upTo(size).map(peer),
      quotaBytes: 2 * GIB,
      client: { url: 'http://127.0.0.1:2379' },
      ...settings,
    },
    facts: {
      arch: 'x86_64',
      machineId: `machine-${n}`,
      clock: NOW,
      dataDir: '/data',
      dataWork: '/data.refloat',
      freeBytes: 10 * GIB,
      stateFreeBytes: GIB,
      data: state === 'empty' ? undefined : { bytes: 1000, dbBytes: 100 },
      diskRevision: state === 'stopped' ? '100' : undefined,
      unitRunning: running,
      databaseInUse: running,
      startsAtBoot: true,
      ...Object.fromEntries(
        ['setAside', 'leftovers', 'boundUnits', 'otherManagers', 'missingUtilities', 'unwritable', 'unmovable'].map(
          (name) => [name, []],
        ),
      ),
      ...facts,
    },
    certificates: [],
    clientProblems: [],
    status: running ? { ...answer, hasQuorum: state === 'serving', ...status } : undefined,
    ...rest,
  };
}

export const membersIn = (...states) => states.map((state, index) => member(index + 1, state, { size: states.length }));

/** The file has a Host for each member, and for each `without` of the form hN. */
export function situation(members, { without = [], record, worker = { machineId: 'laptop' } } = {}) {
  const names = [...members.map(({ host }) => host), ...without.filter((name) => /^h\d$/.test(name))];
  const hosts = names.map((name) => ({ metadata: { name }, spec: { address: `192.0.2.${name.slice(1)}` } }));
  return {
    target: {
      name: 'main',
      cluster: { kind: 'EtcdCluster', metadata: { name: 'main' }, spec: {} },
      layout: { distribution: 'etcd' },
      hosts,
      workers: [],
    },
    members,
    apiOnly: [],
    without,
    record,
    worker,
    now: NOW,
  };
}

export function snapshot(facts, rest) {
  const members = upTo(3).map(peer);
  const usual = {
    bytes: GIB,
    hasChecksum: true,
    revision: '90',
    keyCount: 5,
    clusterVersion: '3.5',
    alarms: [],
    members,
  };
  return { kind: 'snapshot', name: 'monday', path: '/monday.db', facts: { ...usual, ...facts }, ...rest };
}

export function entry(operation, state = 'done', rest = {}) {
  const before = upTo(3).map((n) => ({ name: `m${n}`, hadData: true, revision: String(n), leftOut: false }));
  const after = { etcdClusterId: '77', members: upTo(3).map(peer), leftOut: [] };
  return {
    operation,
    kind: 'restore',
    at: new Date(NOW).toISOString(),
    state,
    votersBefore: 3,
    before,
    after,
    ...rest,
  };
}

export const recordOf = (entries = [], current = {}) => ({
  ...firstRecord('ours', { etcdClusterId: '77', members: upTo(3).map(peer), leftOut: [], ...current }),
  entries,
});
