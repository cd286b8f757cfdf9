import assert from 'node:assert/strict';
import { createWriteStream, readdirSync } from 'node:fs';
import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { getSubchannelPool } from '@grpc/grpc-js/build/src/subchannel-pool.js';
import { readCertificates } from '../../src/activities/etcd/certificates.js';
import { withMember } from '../../src/activities/etcd/member-client.js';
import { clientTls } from '../../src/activities/etcd/tls.js';
import { inspectSnapshot } from '../../src/activities/snapshots/inspect.js';
import { SshPool } from '../../src/activities/ssh/pool.js';
import { connect } from '../lab/etcd-data.js';
import { environmentFile } from '../lab/etcd-settings.js';
import { makeAuthority, scratchDir, startLoopbackLab, until } from '../lab/index.js';
import { ETCD_SERIES } from '../lab/tools.js';
import { refusal } from '../support/refusal.js';
import { QUICK_ETCD } from '../support/snapshots.js';

const MiB = 1024 ** 2;
const status = (member) => member.status();
const discard = (onChunk) => new Writable({ write: (_chunk, _encoding, done) => onChunk().then(() => done(), done) });

/** A lab for the enclosing `describe`, with `ask(index, use, {spec, endpoint, tls})` to call one member. */
function useLab(options) {
  const rig = {};
  before(async () => {
    rig.lab = await startLoopbackLab({ ...options, etcdEnv: { ...QUICK_ETCD, ...options.etcdEnv } });
    rig.pool = new SshPool();
  });
  after(async () => {
    await rig.pool?.close();
    await rig.lab?.down();
  });

  rig.shell = (index) => rig.pool.shell(rig.lab.documents()[index]);
  rig.ask = (index, use, changes = {}) => {
    const { clientUrl: url, address, tls } = rig.lab.hosts[index];
    const keyPairs = tls && [{ certFile: tls.cert, keyFile: tls.key }];
    const endpoint = { url, tls: tls && { serverNames: [address], caFile: tls.ca, keyPairs, ...changes.tls } };
    const spec = 'spec' in changes ? changes.spec : rig.lab.documents().at(-1).spec.client;
    return withMember(rig.shell(index), { ...endpoint, ...changes.endpoint }, spec, use);
  };
  rig.signalEtcd = async (index, signal) =>
    process.kill(Number(await readFile(join(rig.lab.hosts[index].dir, 'etcd.pid'), 'utf8')), signal);
  return rig;
}

async function secretFile(text) {
  const file = join(scratchDir(), 'secret');
  await writeFile(file, `${text}\n`);
  return { file };
}

async function savedSnapshot(member) {
  const path = join(scratchDir(), 'saved.db');
  await member.snapshot(createWriteStream(path));
  return inspectSnapshot(path);
}

/** Repeats a change for as long as its errors say that it may be repeated. */
async function waitingOut(change) {
  for (; ; await sleep(200)) {
    try {
      return await change();
    } catch (error) {
      if (!error.transient) throw error;
    }
  }
}

