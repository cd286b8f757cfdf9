import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { needsSystemdLab, run, sshArgs, startSystemdLab, tools, until } from '../lab/index.js';
import { start } from '../lab/run.js';

describe('the systemd lab', function () {
  this.timeout(120_000);
  let lab, host;
  const ssh = (target, command, ...options) => run('ssh', [...options, ...sshArgs(lab, target), command]);

  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({
      etcd: '3.5',
      tls: true,
      spareHosts: 1,
      mounts: [{ from: tools.bin, to: '/opt/bin' }],
    });
    [host] = lab.hosts;
  });
  after(() => lab?.down());

  it("runs Debian's own unit, and gives ops a root that is nobody on the machine", async () => {
    assert.equal(await ssh(host, 'sudo -n systemctl is-enabled etcd'), 'enabled\n');
    assert.match(await lab.etcdctl(['endpoint', 'status']), /, 3\.5\./);
    assert.match(await host.sh('cat /proc/self/uid_map'), /^\s*0\s+100000\s/);
    assert.match(await host.sh('ip route'), /^10\.77\.0\.0\/24 .*\n$/);
    await assert.rejects(host.sh('test -e /opt/bin/temporal && touch /opt/bin/x'), /Read-only/);
  });

  it('keeps a killed etcd down until it is started', async () => {
    await host.killEtcd();
    assert.equal(await host.sh('systemctl show --property ActiveState --value etcd'), 'inactive\n');
    await host.startEtcd();
    assert.equal(await host.isEtcdRunning(), true);
    await lab.awaitHealthy();
  });

  it('keeps data, and a small disk, over a reboot', async () => {
    await lab.put('key', 'value');
    await host.sh('mkdir /srv/small && echo kept >/srv/small/file && touch /run/lost');
    await host.mountDisk('/srv/small', 1024 * 1024);
    await assert.rejects(host.sh('head -c 2M /dev/zero >/srv/small/filler'), /No space left/);
    await host.reboot();
    await lab.awaitHealthy();
    assert.deepEqual(await lab.dump(host), { key: 'value' });
    assert.equal(await ssh(host, 'test ! -e /run/lost && mountpoint -q /srv/small && cat /srv/small/file'), 'kept\n');
  });

  it('cuts a member off from its peers, and lets it back', async () => {
    await host.isolate([2380]);
    await assert.rejects(lab.etcdctl(['get', 'key', '--command-timeout=1s'], { host }), /deadline exceeded/);
    assert.equal(await ssh(host, 'hostname'), 'etcd-1\n');
    await host.rejoin();
    await lab.awaitHealthy();
  });

  it('cuts sessions, and refuses new ones only while sshd is stopped', async () => {
    const session = start('ssh', [...sshArgs(lab, host), 'echo in; sleep 600']);
    await until(() => session.output.stdout);
    await host.cutSsh();
    assert.equal((await session.done).code, 255);
    await host.stopSshd();
    await assert.rejects(ssh(host, 'true'), /Connection refused/);
    await host.startSshd();
    assert.equal(await ssh(host, 'echo back'), 'back\n');
  });

  it("leaves only a jump host's port 22 reachable", async () => {
    await lab.allowOnlyJump();
    await assert.rejects(ssh(host, 'true'), /Connection refused/);
    const proxy = `ProxyCommand=ssh -W %h:%p ${sshArgs(lab, lab.spareHosts[0]).join(' ')}`;
    assert.equal(await ssh(host, 'hostname', '-o', proxy), 'etcd-1\n');
    await lab.awaitHealthy();
    await lab.allowAll();
    assert.equal(await ssh(host, 'hostname'), 'etcd-1\n');
  });

  // Another run's lab may start the moment this one is down, so it looks only for what is this lab's alone.
  it('leaves neither processes nor its folder behind', async () => {
    const namespace = (await host.sh('readlink /proc/1/ns/pid')).trim();
    const [init] = (await run('lsns', ['--noheadings', '--output', 'PID', namespace.replace(/\D/g, '')])).match(/\d+/);
    await lab.down();
    assert.equal(await readFile(join('/proc', init, 'cmdline'), 'utf8').catch(() => ''), '');
    assert.equal(existsSync(lab.dir), false);
  });
});
