import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { descendants, isAlive, makeAuthority, startLoopbackLab, startSshd, until } from '../lab/index.js';
import { run, start } from '../lab/run.js';
import { sshArgs } from '../lab/ssh.js';

describe('the loopback lab', function () {
  this.timeout(90_000);

  describe('with three plain hosts', () => {
    let lab, host;
    const ssh = (command) => run('ssh', [...sshArgs(lab, host), command]);
    before(async () => {
      lab = await startLoopbackLab();
      [host] = lab.hosts;
    });
    after(() => lab?.down());

    it("gives a login the host's own home and programs", async () => {
      await rm(join(host.bin, 'etcdutl'));
      const answer = await ssh('echo "$HOME"; command -v etcdctl; ls "${PATH%%:*}"');
      assert.deepEqual(answer.trim().split('\n'), [host.home, join(host.bin, 'etcdctl'), 'etcd', 'etcdctl']);
    });

    it('keeps data over a restart, and takes a repeated stop or start as harmless', async () => {
      await lab.put('-key', 'a value');
      const { start, stop } = lab.documents()[0].spec.etcd;
      await ssh(`${stop} && ${stop}`);
      assert.equal(await host.isEtcdRunning(), false);
      await Promise.all([ssh(start), ssh(start)]);
      await lab.awaitHealthy();
      assert.deepEqual(await lab.dump(host), { '-key': 'a value' });
    });

    it('starts an etcd that holds none of the locks of its caller', async () => {
      await host.killEtcd();
      await host.sh(`flock lock ${host.spec.etcd.start}`);
      await lab.awaitHealthy();
      assert.equal(await host.sh('flock --nonblock lock echo free'), 'free\n');
    });

    it('cuts sessions, and refuses new ones only while sshd is stopped', async () => {
      const session = start('ssh', [...sshArgs(lab, host), 'echo in; sleep 600']);
      await until(() => session.output.stdout);
      await host.cutSsh();
      assert.equal((await session.done).code, 255);
      await host.stopSshd();
      await assert.rejects(ssh('true'), /Connection refused/);
      await host.startSshd();
      assert.equal(await ssh('echo back'), 'back\n');
    });
  });

  for (const etcd of ['3.4', '3.5']) {
    it(`runs etcd ${etcd} with mutual TLS and a password`, async () => {
      const lab = await startLoopbackLab({ etcd, tls: true, auth: true });
      try {
        await lab.fill(1024 * 1024);
        assert.equal((await lab.digest({ host: 2 })).keys, 4);
        assert.match(await lab.etcdctl(['endpoint', 'status']), new RegExp(`, ${etcd}\\.`));
        delete lab.etcdctlEnv.ETCDCTL_USER;
        await assert.rejects(lab.put('key', 'value'), /permission denied/);
      } finally {
        await lab.down();
      }
    });
  }

  it('leaves no process and no folder when its owner is killed', async () => {
    const script = `
      const { startLoopbackLab } = await import(${JSON.stringify(new URL('../lab/index.js', import.meta.url))});
      console.log((await startLoopbackLab({ hosts: 1 })).dir);
      process.stdin.resume();`;
    const owner = start(process.execPath, ['--input-type=module', '-e', script], { input: null });
    const dir = await until(() => owner.output.stdout.trim(), { timeout: 60_000 });
    const etcd = Number(await readFile(join(dir, 'hosts/etcd-1/etcd.pid'), 'utf8'));
    const pids = [etcd, ...descendants(owner.child.pid).map(({ pid }) => pid)];
    owner.child.kill('SIGKILL');
    await until(() => !pids.some(isAlive));
    assert.equal(existsSync(dir), false);
  });

  it("starts an sshd of a test's own, with its settings and a password", async () => {
    const server = await startSshd({ user: 'ops', password: 'sesame', config: ['PubkeyAuthentication no'] });
    try {
      const askpass = join(server.dir, 'askpass');
      await writeFile(askpass, '#!/bin/sh\necho sesame\n', { mode: 0o755 });
      const env = { PATH: process.env.PATH, SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force' };
      const args = ['-o', 'BatchMode=no', ...sshArgs(server, { ...server, sshPort: server.port }), 'pwd'];
      assert.equal(await run('ssh', args, { env }), `${server.home}\n`);
      assert.match(server.log(), /Accepted password for ops/);
    } finally {
      await server.down();
    }
  });

  it('issues a certificate that has expired', async () => {
    const authority = await makeAuthority();
    const { cert } = await authority.issue('old', { expired: true });
    await assert.rejects(run('openssl', ['verify', '-CAfile', authority.cert, cert]), /certificate has expired/);
    assert.equal(new X509Certificate(await readFile(cert)).subject, 'CN=old');
  });
});
