import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { makeKey, run, scratchDir, until } from '../lab/index.js';
import {
  assertFails,
  assertMentions,
  assertWorks,
  forEachTransport,
  loginsAt,
  loginTo,
  useSshFixture,
} from '../support/ssh.js';

const TIGHT = ['MaxSessions 2', 'MaxStartups 2'];

const block = (alias, { address, port, user, privateKey, knownHosts }, more = '') =>
  `Host ${alias}\n HostName ${address}\n Port ${port}\n User ${user}\n IdentityFile ${privateKey}\n UserKnownHostsFile ${knownHosts}\n ${more}\n`;

forEachTransport('the route to a host', (ssh) => {
  it('comes from ~/.ssh/config, where the Host does not say', async () => {
    const server = await ssh.sshd();
    const included = ssh.write('.ssh/conf.d/db', block('db-* !db-old', { ...server, port: 1 }));
    ssh.write('.ssh/config', `Include ${included.replace(/db$/, '*')}\nHost *\n User nobody\n`);
    await assertWorks(ssh.pool().shell(ssh.hostAt('db-1', { port: server.port })));
  });

  it('leads three hosts through one connection to a bastion with MaxSessions 2 and MaxStartups 2', async () => {
    const [bastion, ...servers] = await Promise.all([0, 1, 2, 3].map(() => ssh.sshd({ config: TIGHT })));
    const pool = ssh.pool();
    const shells = servers.map((server) => pool.shell(ssh.host(server, { jump: [loginTo(bastion)] })));
    await Promise.all(shells.flatMap((shell) => Array.from({ length: 10 }, () => assertWorks(shell))));
    assert.equal(loginsAt(bastion), 1);

    await bastion.cut();
    for (const shell of shells) await until(() => shell.run(':'));
    assert.equal(loginsAt(bastion), 2);
  });

  it('queues when other clients use up MaxStartups', async () => {
    const server = await ssh.sshd({ config: ['MaxStartups 1'] });
    await Promise.all([1, 2, 3, 4].map(() => assertWorks(ssh.shell(server))));
  });

  it('follows a chain of ProxyJump hosts, also one that runs no commands', async () => {
    const [outer, inner, server] = await Promise.all([ssh.sshd({ config: ['MaxSessions 0'] }), ssh.sshd(), ssh.sshd()]);
    const text = block('db', server, `ProxyJump outer,inner:${inner.port}`) + block('outer', outer);
    const config = { file: ssh.write('config', text + block('inner', { ...inner, port: 1 })) };
    await assertWorks(ssh.pool().shell(ssh.hostAt('db', { config })));
    assert.deepEqual([outer, inner, server].map(loginsAt), [1, 1, 1]);
  });

  it('checks each hop under its own name, and says which one failed', async () => {
    const [bastion, server] = await Promise.all([ssh.sshd(), ssh.sshd()]);
    const [jump, empty] = [loginTo(bastion), { file: ssh.write('empty', '') }];
    const failure = (settings, ...expected) => assertFails(ssh.shell(server, settings).run(':'), ...expected);

    const atJump = await failure({ jump: [{ ...jump, knownHosts: empty }] }, 'HOST_KEY_UNKNOWN');
    assertMentions(atJump, 'on etcd-1', `jump host ${bastion.address}`, bastion.knownHostsText.trim());
    assertMentions(
      await failure({ jump: [jump], knownHosts: empty }, 'HOST_KEY_UNKNOWN'),
      server.knownHostsText.trim(),
    );
    assertMentions(await failure({ jump: [{ ...jump, privateKey: undefined }] }, 'SSH_AUTH_FAILED'), 'jump host');
    await server.stop();
    assertMentions(await failure({ jump: [jump] }, 'HOST_UNREACHABLE', { transient: true }), server.address, 'refused');
    const closed = await ssh.sshd({ config: ['AllowTcpForwarding no'] });
    assertMentions(await failure({ jump: [loginTo(closed)] }, 'SSH_FORWARDING_DISABLED'), closed.address);
  });

  it('is refused when the configuration is missing, wrong or circular', async () => {
    const circle = 'Host a\n ProxyJump b\nHost b\n ProxyJump a\nHost *\n ProxyJump a';
    for (const file of ['/nonexistent', ssh.write('port', 'Port twenty'), ssh.write('circle', circle)]) {
      const shell = ssh.pool().shell(ssh.hostAt('127.0.0.1', { config: { file } }));
      await assertFails(shell.run(':'), 'SSH_CONFIG_INVALID');
    }
  });
});

