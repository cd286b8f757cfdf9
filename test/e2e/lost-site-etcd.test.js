import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateIdentity } from 'age-encryption';
import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import { inParallel } from '../lab/run.js';
import { assertExit, expectExit, findingOf } from '../support/cluster.js';
import { before as justBefore, killRunner, restoreUpTo } from '../support/faults.js';
import { backUpTo, destroy, makeBlank, newLaptop, rebuilding } from '../support/lost-site.js';
import { failAt, resetTraps } from '../support/step-traps.js';

function inLab(title, options, tests) {
  describe(title, function () {
    this.timeout(240_000);
    const context = {};
    before(async function () {
      needsSystemdLab(this);
      context.lab = await startSystemdLab(options);
      await makeBlank(context.lab.spareHosts);
      await context.lab.put('treasure', 'kept');
    });
    after(() => context.lab?.down());
    tests(context);
  });
}

/** All that a rebuild may change on a host. */
const stateOf = (hosts) =>
  inParallel(hosts, (host) =>
    host.sh(`find /etc/default/etcd /etc/etcd /etc/systemd/system /var/lib/etcd -type l -print -o -type f -exec cksum {} + 2>&1 | sort
      systemctl is-enabled etcd; systemctl is-active etcd; ls /var/lib/refloat/permit /var/lib/refloat/files/* 2>/dev/null; true`),
  );

const trusting = async (lab, host) => {
  const ca = join(lab.dir, 'new-ca.crt');
  writeFileSync(ca, await host.sh(`cat ${host.tls.ca}`));
  lab.etcdctlEnv.ETCDCTL_CACERT = ca;
};

