import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { builtinTransport } from '../../../src/activities/ssh/builtin/transport.js';
import { readOptions } from '../../../src/activities/ssh/config-file.js';
import { resolveRoute } from '../../../src/activities/ssh/route.js';
import { readOptions as askOpenSsh } from '../../../src/activities/ssh/system/options.js';
import { assertFails, assertMentions, useSshFixture } from '../../support/ssh.js';

const CONFIG = `# A comment
Host db-? !db-9 "spaced name"
  hostname = %h.Example.ORG   # a remark
  IdentityFile "~/keys/my %r"
  ProxyJump ops@[::1]:2200,inner
Host inner
\tPort=2201
  ProxyJump never-followed
Match host *.example.org !user root
  Port 2022
  HostKeyAlias Shared
Match originalhost db-9,other
  ProxyCommand nc "%h" %p
  IdentityAgent none
Host *
  User deploy
  Port 2222
  IdentityFile ~/keys/%n\\ %p
  ProxyJump none
  StrictHostKeyChecking accept-new
  ConnectTimeout 3
`;

describe('reading ssh_config', () => {
  const ssh = useSshFixture();
  const routeTo = (address, text, settings, reader = readOptions) =>
    resolveRoute({ address, ssh: { config: { file: ssh.write('config', text) }, ...settings } }, reader);
  const comparable = (route) => JSON.stringify(route, (key, value) => (key === 'ciphers' ? undefined : value));

  it('finds the same route as OpenSSH', async () => {
    for (const address of ['db-1', 'db-9', 'db-10', 'other']) {
      for (const settings of [{}, { user: 'root' }, { user: 'ops', port: 22 }]) {
        const [ours, theirs] = [readOptions, askOpenSsh].map((reader) => routeTo(address, CONFIG, settings, reader));
        assert.deepEqual(JSON.parse(comparable(await ours)), JSON.parse(comparable(await theirs)));
      }
    }
  });

  const BY_ADDRESS = 'Host db\n HostName 10.0.0.1\n IdentityFile ~/a\nHost 10.*\n User ops\n ProxyJump gate\n';
  const WITH_FINAL = {
    "applies the blocks of a host's real name after `Match final`": [`${BY_ADDRESS}Match final all\n Port 2`, 'ops'],
    'leaves them out otherwise': [`${BY_ADDRESS}Match canonical all\n Port 2\nHost *\n User plain`, 'plain'],
    'lets a later block outrank `Match final`': ['Match final all\n User last\nHost *\n User first', 'first'],
    'takes no host name from `Match final`': [
      'Match final all\n HostName other\n User last\nHost *\n IdentityFile ~/a',
      'last',
    ],
  };
  for (const [title, [text, user]] of Object.entries(WITH_FINAL)) {
    it(`${title}, as OpenSSH does`, async () => {
      const [ours, theirs] = [await routeTo('db', text), await routeTo('db', text, {}, askOpenSsh)];
      assert.equal(ours.hop.user, user);
      assert.deepEqual(JSON.parse(comparable(ours)), JSON.parse(comparable(theirs)));
    });
  }

  it('reads a criterion that is joined to its patterns by =', async () => {
    const { hop } = await routeTo('db', 'Match host=other\n Port 1\nMatch host=d*,x !user=nobody\n Port 2');
    assert.equal(hop.port, 2);
  });

  it('does not connect with the builtin transport where a list of revoked host keys applies', async () => {
    const { hop } = await routeTo('127.0.0.1', 'RevokedHostKeys /etc/ssh/revoked');
    assertMentions(await assertFails(builtinTransport.connect(hop), 'SSH_NEEDS_OPENSSH'), '/etc/ssh/revoked');
  });

  it('lets the Host win, and expands tokens with what it says', async () => {
    const { hop, via } = await routeTo('db-1', CONFIG, { user: 'me', port: 23, jump: [], connectTimeout: '1s' });
    assert.deepEqual([hop.hostname, hop.user, hop.port, hop.timeoutMs], ['db-1.example.org', 'me', 23, 1000]);
    assert.deepEqual(hop.identityFiles, [`${process.env.HOME}/keys/my me`, `${process.env.HOME}/keys/db-1 23`]);
    assert.equal(via, undefined);
  });

  it('reads the same with a BOM and CRLF', async () => {
    assert.deepEqual(await routeTo('db-1', `\uFEFF${CONFIG.replaceAll('\n', '\r\n')}`), await routeTo('db-1', CONFIG));
  });

  it('includes files from ~/.ssh in order, only from a block that applies, and returns to that block', async () => {
    ssh.write('.ssh/d/20', 'Port 20\nHost other\n');
    ssh.write('.ssh/d/10', 'Port 10');
    ssh.write('.ssh/never', 'User never');
    const { hop } = await routeTo('db', 'Host other\n Include never\nHost db\n Include d/* missing\n User after');
    assert.deepEqual([hop.port, hop.user], [10, 'after']);
  });

  it('never runs Match exec', async () => {
    const trace = join(process.env.HOME, 'ran');
    const { hop } = await routeTo('db', `Match exec "touch ${trace}"\n Port 1\nMatch !exec false\n Port 2`);
    assert.equal(hop.port, 22);
    assert.ok(!existsSync(trace));
  });

  it('names the file and line of a mistake', async () => {
    for (const line of ['Port 70000', 'User', 'IdentityFile "open', 'Include ~/config']) {
      assertMentions(await assertFails(routeTo('db', `\n${line}`), 'SSH_CONFIG_INVALID'), '/config:2:');
    }
  });
});