describe('what only OpenSSH can do', () => {
  const ssh = useSshFixture('system');

  it('logs in with user and host certificates, which the builtin transport points out', async () => {
    const [authority, key, hostKey] = await Promise.all([makeKey(), makeKey(), makeKey()]);
    const sign = (...args) => run('ssh-keygen', ['-s', authority.privateKey, '-I', 'test', ...args]);
    await sign('-h', '-n', 'db', hostKey.publicKeyFile);
    const config = [`TrustedUserCAKeys ${authority.publicKeyFile}`, `HostCertificate ${hostKey.privateKey}-cert.pub`];
    const server = await ssh.sshd({ hostKeys: [hostKey], config });
    await sign('-n', server.user, key.publicKeyFile);
    const privateKey = { file: key.privateKey };
    const withUserCertificate = ssh.shell(server, { privateKey, transport: 'builtin' });
    assertMentions(await assertFails(withUserCertificate.run(':'), 'SSH_AUTH_FAILED'), 'ssh.transport: system');

    ssh.write('.ssh/config', 'HostKeyAlias db');
    const knownHosts = { file: ssh.write('authorities', `@cert-authority * ${authority.publicKey}\n`) };
    await assertWorks(ssh.shell(server, { privateKey, knownHosts }));
    const withHostCertificate = ssh.shell(server, { knownHosts, transport: 'builtin' });
    assertMentions(await assertFails(withHostCertificate.run(':'), 'HOST_KEY_UNKNOWN'), 'ssh.transport: system');
  });

  it('runs a ProxyCommand, which the builtin transport refuses', async () => {
    const [bastion, server] = await Promise.all([ssh.sshd(), ssh.sshd()]);
    const proxy = `ProxyCommand ssh -F ${ssh.write('inner', block('bastion', bastion))} -W %h:%p bastion`;
    ssh.write('.ssh/config', proxy);
    await assertWorks(ssh.shell(server));
    assert.equal(loginsAt(bastion), 1);
    const builtin = ssh.shell(server, { transport: 'builtin' });
    assertMentions(await assertFails(builtin.run(':'), 'SSH_NEEDS_OPENSSH'), 'ssh.transport: system');
  });

  it('needs the ssh program, which the builtin transport does not', async () => {
    const [server, { PATH }] = [await ssh.sshd(), process.env];
    process.env.PATH = scratchDir();
    await assertFails(ssh.shell(server).run(':'), 'SSH_PROGRAM_MISSING');
    await assertWorks(ssh.shell(server, { transport: 'builtin' }));
    process.env.PATH = PATH;
  });

  it('refuses an address that OpenSSH would read as an option or a command', async () => {
    for (const address of ['-oProxyCommand=false', '$(false)']) {
      await assertFails(ssh.pool().shell(ssh.hostAt(address)).run(':'), 'SSH_CONFIG_INVALID');
    }
  });

  it('leaves no connection and no file behind when Refloat is killed', async () => {
    const [server, TMPDIR] = [await ssh.sshd(), scratchDir()];
    const program = `
      import { SshPool } from '${new URL('../../src/activities/ssh/pool.js', import.meta.url)}';
      await new SshPool().shell(${JSON.stringify(ssh.host(server))}).run('echo; sleep 600', { stdout: process.stdout });`;
    const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', program], {
      env: { ...process.env, TMPDIR },
    });
    const folders = () => readdirSync(TMPDIR).filter((name) => name.startsWith('refloat-ssh-'));
    await once(child.stdout, 'data');
    const whileRunning = folders();
    child.kill('SIGKILL');
    await until(() => /Disconnected from|Connection (closed|reset) by/.test(server.log()));
    assert.deepEqual([whileRunning.length, folders().length], [1, 0]);
  });
});
