import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { PassThrough, Readable, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { until } from '../lab/index.js';
import { assertFails, assertWorks, collector, forEachTransport, loginsAt } from '../support/ssh.js';

const WAIT_FOR_FILE = 'echo started >>"$1.started"; until [ -e "$1" ]; do sleep 0.1; done';

forEachTransport('running a script over SSH', (ssh) => {
  it('keeps output, errors and the exit code apart, call after call', async () => {
    const shell = ssh.shell(await ssh.sshd());
    assert.deepEqual(await shell.run('printf out; printf "err\\n\\n" >&2; cd /; x=1; export x; exit 255'), {
      code: 255,
      stdout: 'out',
      stderr: 'err\n\n',
    });
    assert.equal((await shell.run('kill -KILL $$')).code, 137);
    assert.equal((await shell.run('if then')).code, 2);
    assert.equal((await shell.run('cat; echo "$x" $#; test "$PWD" != / && echo home')).stdout, ' 0\nhome\n');
  });

  it('takes a long script, and arguments and input that hold anything, and shows none of them in ps', async () => {
    const shell = ssh.shell(await ssh.sshd());
    const args = [
      '',
      '-n',
      '~',
      'a  b',
      `'"\\`,
      '$(touch x) `y` !z %s',
      'line\n\r\n',
      '\x01\x7f é 日本',
      'x'.repeat(1e5),
    ];
    const script = `${"# it's padding\n".repeat(1500)}printf '%s|' "$@"; cat`;
    assert.equal((await shell.run(script, { args, stdin: args[5] })).stdout, `${args.join('|')}|${args[5]}`);
    for (const stdin of ['a\0b', 'é'.repeat(200_000)]) assert.equal((await shell.run('cat', { stdin })).stdout, stdin);

    const word = randomBytes(8).toString('hex');
    const { stdout } = await shell.run(`cat /proc/[0-9]*/cmdline; env # ${word}`, { args: [word], stdin: word });
    assert.ok(stdout.includes('sshd') && !stdout.includes(word));
  });

  for (const login of ['/bin/bash', '/bin/dash']) {
    it(`keeps what a ${login} login prints out of text and binary results`, async () => {
      const noise = 'printf "noise \\377"; printf "more noise" >&2';
      const config = [
        `Banner ${ssh.write('banner', 'Keep out')}`,
        `ForceCommand ${noise}; eval "$SSH_ORIGINAL_COMMAND"`,
      ];
      const server = await ssh.sshd({ shell: login, config, env: { LC_ALL: 'xx_XX.UTF-8', PATH: '/usr/bin:/bin' } });
      writeFileSync(join(server.home, '.bashrc'), noise);
      const shell = ssh.shell(server);
      await assertWorks(shell);
      assert.match(
        (await shell.run('echo "$LC_ALL $PATH"')).stdout,
        /^C \/usr\/bin:\/bin:.*\/usr\/local\/bin.*:\/sbin/,
      );

      const [bytes, stdout] = [randomBytes(6_000_000), collector()];
      const result = await shell.run('cat', { stdin: Readable.from([bytes]), stdout });
      assert.deepEqual(result, { code: 0, stdout: '', stderr: '' });
      assert.ok((await stdout.bytes()).equals(bytes));
    });
  }

  it('never runs input that the script left unread, nor gives a late writer to the next call', async () => {
    const server = await ssh.sshd();
    const shell = ssh.shell(server);
    const trap = `touch ${server.home}/ran\n`.repeat(100);
    const endless = new Readable({ read: () => endless.push(trap) });
    assert.equal((await shell.run('exit 3', { stdin: endless })).code, 3);
    assert.equal((await shell.run('exit 4', { stdin: trap })).code, 4);
    assert.equal((await shell.run('{ sleep 0.2; echo late; } &')).stdout, 'late\n');
    assert.ok(endless.destroyed && !existsSync(join(server.home, 'ran')));
  });

  it('fails when its input or its output fails', async () => {
    const shell = ssh.shell(await ssh.sshd());
    await assert.rejects(shell.run('cat', { stdin: createReadStream('/nonexistent') }), { code: 'ENOENT' });

    const [stdin, stdout] = [new PassThrough(), new PassThrough()];
    stdout.once('data', () => stdin.destroy(new Error('bad sector')));
    stdin.write('some');
    await assert.rejects(shell.run('cat', { stdin, stdout }), /bad sector/);

    const full = new Writable({ write: (_chunk, _encoding, done) => done(new Error('disk full')) });
    await assert.rejects(shell.run('yes', { stdout: full }), /disk full/);
    await assertWorks(shell);
  });

  it('reads its input no faster than the script does, and stops at an abort', async () => {
    const shell = ssh.shell(await ssh.sshd());
    let sent = 0;
    const stdin = new Readable({ read: () => stdin.push(Buffer.alloc(65_536, sent++)) });
    const [abort, stdout] = [new AbortController(), new PassThrough()];
    stdout.once('data', () => abort.abort(new Error('cancelled')));
    const running = shell.run('sleep 0.5; echo; sleep 600', { stdin, stdout, signal: abort.signal });
    await assert.rejects(running, /cancelled/);
    assert.ok(sent * 65_536 < 16_000_000, `${sent} chunks were read`);
    await assert.rejects(shell.run(':', { signal: abort.signal }), /cancelled/);
    await assertWorks(shell);
  });

  it('runs a script beside a tunnel that came first, under MaxSessions 1 and a slow login', async () => {
    const server = await ssh.sshd({
      config: ['MaxSessions 1', 'ForceCommand sleep 0.3; eval "$SSH_ORIGINAL_COMMAND"'],
    });
    const shell = ssh.shell(server);
    const [tunnel] = await Promise.all([shell.dial(server.address, server.port), assertWorks(shell)]);
    tunnel.destroy();
  });

  it('serves many short calls while long ones fill MaxSessions 2', async () => {
    const server = await ssh.sshd({ config: ['MaxSessions 2', 'MaxStartups 2'] });
    const [shell, gate] = [ssh.shell(server), join(server.home, 'gate')];
    const long = [1, 2, 3].map(() => shell.run(WAIT_FOR_FILE, { args: [gate] }));
    const numbers = Array.from({ length: 40 }, (_, index) => String(index));
    const short = await Promise.all(numbers.map((number) => shell.run('printf %s "$1"', { args: [number] })));
    assert.deepEqual(
      short.map(({ stdout }) => stdout),
      numbers,
    );
    writeFileSync(gate, '');
    for (const { code } of await Promise.all(long)) assert.equal(code, 0);
  });

  it('says so when the account has no shell, or sshd allows no session', async () => {
    const server = await ssh.sshd({ config: ['ForceCommand echo This account is closed; exit 1'] });
    const { findings } = await assertFails(ssh.shell(server).run(':'), 'SSH_NO_SHELL');
    assert.ok(findings[0].log.includes('This account is closed'));
    await assertFails(ssh.shell(await ssh.sshd({ config: ['MaxSessions 0'] })).run(':'), 'SSH_NO_SHELL');
  });
});

forEachTransport('SSH connections', (ssh) => {
  it('are made on first use, shared, and closed when idle', async () => {
    const server = await ssh.sshd();
    const pool = ssh.pool({ idleMs: 200 });
    const shells = ['a', 'b', 'c'].map((name) => pool.shell(ssh.host(server, {}, name)));
    assert.equal(loginsAt(server), 0);
    await Promise.all(shells.map(assertWorks));
    assert.equal(loginsAt(server), 1);
    await until(() => /Disconnected from|Connection (closed|reset) by/.test(server.log()));
    await assertWorks(shells[0]);
    assert.equal(loginsAt(server), 2);
  });

  it('report a cut as an unknown outcome, never run the script again, and come back with sshd', async () => {
    const server = await ssh.sshd();
    const [shell, gate] = [ssh.shell(server), join(server.home, 'gate')];
    const running = shell.run(`${WAIT_FOR_FILE}; echo finished >>"$1.started"`, { args: [gate] });
    const lost = assertFails(running, 'SSH_CONNECTION_LOST', { transient: true });
    await until(() => existsSync(`${gate}.started`));
    await server.stop();
    assert.equal((await lost).findings[0].host, 'etcd-1');
    await assertFails(shell.run(':'), 'HOST_UNREACHABLE', { transient: true });

    await server.start();
    await shell.run('touch "$1"; until grep -q finished "$1.started"; do sleep 0.1; done', { args: [gate] });
    assert.equal(readFileSync(`${gate}.started`, 'utf8'), 'started\nfinished\n');
  });

  it('outlast a silent script, but not a silent link', async function () {
    this.timeout(40_000);
    const server = await ssh.sshd();
    const sockets = [];
    const port = await ssh.listen((near) => {
      const far = connect(server.port, server.address).on('error', () => {});
      sockets.push(near.once('close', () => far.destroy()).pipe(far), far.pipe(near));
    });
    const knownHosts = { file: ssh.write('known_hosts', `* ${server.hostKeys[0].publicKey}`) };
    const shell = ssh
      .pool({ stallMs: 2000 })
      .shell(ssh.host({ ...server, address: '127.0.0.1', port }, { knownHosts }));
    assert.equal((await shell.run('sleep 2.5')).code, 0);
    for (const socket of sockets) socket.unpipe();
    await assertFails(shell.run(':'), 'SSH_CONNECTION_LOST', { transient: true });
    await assertWorks(shell);
  });

  it('give up on a port that never answers, or that always hangs up', async () => {
    for (const serve of [() => {}, (socket) => socket.destroy()]) {
      const host = ssh.hostAt('127.0.0.1', { port: await ssh.listen(serve), connectTimeout: '300ms' });
      await assertFails(ssh.pool().shell(host).run(':'), 'HOST_UNREACHABLE', { transient: true });
    }
  });

  it('end with the pool, even one that is still being made', async () => {
    const pool = ssh.pool();
    const port = await ssh.listen(() => void pool.close());
    const shell = pool.shell(ssh.hostAt('127.0.0.1', { port, connectTimeout: '1h' }));
    await assertFails(shell.run(':'), 'SSH_CONNECTION_LOST', { transient: true });
  });
});

forEachTransport('an SSH tunnel', (ssh) => {
  it('carries bytes both ways, to their end', async () => {
    const port = await ssh.listen((socket) => socket.pipe(socket));
    const tunnel = await ssh.shell(await ssh.sshd()).dial('127.0.0.1', port);
    const [bytes, received] = [randomBytes(8_000_000), collector()];
    tunnel.end(bytes).pipe(received, { end: false });
    await once(tunnel, 'close');
    assert.ok((await received.bytes()).equals(bytes));
  });

  it('fails, and does not just end, when the connection is cut', async () => {
    const server = await ssh.sshd();
    const tunnel = await ssh.shell(server).dial('127.0.0.1', await ssh.listen(() => {}));
    await Promise.all([assertFails(buffer(tunnel), 'SSH_CONNECTION_LOST', { transient: true }), server.cut()]);
  });

  it('tells a closed port from forwarding that sshd forbids', async () => {
    const open = await ssh.sshd();
    await assertFails(ssh.shell(open).dial(open.address, open.port + 1), 'PORT_CLOSED', { transient: true });
    for (const rule of ['AllowTcpForwarding no', 'PermitOpen 127.0.0.1:1']) {
      const shell = ssh.shell(await ssh.sshd({ config: [rule] }));
      await assertFails(shell.dial(open.address, open.port), 'SSH_FORWARDING_DISABLED');
    }
  });
});
