import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import * as knownHosts from '../../../src/activities/ssh/known-hosts.js';
import { matchesPattern } from '../../../src/activities/ssh/patterns.js';
import { makeKey, run } from '../../lab/index.js';
import { useSshFixture } from '../../support/ssh.js';

const { entriesFor, fingerprintOf, formatKnownHost, judgeKey, parseKnownHosts } = knownHosts;

describe('reading known_hosts', () => {
  const ssh = useSshFixture();
  let pair, key, mine, other;
  before(async () => {
    [pair, { publicKey: other }] = await Promise.all([makeKey(), makeKey()]);
    mine = pair.publicKey;
    key = Buffer.from(mine.split(' ')[1], 'base64');
  });
  const verdict = (name, text) => judgeKey(key, entriesFor(name, parseKnownHosts(text, 'file'))).kind;

  it('matches names, lists, wildcards, negations and ports', () => {
    const cases = [
      ['db', 'web,DB', 'known'],
      ['db-1.lan', 'db-?.*', 'known'],
      ['dbxlan', 'db.lan', 'unknown'],
      ['db-1', 'db-*,!db-1', 'unknown'],
      ['db-1', '!db-2', 'unknown'],
      ['[db]:2222', '[db]:2222', 'known'],
      ['db', '[db]:2222', 'unknown'],
    ];
    for (const [name, hosts, expected] of cases) assert.equal(verdict(name, `${hosts} ${mine}`), expected, hosts);
  });

  it('trusts any listed key, unless it is revoked, and takes no authority for a host key', () => {
    assert.equal(verdict('db', `db ${other}\ndb ${mine}`), 'known');
    assert.equal(verdict('db', `db ${other}`), 'changed');
    assert.equal(verdict('db', `db ${mine}\n@revoked * ${mine}`), 'revoked');
    assert.equal(verdict('db', `db ${mine}\n@revoked * ${other}`), 'known');
    assert.equal(verdict('db', `@cert-authority db ${mine}\n#db ${mine}`), 'unknown');
  });

  it('passes over a BOM, CRLF, tabs, comments and broken lines', () => {
    assert.equal(verdict('db', `\uFEFFdb\t${mine} a comment\r\n`), 'known');
    assert.equal(verdict('db', 'db\ndb ssh-ed25519\ndb ssh-ed25519 !!\n|1|x ssh-rsa AAAA'), 'unknown');
  });

  it('reads an RSA key that is listed under the name of a signature, as ssh-keygen does', async () => {
    const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const pem = ssh.write('rsa.pem', publicKey.export({ format: 'pem', type: 'spki' }));
    const base64 = (await run('ssh-keygen', ['-i', '-m', 'PKCS8', '-f', pem])).trim().split(' ')[1];
    const rsa = Buffer.from(base64, 'base64');
    for (const name of ['rsa-sha2-256', 'rsa-sha2-512']) {
      const line = `db ${name} ${base64}\n`;
      assert.ok(
        (await run('ssh-keygen', ['-l', '-F', 'db', '-f', ssh.write(name, line)])).includes(fingerprintOf(rsa)),
      );
      assert.equal(judgeKey(rsa, parseKnownHosts(line, 'file')).kind, 'known');
      assert.equal(judgeKey(rsa, parseKnownHosts(`@revoked ${line}`, 'file')).kind, 'revoked');
      assert.equal(verdict('db', line), 'changed');
    }
  });

  it('agrees with ssh-keygen on hashed names and fingerprints', async () => {
    const file = ssh.write('theirs', `[db]:2222 ${mine}\n`);
    await run('ssh-keygen', ['-H', '-f', file]);
    assert.equal(verdict('[db]:2222', readFileSync(file, 'utf8')), 'known');
    assert.equal(verdict('db', readFileSync(file, 'utf8')), 'unknown');
    const ours = ssh.write('ours', `${formatKnownHost('db', key, true)}\n`);
    assert.match(await run('ssh-keygen', ['-F', 'db', '-f', ours]), /found: line 1/);
    assert.ok((await run('ssh-keygen', ['-lf', pair.publicKeyFile])).includes(` ${fingerprintOf(key)} `));
  });

  it('matches a wildcard as the equivalent regular expression does', () => {
    const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });
    const agrees = (name, pattern) =>
      matchesPattern(name, pattern) ===
      new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(name);
    fc.assert(fc.property(text('ab'), text('ab*?'), agrees), { seed: 1, numRuns: 2000 });
  });
});