for (const etcd of ETCD_SERIES) {
  describe(`a member of etcd ${etcd}`, function () {
    this.timeout(90_000);

    describe('in a plain cluster', () => {
      const rig = useLab({ etcd, hosts: 3 });
      const { ask } = rig;

      it('gives its ids, its quorum and the members, with ids exact', async () => {
        const all = await Promise.all([0, 1, 2].map((index) => ask(index, status)));
        const fields = await rig.lab.etcdctl(['endpoint', 'status', '-w', 'json'], { host: 0 });
        assert.match(fields, new RegExp(`"cluster_id":${all[0].clusterId},"member_id":${all[0].memberId},`));
        assert.equal(all.filter(({ isLeader }) => isLeader).length, 1);
        for (const one of all) {
          assert.ok(one.hasQuorum && one.version.startsWith(etcd));
          assert.deepEqual(one.members.map(({ id }) => id).sort(), all.map(({ memberId }) => memberId).sort());
        }
      });

      it('takes credentials although authentication is off, and ignores a proxy in the environment', async () => {
        process.env.grpc_proxy = `http://${rig.lab.hosts[0].address}:1`;
        try {
          const spec = { username: 'root', password: await secretFile('unused') };
          assert.equal((await ask(0, status, { spec })).hasQuorum, true);
        } finally {
          delete process.env.grpc_proxy;
        }
      });

      it('leaves no key behind a probe write, and hashes like the others at its revision', async () => {
        await rig.lab.put('kept', 'value');
        const revision = await ask(0, (member) => member.probeWrite('/probe'));
        const hashes = await Promise.all([0, 1, 2].map((index) => ask(index, (member) => member.hashAt(revision))));
        assert.equal(new Set(hashes).size, 1);
        assert.equal(await ask(1, (member) => member.countKeys(revision)), 1);
        assert.equal(await ask(1, (member) => member.countKeys(String(revision - 1))), 2);
      });

      it('leaves nothing with gRPC, since a worker asks again and again for months', async () => {
        const remembered = () => Object.keys(getSubchannelPool(true).pool).length;
        const before = remembered();
        assert.equal((await ask(0, status)).hasQuorum, true);
        assert.equal(remembered(), before);
      });

      it('is not taken for silent by a worker that was too busy to hear its answer', async () => {
        const { hasQuorum, members } = await ask(0, async (member) => {
          await member.status();
          setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3500));
          return member.status();
        });
        assert.deepEqual([hasQuorum, members?.length], [true, 3]);
      });

      it('lifts one kind of alarm, and leaves the other', async () => {
        const client = await connect(rig.lab, rig.lab.hosts[0]);
        const { memberId: memberID } = await ask(0, status);
        for (const alarm of ['Nospace', 'Corrupt'])
          await client.maintenance.alarm({ action: 'Activate', memberID, alarm });
        client.close();
        const leftAfter = (kind) => ask(0, (member) => member.maintenance.disarm(kind).then(() => member.status()));
        assert.deepEqual((await leftAfter('NOSPACE')).alarms, ['CORRUPT']);
        assert.deepEqual((await leftAfter('CORRUPT')).alarms, []);
      });

      it('answers without a quorum, and says that it has none', async () => {
        await Promise.all([1, 2].map((index) => rig.lab.hosts[index].killEtcd()));
        const alone = await ask(0, status);
        assert.equal(alone.hasQuorum, false);
        assert.equal(alone.members.length, 3);
      });

      it('is down when nothing listens, and is reached by the same client once it is back', async () => {
        await ask(1, async (member) => {
          const error = await refusal(member.status(), 'ETCD_DOWN', /on etcd-2: .*nothing listens/);
          assert.equal(error.transient, true);
          await rig.lab.hosts[1].startEtcd();
          await until(async () => (await member.status()).hasQuorum);
        });
      });

      it("passes on SSH's own error when the host cannot be reached", async () => {
        await rig.lab.hosts[2].stopSshd();
        await rig.lab.hosts[2].cutSsh();
        await assert.rejects(ask(2, status), ({ findings }) => /^(SSH|HOST)_/.test(findings[0].code));
      });
    });

    describe('sending a snapshot', () => {
      const rig = useLab({ etcd, hosts: 1, tls: true });
      const { ask } = rig;
      // More than every buffer on the way can hold, so that etcd is still sending when a fault strikes.
      before(() => rig.lab.fill(40 * MiB));
      const once = (act) => {
        let done;
        return discard(() => (done ??= act()));
      };

      it('sends a whole one, with progress up to its size', async () => {
        const path = join(scratchDir(), 'saved.db');
        let last;
        await ask(0, (member) => member.snapshot(createWriteStream(path), { onProgress: (seen) => (last = seen) }));
        const { bytes, keyCount } = await inspectSnapshot(path);
        assert.deepEqual(last, { bytes, total: bytes });
        assert.equal(keyCount, 160);
      });

      it('does not take a slow reader for a stall', async () => {
        const into = once(() => sleep(2500));
        await ask(0, (member) => member.snapshot(into, { stallMs: 2000 }));
        assert.equal(into.writableFinished, true);
      });

      it("fails with the reader's own error, or the reason for an abort", async () => {
        const cause = new Error('no certificate of mine');
        const failing = once(() => Promise.reject(cause));
        await assert.rejects(
          ask(0, (member) => member.snapshot(failing)),
          cause,
        );

        const controller = new AbortController();
        const aborting = once(async () => controller.abort(cause));
        await assert.rejects(
          ask(0, (member) => member.snapshot(aborting, controller)),
          cause,
        );
      });

      it('fails when etcd freezes, which then counts as down', async () => {
        const into = once(() => rig.signalEtcd(0, 'SIGSTOP'));
        try {
          await refusal(
            ask(0, (member) => member.snapshot(into, { stallMs: 1000 })),
            'ETCD_DOWN',
            /stalled/,
          );
          await refusal(ask(0, status), 'ETCD_DOWN', /silent/);
        } finally {
          await rig.signalEtcd(0, 'SIGCONT');
        }
      });

      it('fails, and does not end the stream, when SSH is cut or etcd is killed', async () => {
        for (const fault of ['cutSsh', 'killEtcd']) {
          await until(() => ask(0, status));
          const into = once(() => rig.lab.hosts[0][fault]());
          await assert.rejects(
            ask(0, (member) => member.snapshot(into)),
            { transient: true },
          );
          assert.equal(into.writableEnded, false);
        }
      });
    });

    describe('with a password', () => {
      const rig = useLab({ etcd, hosts: 2, auth: true, etcdEnv: { ETCD_AUTH_TOKEN_TTL: 1 } });
      const { ask } = rig;

      it('gives its status and a snapshot to root, and goes on after the token expires', async () => {
        await ask(0, async (member) => {
          assert.equal((await member.status()).hasQuorum, true);
          await sleep(2500);
          assert.match(await member.probeWrite('/probe'), /^[0-9]+$/);
          assert.equal((await savedSnapshot(member)).authEnabled, true);
        });
      });

      it('refuses no password and a wrong one for good, without showing it', async () => {
        await refusal(ask(0, status, { spec: undefined }), 'ETCD_AUTH_FAILED', /no user was given.*spec\.client/);
        await refusal(ask(0, savedSnapshot, { spec: undefined }), 'ETCD_AUTH_FAILED', /no user was given/);
        const spec = { username: 'root', password: await secretFile('hunter2') };
        const error = await refusal(ask(0, status, { spec }), 'ETCD_AUTH_FAILED', /that password/);
        assert.equal(error.transient, false);
        assert.doesNotMatch(error.message, /hunter2/);
      });

      it('names a user who may read and write everything, but lacks the root role', async () => {
        await rig.lab.etcdctl(['user', 'add', 'app:secret']);
        await rig.lab.etcdctl(['role', 'add', 'app']);
        await rig.lab.etcdctl(['role', 'grant-permission', 'app', 'readwrite', '', '--prefix']);
        await rig.lab.etcdctl(['user', 'grant-role', 'app', 'app']);
        const spec = { username: 'app', password: await secretFile('secret') };
        await refusal(ask(0, status, { spec }), 'ETCD_AUTH_FAILED', /"app" does not have the root role/);
      });

      it("removes, adds and promotes a member, each harmlessly twice, and hears from the learner with a voter's token", async () => {
        const [first, second] = rig.lab.hosts;
        const change = (act) => waitingOut(() => ask(0, act));
        const twice = async (act) => [await change(act), await change(act)];

        const { memberId } = await ask(1, status);
        await twice((member) => member.remove(memberId));
        await second.wipe();
        const [learner, again] = await twice((member) => member.addLearner([second.peerUrl]));
        assert.deepEqual(again, learner);
        assert.deepEqual(learner, { id: learner.id, name: '', peerUrls: [second.peerUrl], isLearner: true });

        await refusal(
          ask(0, (member) => member.addLearner([second.clientUrl])),
          'ETCD_REFUSED',
          /too many learner/,
        );
        await refusal(
          ask(0, (member) => member.promote(memberId)),
          'ETCD_REFUSED',
          /no such member/,
        );
        await refusal(
          ask(0, (member) => member.promote(learner.id)),
          'ETCD_BUSY',
          /in sync with leader/,
        );

        const joining = { ...QUICK_ETCD, ETCD_INITIAL_CLUSTER_STATE: 'existing' };
        await second.writeEnvFile(environmentFile(second, [first, second], joining));
        await second.startEtcd();
        const own = await until(() => ask(1, status));
        assert.deepEqual(
          [own.memberId, own.isLearner, own.hasQuorum, own.members],
          [learner.id, true, false, undefined],
        );
        // Later releases want a token for a learner's status, as these do for its keys, and a learner issues none.
        const seen = [{ key: Buffer.from('/seen'), value: Buffer.alloc(0) }];
        await change((member) => member.keys.put(seen, { onlyIfMissing: false }));
        const keysOf = async (member) => (await member.keys.pages().next()).value.map(({ key }) => String(key));
        await until(async () => (await waitingOut(() => ask(1, keysOf))).includes('/seen'));
        const unheardOf = { username: 'root', password: await secretFile('hunter2') };
        await refusal(ask(1, keysOf, { spec: unheardOf }), 'ETCD_BUSY', /it is a learner, and no voter/);

        await twice((member) => member.promote(learner.id));
        assert.deepEqual(
          (await ask(0, status)).members.map(({ isLearner }) => isLearner),
          [false, false],
        );
      });

      it('answers without a quorum, when nobody can log in', async () => {
        await rig.lab.hosts[1].killEtcd();
        assert.equal((await ask(0, status)).hasQuorum, false);
      });
    });

    describe('with mutual TLS', () => {
      const rig = useLab({ etcd, hosts: 1, tls: true });
      const { ask } = rig;
      const issue = (...args) => rig.lab.tls.authority.issue(...args);
      const pair = ({ cert, key }) => ({ certFile: cert, keyFile: key });
      const asSpec = ({ cert, key }) => ({ cert: { file: cert }, key: { file: key } });

      it('uses the first pair on the host that exists, is unexpired and may act as a client', async () => {
        const unfit = [
          { certFile: '/no/such $(file).crt', keyFile: '/no/such.key' },
          pair(await issue('old', { expired: true })),
          pair(await issue('server', { usages: ['serverAuth'] })),
          { ...pair(await issue('mixed')), keyFile: rig.lab.tls.key },
        ];
        assert.equal((await ask(0, status, { tls: { keyPairs: [...unfit, pair(rig.lab.tls)] } })).hasQuorum, true);
        const why = /wants a client certificate.*expired at.*not for client use.*does not match its key.*spec\.client/;
        await refusal(ask(0, status, { tls: { keyPairs: unfit } }), 'ETCD_TLS_FAILED', why);
      });

      it("lends no certificate to another cluster's Host of the same name, paths and URL", async () => {
        const [{ clientUrl: url, tls }] = rig.lab.hosts;
        const endpoint = { url, tls: { serverNames: [], caFile: tls.ca, keyPairs: [pair(tls)] } };
        const [namesake] = rig.lab.documents();
        namesake.spec.ssh.knownHosts = await secretFile('');
        await clientTls(rig.shell(0), endpoint);
        await refusal(clientTls(rig.pool.shell(namesake), endpoint), 'HOST_KEY_UNKNOWN');
      });

      it("prefers the spec's files to the host's", async () => {
        const spec = { ca: { file: rig.lab.tls.ca }, ...asSpec(rig.lab.tls) };
        assert.equal((await ask(0, status, { spec, tls: { caFile: '/no/such', keyPairs: [] } })).hasQuorum, true);
      });

      it('refuses for good a server of another CA, and a client of one', async () => {
        const other = await makeAuthority();
        const error = await refusal(
          ask(0, status, { tls: { caFile: other.cert } }),
          'ETCD_TLS_FAILED',
          /cannot be trusted/,
        );
        assert.equal(error.transient, false);
        const spec = asSpec(await other.issue('stranger'));
        await refusal(ask(0, status, { spec }), 'ETCD_TLS_FAILED', /does not accept the client certificate/);
      });

      it("trusts the host's own certificate when no CA is named, and no other", async () => {
        assert.equal((await ask(0, status, { tls: { caFile: undefined } })).hasQuorum, true);
        const tls = { caFile: undefined, keyPairs: [pair(rig.lab.tls)] };
        await refusal(ask(0, status, { tls }), 'ETCD_TLS_FAILED', /cannot be trusted/);
      });

      it('leaves no socket behind', async () => {
        const { TMPDIR } = process.env;
        const folder = (process.env.TMPDIR = scratchDir());
        try {
          await ask(0, status);
        } finally {
          if (TMPDIR === undefined) delete process.env.TMPDIR;
          else process.env.TMPDIR = TMPDIR;
        }
        assert.deepEqual(readdirSync(folder), []);
      });

      it('checks the names in a certificate, and accepts addresses alone without a warning', async () => {
        const [host] = rig.lab.hosts;
        const serve = async (names) => {
          const issued = await issue('renewed', names);
          await copyFile(issued.cert, host.tls.cert);
          await copyFile(issued.key, host.tls.key);
        };
        await serve({ names: ['etcd.example'] });
        await refusal(ask(0, status), 'ETCD_TLS_FAILED', /is for DNS:etcd\.example, not for 127\./);
        assert.equal((await ask(0, status, { tls: { serverNames: ['other', 'etcd.example'] } })).hasQuorum, true);

        const warnings = [];
        const keep = (warning) => warnings.push(warning);
        process.on('warning', keep);
        await serve({ names: [], addresses: [host.address] });
        assert.equal((await ask(0, status)).hasQuorum, true);
        process.off('warning', keep);
        assert.deepEqual(warnings, []);
      });

      it("takes the certificate's common name as the user once authentication is on", async () => {
        for (const command of ['user add root:secret', 'role add root', 'user grant-role root root', 'auth enable']) {
          await rig.lab.etcdctl(command.split(' '));
        }
        const spec = asSpec(await issue('root'));
        assert.equal((await ask(0, status, { spec })).hasQuorum, true);
        assert.equal((await ask(0, savedSnapshot, { spec })).authEnabled, true);
        await refusal(ask(0, status, { spec: asSpec(rig.lab.tls) }), 'ETCD_AUTH_FAILED', /"client"/);
      });
    });
  });
}

