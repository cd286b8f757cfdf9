import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { join as shellJoin } from 'shlex';
import { prepareSshAccess } from '../../src/starter/cli/ssh-prompts.js';
import { makeKey, until } from '../lab/index.js';
import { start } from '../lab/run.js';
import { loginTo, useSshFixture } from '../support/ssh.js';

const source = (path) => new URL(`../../src/${path}.js`, import.meta.url);

describe('asking for SSH access', function () {
  this.timeout(60_000);
  const ssh = useSshFixture('builtin');

  /** Runs the questions on a terminal, then tries each host with a new pool. `dialogue` is `[question, answer]` pairs. */
  async function atTerminal(hosts, dialogue) {
    const program = ssh.write(
      'program.mjs',
      `import { SshPool } from '${source('activities/ssh/pool')}';
       import { prepareSshAccess } from '${source('starter/cli/ssh-prompts')}';
       const [pool, hosts] = [new SshPool(), await prepareSshAccess(${JSON.stringify(hosts)})];
       const tries = hosts.map((host) => pool.shell(host).run(':').then(() => 'ok', (error) => error.findings[0].code));
       console.log('RESULT', JSON.stringify({ hosts, outcomes: await Promise.all(tries) }));
       await pool.close();`,
    );
    const command = shellJoin([process.execPath, '--import=tsx', program]);
    const { child, output, done } = start('script', ['-qec', command, '/dev/null'], { input: null });
    try {
      let seen = 0;
      for (const [question, answer] of dialogue) {
        await until(() => output.stdout.includes(question, seen), { what: `"${question}"` });
        seen = output.stdout.length;
        child.stdin.write(`${answer}\r`);
      }
      const { stdout } = await done;
      const result = JSON.parse(/RESULT (.*)/.exec(stdout)[1]);
      assert.equal(JSON.stringify(result.hosts), JSON.stringify(hosts));
      return { outcomes: result.outcomes, screen: stdout };
    } finally {
      child.kill();
    }
  }

  it('adds the host keys that a person agrees to, of jump hosts too, and leaves the rest to the operation', async () => {
    const [bastion, trusted, declined, down] = await Promise.all([0, 1, 2, 3].map(() => ssh.sshd()));
    await down.stop();
    const settings = { knownHosts: undefined, jump: [{ ...loginTo(bastion), knownHosts: undefined }] };
    ssh.write('.ssh/config', 'HashKnownHosts no');
    const file = ssh.write('.ssh/known_hosts', '# no line end');
    const hosts = [trusted, declined, down].map((server) => ssh.host(server, settings));
    const { outcomes, screen } = await atTerminal(hosts, [
      ['[y/N]', 'y'],
      ['[y/N]', 'y'],
      ['[y/N]', ''],
    ]);
    assert.deepEqual(outcomes, ['ok', 'HOST_KEY_UNKNOWN', 'HOST_UNREACHABLE']);
    assert.match(screen, /jump host .* ssh-ed25519 SHA256:/);
    assert.equal(readFileSync(file, 'utf8'), `# no line end\n${bastion.knownHostsText}${trusted.knownHostsText}`);
  });

  it('asks once for a passphrase or password that several hosts share, and again after a wrong one', async () => {
    const key = await makeKey('ed25519', { passphrase: 'sesame' });
    const kinds = [{ authorizedKeys: [key] }, { password: 'hunter2' }];
    const servers = await Promise.all([...kinds, ...kinds].map((options) => ssh.sshd(options)));
    const hosts = servers.map((server, index) =>
      ssh.host(server, { privateKey: index % 2 ? undefined : { file: key.privateKey } }),
    );
    const { outcomes, screen } = await atTerminal(hosts, [
      ['Enter the passphrase', 'sesame'],
      ['Enter the password', 'mistaken'],
      ['Enter the password', 'hunter2'],
    ]);
    assert.deepEqual(outcomes, ['ok', 'ok', 'ok', 'ok']);
    assert.doesNotMatch(screen, /sesame|hunter2|mistaken/);
  });

  it('does nothing without a terminal', async () => {
    const server = await ssh.sshd();
    const hosts = [ssh.host(server, { knownHosts: undefined })];
    const { isTTY } = process.stdin;
    process.stdin.isTTY = false;
    assert.equal(await prepareSshAccess(hosts).finally(() => (process.stdin.isTTY = isTTY)), hosts);
    assert.ok(!existsSync(join(process.env.HOME, '.ssh')));
    assert.doesNotMatch(server.log(), /Connection/);
  });
});