inLab(
  'rebuilding etcd on other hosts',
  { tls: true, spareHosts: 3, etcdEnv: { ETCD_SNAPSHOT_COUNT: 4242 } },
  (context) => {
    let lab, ageKey, blank, command;
    before(async () => {
      ({ lab } = context);
      ageKey = await backUpTo(lab, { include: ['/srv/runbook'] });
      for (const host of lab.hosts)
        await host.sh(`mkdir -p /srv/runbook && echo 'ask ${host.address}' >"/srv/runbook/it's.txt"`);
      const { next } = await expectExit(lab, 0, 'snapshot', 'save');
      assert.match(next.join('\n'), /lacks the key of \/etc\/etcd\/pki\/ca.crt/);
      await resetTraps({ hosts: lab.spareHosts });
      blank = await stateOf(lab.spareHosts);
      command = [...rebuilding(lab.hosts, lab.spareHosts), '--yes', '--timeout', 'heartbeat=3s'];
    });
    async function refusal(code, ...args) {
      const finding = findingOf(await expectExit(lab, 2, ...args), code);
      assert.deepEqual(await stateOf(lab.spareHosts), blank);
      return `${finding.host}: ${finding.message} ${finding.remedy}`;
    }

    it('is refused while the old members could still form a quorum', async () => {
      assert.match(await refusal('QUORUM_LEFT_OUT', ...command), /etcd-1, etcd-2, etcd-3.*--fenced/);
    });

    it('is refused on a host that holds data, and with a name that the backup does not know', async () => {
      const partly = rebuilding(lab.hosts.slice(1), lab.spareHosts);
      assert.match(await refusal('HOST_IN_USE', ...partly, '--yes'), /^etcd-1: It holds data of this cluster/);
      assert.match(await refusal('MAP_INVALID', ...command, '--map', 'ectd-1=10.77.0.99'), /Did you mean "?etcd-1/);
    });

    it('is refused with a wrong key, and on a host that lacks etcd', async () => {
      await destroy(lab.hosts);
      const right = readFileSync(ageKey);
      writeFileSync(ageKey, await generateIdentity());
      const report = await expectExit(lab, 2, ...command);
      writeFileSync(ageKey, right);
      assert.match(report.code, /^BACKUP_KEY_/);

      await lab.spareHosts[2].sh('mv /usr/bin/etcd /root/');
      assert.match(await refusal('UTILITY_MISSING', ...command), /^etcd-3: It has no etcd\. Install etcd 3\.4/);
      await lab.spareHosts[2].sh('mv /root/etcd /usr/bin/');
    });

    it('is refused on a host whose own etcd keeps its data elsewhere, running or not', async () => {
      const [host] = lab.spareHosts;
      const dropIn = '/etc/systemd/system/etcd.service.d';
      await host.sh(`mkdir -p ${dropIn} && install -d -o etcd /srv/own
        printf '[Service]\\nEnvironmentFile=\\nExecStart=\\nExecStart=/usr/bin/env -i /usr/bin/etcd --data-dir /srv/own\\n' >${dropIn}/own.conf
        systemctl daemon-reload && systemctl start --no-block etcd
        timeout 20 sh -c 'until ls /srv/own/member/wal/*.wal; do sleep 0.2; done'`);
      const refused = async () => findingOf(await expectExit(lab, 2, ...command), 'HOST_IN_USE');
      try {
        assert.match((await refused()).remedy, /Debian.*systemctl stop etcd/);
        await host.sh('systemctl stop etcd');
        assert.match((await refused()).message, /data, in \/srv\/own/);
        await host.sh(`rm -r /srv/own/* && systemd-run --unit=other /usr/bin/etcd --data-dir /srv/other
          timeout 20 sh -c 'until ls /srv/other/member; do sleep 0.2; done'`);
        assert.match((await refused()).message, /running etcd, as process/);
      } finally {
        await host.sh(`systemctl stop etcd other; rm -r ${dropIn}/own.conf /srv/own /srv/other
          systemctl daemon-reload; systemctl reset-failed`);
      }
    });

    it('shows its plan, with the new CA, and changes nothing', async () => {
      const file = readFileSync(lab.file, 'utf8');
      const { plan } = await expectExit(lab, 0, ...command, '--dry-run');
      assert.match(plan.warnings.join('\n'), /a new CA signs/);
      assert.match(plan.facts.find(({ label }) => label === 'Addresses').value, /10\.77\.0\.11 → 10\.77\.0\.14/);
      assert.deepEqual([await stateOf(lab.spareHosts), readFileSync(lab.file, 'utf8')], [blank, file]);
    });

    for (const step of ['write the settings and certificates', 'move the new data in']) {
      it(`leaves the hosts blank when "${step}" fails`, async () => {
        await failAt(lab.spareHosts[1], 'after', step);
        const report = await expectExit(lab, 1, ...command);
        await resetTraps({ hosts: lab.spareHosts });
        assert.equal(report.code, 'STEP_FAILED');
        assert.deepEqual(await stateOf(lab.spareHosts), blank);
      });
    }

    it('survives the loss of its worker and a reboot between the settings and the data', async () => {
      const file = readFileSync(lab.file, 'utf8');
      const moving = { ...lab, hosts: lab.spareHosts };
      const running = await restoreUpTo(moving, justBefore('build the new data beside the old'), command);
      await killRunner(lab, running);
      assert.equal(readFileSync(lab.file, 'utf8'), file, 'the file was rewritten before the restore had ended');
      await lab.spareHosts[0].reboot();
      assert.equal(await lab.spareHosts[0].isEtcdRunning(), false, 'it has started out of turn, with no data');
      await running.release();
      const { result } = assertExit(await lab.refloat(...command, '-o', 'json'), 0);
      assert.equal(result.authority, 'new');
    });

    it('lets the old clients in, keeps every setting and included file, and updates the file', async () => {
      const [host] = lab.spareHosts;
      await trusting(lab, host);
      assert.equal((await lab.dump(host)).treasure, 'kept');
      assert.match(await host.sh('cat /etc/default/etcd'), /ETCD_SNAPSHOT_COUNT="4242"/);
      assert.equal(await host.sh('cat /srv/runbook/*'), `ask ${host.address}\n`);
      assert.equal(
        await host.sh('stat -c "%U %a" /etc/etcd/pki /etc/etcd/pki/*.key'),
        'etcd 700\netcd 600\nroot 600\n',
      );
      assert.equal(readdirSync(lab.dir).filter((name) => name.startsWith('refloat.yaml.before-')).length, 1);
      assert.deepEqual((await expectExit(lab, 0, 'snapshot', 'save')).result.kept.missing, []);
    });
  },
);

inLab('rebuilding etcd from a backup that is not encrypted', { tls: true, spareHosts: 2, etcd: '3.4' }, (context) => {
  it('writes a unit from the saved settings, finds etcd elsewhere, and leaves a member out', async () => {
    const { lab } = context;
    const { next } = await expectExit(lab, 0, 'snapshot', 'save');
    assert.match(next.join('\n'), /lacks etcd's certificates and CA, since backup.encryption is not set/);
    await destroy(lab.hosts);
    await lab.spareHosts[1].sh('mv /usr/bin/etcd /usr/local/bin/ && userdel etcd && rm -r /var/lib/etcd');

    const laptop = await newLaptop(lab, {});
    const command = [...rebuilding(lab.hosts.slice(0, 2), lab.spareHosts), '--yes'];
    assert.match(findingOf(await expectExit(laptop, 2, ...command), 'HOST_UNREACHABLE').remedy, /--map etcd-3=ADDRESS/);
    const { result } = await expectExit(laptop, 0, ...command, '--without', 'etcd-3');
    assert.equal(result.keyCount, 1);
    const read = await lab.spareHosts[1]
      .sh(`cd /etc/etcd/pki && ETCDCTL_API=3 etcdctl --cacert ca.crt --cert etcd.crt --key etcd.key \
      --endpoints ${lab.spareHosts[0].clientUrl} get treasure --print-value-only`);
    assert.equal(read, 'kept\n');
  });
});
