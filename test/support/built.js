// A lab of blank hosts for `apply` to build on. Only etcdctl and the hosts' disks are believed.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ensureArtifacts } from '../lab/artifacts.js';
import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import { expectExit } from './cluster.js';
import { underWriter } from './steady-writer.js';

export const APPLY = ['apply', '--yes', '--timeout', 'heartbeat=3s'];

/** Gives a lab the versions that it can install, and `describe`, which changes its file. Each change stays. */
export async function withSpec(lab) {
  const { path, ...versions } = await ensureArtifacts();
  const documents = lab.documents();
  const cluster = documents.at(-1);
  Object.assign(cluster.spec, { artifacts: { path }, minReadySeconds: 0 });
  const hostDocuments = Object.fromEntries(documents.slice(0, -1).map((host) => [host.metadata.name, host]));
  function describe(spec, changeHosts = () => {}) {
    Object.assign(cluster.spec, spec);
    changeHosts(hostDocuments);
    lab.writeFile('refloat.yaml', documents);
  }
  return Object.assign(lab, { ...versions, artifacts: path, describe, documents: () => structuredClone(documents) });
}

/** Its hosts have Debian's etcd package, disabled, unless `bare` names them. */
export async function startBlankLab({ hosts = 3, bare = [] } = {}) {
  const lab = await startSystemdLab({ hosts, etcd: false });
  for (const host of lab.hosts) {
    Object.assign(host, { dataDir: '/var/lib/etcd', clientUrl: `https://${host.address}:2379` });
    if (bare.includes(host.name))
      await host.sh(
        'dpkg --purge etcd-server etcd-client && rm -rf /var/lib/etcd && ! id etcd && systemctl daemon-reload',
      );
  }
  return withSpec(lab);
}

/** A suite with blank hosts of its own. `define` gets a getter of the lab. */
export function onBlankHosts(title, options, define) {
  describe(title, function () {
    this.timeout(400_000);
    let lab;
    before(async function () {
      needsSystemdLab(this);
      lab = await startBlankLab(options);
    });
    after(() => lab?.down());
    define(() => lab);
  });
}

/** Has the lab's clients use the certificate that `refloat credentials` gives. */
export async function takeCredentials(lab) {
  const out = join(lab.dir, `credentials-${process.hrtime.bigint()}`);
  const given = await expectExit(lab, 0, 'credentials', '--out', out);
  lab.tls = { ca: given.ca, cert: given.cert, key: given.key };
  lab.etcdctlEnv = { ETCDCTL_API: '3', ETCDCTL_CACERT: given.ca, ETCDCTL_CERT: given.cert, ETCDCTL_KEY: given.key };
  return given;
}

export async function create(lab, spec, changeHosts) {
  lab.describe(spec, changeHosts);
  const report = await expectExit(lab, 0, ...APPLY);
  await takeCredentials(lab);
  return report;
}

export function applyUnderWriter(lab, spec, changeHosts, code = 0) {
  lab.describe(spec, changeHosts);
  return underWriter(lab, () => expectExit(lab, code, ...APPLY));
}

export const movesOf = ({ result }) =>
  result.moves.filter(({ kind }) => kind !== 'moveLeader').map(({ kind, host }) => `${kind} ${host}`);

export const runningHosts = async (lab) => {
  const runs = await Promise.all(lab.hosts.map((host) => host.isEtcdRunning()));
  return lab.hosts.filter((_, index) => runs[index]);
};

/** The cluster has `count` healthy voters, no learner, and no etcd runs beside them. Gives their hosts. */
export async function assertWhole(lab, count, version) {
  const hosts = await runningHosts(lab);
  await lab.awaitHealthy(hosts);
  const { members } = JSON.parse(await lab.etcdctl(['member', 'list', '-w', 'json'], { host: hosts[0] }));
  const listed = members.map(({ name, isLearner }) => (isLearner ? `learner ${name}` : name)).sort();
  assert.deepEqual(
    listed,
    hosts.map(({ name }) => name),
  );
  assert.equal(hosts.length, count);
  for (const host of version ? hosts : []) {
    const [{ Status }] = JSON.parse(await lab.etcdctl(['endpoint', 'status', '-w', 'json'], { host }));
    assert.equal(Status.version, version, `the version on ${host.name}`);
  }
  return hosts;
}

/** No permit or upload is left, and a host with no member has neither data in place nor a key. */
export async function assertClean(lab, hosts = lab.hosts) {
  for (const host of hosts) {
    const ofMember = (await host.isEtcdRunning())
      ? ''
      : `${host.dataDir}/member /etc/etcd/pki/ca.key /etc/systemd/system/etcd.service`;
    const left =
      await host.sh(`ls -d ${host.stateDir}/permit ${host.stateDir}/files/*/*/bundle /usr/*/.refloat-* /usr/local/bin/.refloat-* \
      /run/systemd/system/etcd.service.d ${ofMember} 2>/dev/null || true`);
    assert.equal(left, '', `left behind on ${host.name}`);
  }
}

export const pidsOf = (hosts) => Promise.all(hosts.map((host) => host.sh('systemctl show -p MainPID --value etcd')));
