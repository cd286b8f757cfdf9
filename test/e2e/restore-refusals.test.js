import assert from 'node:assert/strict';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { knownHostsLine, makeKey, startLoopbackLab, until } from '../lab/index.js';
import {
  asColleague,
  assertAsBefore,
  assertExit,
  assertServes,
  expectExit,
  fileWith,
  findingOf,
  moveOn,
  saveBase,
} from '../support/cluster.js';
import { after as afterStep, RESTORE, restoreUpTo } from '../support/faults.js';
import { damagedBase, expectRefusal } from '../support/restore-refusals.js';
import { copyDbFile, QUICK_ETCD, saveSnapshot } from '../support/snapshots.js';

describe('a restore that is refused', function () {
  this.timeout(180_000);
  let lab, earlier, foreign;
  before(async () => {
    const other = await startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD });
    await other.put('foreign', 'key');
    foreign = { newer: await saveSnapshot(other), db: await copyDbFile(other) };
    await other.down();
    lab = await startLoopbackLab({ etcd: '3.4', tls: true, etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  beforeEach(async () => (earlier = await moveOn(lab)));
  after(() => lab?.down());

  const refused = (codes, ...args) => expectRefusal(lab, earlier, codes, ...args);
  const from = (snapshot, ...more) => ['restore', '--snapshot', snapshot, '--yes', ...more];

  it('refuses a snapshot with a flipped byte', async () => {
    const flipped = damagedBase(lab, (bytes) => bytes.fill(bytes[9000] ^ 1, 9000, 9001));
    await refused('SNAPSHOT_CORRUPT', ...from(flipped));
  });

  it('refuses a blank snapshot name, and a restore with no source', async () => {
    assert.equal((await lab.refloat(...from(' '))).code, 2);
    await refused('SOURCE_NEEDED', 'restore', '--yes');
  });

  it('refuses a snapshot from a newer etcd and from another cluster, saying both at once', async () => {
    await refused(['SNAPSHOT_TOO_NEW', 'SNAPSHOT_OF_OTHER_CLUSTER'], ...from(foreign.newer));
  });

  it('refuses a copied db file without its flag', async () => {
    await refused('SNAPSHOT_NO_CHECKSUM', ...from(foreign.db));
  });

  it('shows the plan and refuses, with no terminal and no --yes', async () => {
    const { plan } = await refused('CONFIRMATION_REQUIRED', 'restore', '--snapshot', 'base');
    assert.equal(plan.hosts.length, 3);
  });

  it('refuses a wrong key on one host and a changed host key on another', async () => {
    const stranger = await makeKey('ed25519');
    const { address, sshPort } = lab.hosts[1];
    writeFileSync(join(lab.dir, 'changed_hosts'), knownHostsLine(address, sshPort, stranger));
    const file = fileWith(lab, ([first, second]) => {
      first.spec.ssh.privateKey.file = stranger.privateKey;
      second.spec.ssh.knownHosts.file = join(lab.dir, 'changed_hosts');
    });
    await refused(['SSH_AUTH_FAILED', 'HOST_KEY_CHANGED'], ...RESTORE, '-f', file);
  });

  it('refuses a member that is not in the file', async () => {
    const report = await refused(
      'MEMBER_NOT_IN_FILE',
      ...RESTORE,
      '-f',
      fileWith(lab, (hosts) => hosts.pop()),
    );
    assert.match(report.findings[0].remedy, /--without etcd-3/);
  });

  it('refuses an expired certificate', async () => {
    const [host] = lab.hosts;
    await host.issueCertificate({ expired: true });
    const report = await expectExit(lab, 2, ...RESTORE).finally(() => host.issueCertificate());
    assert.equal(findingOf(report, 'CERTIFICATE_EXPIRED').host, host.name);
    await assertAsBefore(lab, earlier);
  });

  it('names each host that has no restore tool, when there is none to lend', async () => {
    const rename = (from, to) => lab.hosts.forEach(({ bin }) => renameSync(join(bin, from), join(bin, to)));
    rename('etcdctl', 'hidden');
    const { findings } = await refused('RESTORE_TOOL_MISSING', ...RESTORE).finally(() => rename('hidden', 'etcdctl'));
    assert.equal(findings.length, 3);
  });

  it('leaves out a possible quorum only when a person states that it is fenced', async () => {
    await refused('QUORUM_LEFT_OUT', ...RESTORE, '--without', 'etcd-2', '--without', 'etcd-3');
  });

  it('no member is stopped or removed unless those left keep quorum', async () => {
    await lab.hosts[2].killEtcd();
    const report = await expectExit(lab, 2, 'member', 'replace', 'etcd-1', '--yes').finally(() =>
      lab.hosts[2].startEtcd(),
    );
    assert.match(findingOf(report, 'QUORUM_AT_RISK').message, /etcd-3 is unknown.*1 of 3 voters/);
    await assertAsBefore(lab, earlier);
  });

  it('refuses a plan that has gone stale by the time it is approved', async () => {
    const { operation } = await expectExit(lab, 0, 'restore', '--snapshot', 'base', '--detach');
    const add = () => lab.etcdctl(['member', 'add', 'new', '--learner', '--peer-urls=https://127.0.0.1:1']);
    const [, id] = /Member +(\w+) added/.exec(await until(add));

    await expectExit(lab, 0, 'ops', 'approve');
    const report = await expectExit(lab, 2, 'ops', 'watch', operation).finally(() =>
      lab.etcdctl(['member', 'remove', id]),
    );

    assert.match(findingOf(report, 'PLAN_STALE').message, /members have changed/);
    await assertAsBefore(lab, earlier);
  });

  it('one operation changes a cluster at a time, whoever started it', async () => {
    const first = await restoreUpTo(lab, afterStep('build the new data beside the old'));
    const colleague = asColleague(lab, 'colleague');
    const rivals = [
      [lab, 'start', '--yes', '--take-over'],
      [colleague, ...RESTORE],
      [colleague, 'snapshot', 'save'],
    ];
    const refusals = [];
    for (const [who, ...args] of rivals) refusals.push(await expectExit(who, 2, ...args));
    await first.release();

    const { operation } = assertExit(await first.done, 0);
    for (const report of refusals) assert.ok(findingOf(report, 'OPERATION_IN_PROGRESS').message.includes(operation));
    await assertServes(lab, lab.saved);
  });
});

describe('a restore that was told to go ahead', function () {
  this.timeout(180_000);

  it("takes another cluster's db file, in folders whose names are shell and systemd syntax", async () => {
    const other = await startLoopbackLab({ hosts: 1, etcd: '3.4', etcdEnv: QUICK_ETCD });
    await other.put('foreign', 'key');
    const db = await copyDbFile(other).finally(other.down);
    const lab = await startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD });
    try {
      const [host] = lab.hosts;
      const odd = join(host.dir, `it's "$(touch gotcha)" \${HOME} %n *`);
      const settings = `ETCD_DATA_DIR='${odd.replaceAll("'", `'\\''`)}/data'\nETCD_WAL_DIR='${host.dir}/own wal'\n`;
      await host.killEtcd();
      await host.writeEnvFile(readFileSync(host.envFile, 'utf8') + settings);
      await host.startEtcd();
      await lab.awaitHealthy();
      await lab.put('own', 'key');
      const file = fileWith(lab, ([only]) => (only.spec.stateDir = `${odd}/state`));

      await expectExit(
        lab,
        0,
        'restore',
        '-f',
        file,
        '--snapshot',
        db,
        '--allow-db-file',
        '--allow-other-cluster',
        '-y',
      );
      await assertServes(lab, { foreign: 'key' });
      await expectExit(lab, 0, 'undo', '-f', file, '--yes');
      await assertServes(lab, { own: 'key' });
      assert.equal(await host.sh(`find '${lab.dir}' /gotcha -name gotcha 2>/dev/null || true`), '');
    } finally {
      await lab.down();
    }
  });
});