describe('certificates on a host', () => {
  const rig = useLab({ etcd: false, hosts: 1 });
  const [soon, later] = [new Date('2045-01-02T03:04:05Z'), new Date('2046-01-02T03:04:05Z')];
  const joined = async (...files) => {
    const path = join(scratchDir(), `it's a $(bundle).pem`);
    await writeFile(path, Buffer.concat(await Promise.all(files.map((file) => readFile(file)))));
    return path;
  };

  it('last as long as the leaf of a chain, and as the longest-lived CA of a bundle', async () => {
    const [old, current] = [await makeAuthority({ expired: true }), await makeAuthority({ notAfter: later })];
    const leaf = await current.issue('leaf', { notAfter: soon });
    const files = [await joined(leaf.key, leaf.cert, current.cert), await joined(old.cert, current.cert)];
    const read = await readCertificates(rig.shell(0), files);
    assert.deepEqual(
      read.map(({ file, notAfter }) => [file, notAfter]),
      [
        [files[0], soon.toISOString()],
        [files[1], later.toISOString()],
      ],
    );
  });

  it('are each named when missing or not certificates', async () => {
    const reading = readCertificates(rig.shell(0), ['/no/such.crt', rig.lab.hosts[0].envFile]);
    await refusal(reading, 'CERTIFICATE_UNREADABLE', /no\/such\.crt is missing.*\n.*etcd\.env holds no PEM/);
  });
});
