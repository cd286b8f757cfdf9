import assert from 'node:assert/strict';
import { appendFileSync, copyFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { makeKey } from '../lab/index.js';
import { assertFails, assertMentions, assertWorks, forEachTransport } from '../support/ssh.js';

const fileOf = ({ privateKey }) => ({ file: privateKey });

forEachTransport('logging in over SSH', (ssh) => {
  let strangers;
  before(async () => {
    strangers = await Promise.all(Array.from({ length: 10 }, () => makeKey()));
  });

  it('takes Ed25519, ECDSA and RSA keys in each format, with SHA-1 off', async () => {
    const kinds = [['ed25519'], ['ecdsa'], ['rsa'], ['rsa', { format: 'PEM' }], ['ecdsa', { format: 'PKCS8' }]];
    const keys = await Promise.all(kinds.map((kind) => makeKey(...kind)));
    const server = await ssh.sshd({ authorizedKeys: keys, config: ['PubkeyAcceptedAlgorithms -ssh-rsa'] });
    await Promise.all(keys.map((key) => assertWorks(ssh.shell(server, { privateKey: fileOf(key) }))));
  });

  it('takes a key and known hosts from variables, and default keys from the home', async () => {
    const server = await ssh.sshd();
    process.env.KEY = readFileSync(server.privateKey, 'utf8').trim().replaceAll('\n', '\r\n');
    process.env.HOSTS = server.knownHostsText;
    await assertWorks(ssh.shell(server, { privateKey: { env: 'KEY' }, knownHosts: { env: 'HOSTS' } }));

    ssh.write('.ssh/id_ed25519', readFileSync(server.privateKey));
    ssh.write('.ssh/known_hosts', server.knownHostsText);
    await assertWorks(ssh.shell(server, { privateKey: undefined, knownHosts: undefined }));
  });

  it('unlocks a key with its passphrase, and says when that is missing or wrong', async () => {
    const key = await makeKey('ed25519', { passphrase: 'open $esame' });
    const server = await ssh.sshd({ authorizedKeys: [key] });
    const shellWith = (text) =>
      ssh.shell(server, { privateKey: fileOf(key), passphrase: text && { file: ssh.write('passphrase', text) } });
    await assertWorks(shellWith('open $esame\n'));
    assertMentions(await assertFails(shellWith().run(':'), 'SSH_AUTH_FAILED'), `${key.privateKey} needs a passphrase`);
    assertMentions(await assertFails(shellWith('shut').run(':'), 'SSH_AUTH_FAILED'), 'does not unlock');
  });

  it('offers the named key before the ten others of an agent, and minds no dead agent', async () => {
    const server = await ssh.sshd();
    for (const socket of [await ssh.agent(strangers), join(process.env.HOME, 'gone')]) {
      process.env.SSH_AUTH_SOCK = socket;
      await assertWorks(ssh.shell(server));
      const config = { file: ssh.write('config', `IdentityFile ${server.privateKey}`) };
      await assertWorks(ssh.shell(server, { privateKey: undefined, config }));
    }
  });

  it("uses the agent's keys, or with IdentitiesOnly just the one that a public key picks", async () => {
    const key = await makeKey('rsa');
    const server = await ssh.sshd({ authorizedKeys: [key] });
    process.env.SSH_AUTH_SOCK = await ssh.agent([strangers[0], key]);
    await assertWorks(ssh.shell(server, { privateKey: undefined }));
    await assertWorks(ssh.shell(server));
    ssh.write('.ssh/config', 'IdentitiesOnly yes');
    await assertFails(ssh.shell(server).run(':'), 'SSH_AUTH_FAILED');

    const crowded = await ssh.agent([...strangers, key]);
    rmSync(key.privateKey);
    ssh.write('.ssh/config', `IdentitiesOnly yes\nIdentityAgent ${crowded}\nIdentityFile ${key.publicKeyFile}`);
    await assertWorks(ssh.shell(server, { privateKey: undefined }));
  });

  it('takes a password, alone or after a key, and never shows it', async () => {
    const password = `it's $(secret)`;
    Object.assign(process.env, { RIGHT: password, WRONG: 'mistaken', SSH_AUTH_SOCK: await ssh.agent(strangers) });
    const server = await ssh.sshd({ password });
    await assertWorks(ssh.shell(server, { privateKey: undefined, password: { env: 'RIGHT' } }));
    const wrong = ssh.shell(server, { privateKey: undefined, password: { env: 'WRONG' } });
    assert.doesNotMatch(JSON.stringify(await assertFails(wrong.run(':'), 'SSH_AUTH_FAILED')), /mistaken/);

    const both = await ssh.sshd({ password, config: ['AuthenticationMethods publickey,password'] });
    await assertWorks(ssh.shell(both, { password: { env: 'RIGHT' } }));
  });

  it('names the host, the user and what it tried when a key is refused, and picks up a replaced key', async () => {
    const server = await ssh.sshd();
    const file = ssh.write('my "100%" key', readFileSync(strangers[0].privateKey));
    const shell = ssh.shell(server, { privateKey: { file } });
    const error = await assertFails(shell.run(':'), 'SSH_AUTH_FAILED');
    assertMentions(
      error,
      'on etcd-1',
      `${server.user} at ${server.address}`,
      `Tried: key ${file}`,
      'accepts: publickey',
    );
    copyFileSync(server.privateKey, file);
    await assertWorks(shell);
  });

  it('says when a key file is missing, or holds no key', async () => {
    const server = await ssh.sshd();
    await assertFails(ssh.shell(server, { privateKey: { file: '/nonexistent' } }).run(':'), 'REFERENCE_UNRESOLVED');
    const file = ssh.write('notes', 'not a key');
    const error = await assertFails(ssh.shell(server, { privateKey: { file } }).run(':'), 'SSH_AUTH_FAILED');
    assertMentions(error, `${file} is not an Ed25519, ECDSA or RSA private key`);
  });
});

forEachTransport(
  'SSH host keys',
  (ssh) => {
    it('are found under any one of their types', async () => {
      const server = await ssh.sshd({ hostKeyTypes: ['ed25519', 'ecdsa', 'rsa'] });
      for (const line of server.knownHostsText.trim().split('\n')) {
        await assertWorks(ssh.shell(server, { knownHosts: { file: ssh.write('my hosts', `# saved\r\n${line}\r\n`) } }));
      }
    });

    it('are shown when unknown, with a line that makes them known', async () => {
      const server = await ssh.sshd();
      const file = ssh.write('known_hosts', '');
      const shell = ssh.shell(server, { knownHosts: { file } });
      const error = await assertFails(shell.run(':'), 'HOST_KEY_UNKNOWN');
      assertMentions(error, 'ssh-ed25519 SHA256:', file, server.knownHostsText.trim());
      assert.doesNotMatch(server.log(), /Accepted|Failed/);
      appendFileSync(file, server.knownHostsText);
      await assertWorks(shell);
    });

    it('are refused when changed or revoked, whatever StrictHostKeyChecking says', async () => {
      const server = await ssh.sshd();
      const name = `[${server.address}]:${server.port}`;
      ssh.write('.ssh/config', 'StrictHostKeyChecking no');
      const cases = [
        ['HOST_KEY_CHANGED', `${name} ${(await makeKey()).publicKey}`],
        ['HOST_KEY_CHANGED', `${name} ${(await makeKey('ecdsa')).publicKey}`],
        ['HOST_KEY_REVOKED', `@revoked * ${server.hostKeys[0].publicKey}\n${server.knownHostsText}`],
      ];
      for (const [code, lines] of cases) {
        const file = ssh.write('.ssh/known_hosts', `# first\n${lines}\n`);
        assertMentions(await assertFails(ssh.shell(server, { knownHosts: undefined }).run(':'), code), `${file}:2`);
      }
    });

    it("are saved under accept-new, under their HostKeyAlias, but never into a Host's own file", async () => {
      const server = await ssh.sshd();
      const file = ssh.write('hosts of db', '');
      ssh.write(
        '.ssh/config',
        'HashKnownHosts no\nStrictHostKeyChecking accept-new\nHostKeyAlias db\nUserKnownHostsFile "~/hosts of %k"',
      );
      await assertFails(ssh.shell(server, { knownHosts: { file } }).run(':'), 'HOST_KEY_UNKNOWN');
      await assertWorks(ssh.shell(server, { knownHosts: undefined }));
      assert.equal(readFileSync(file, 'utf8'), `db ${server.hostKeys[0].publicKey}\n`);
    });
  },
  { always: true },
);
