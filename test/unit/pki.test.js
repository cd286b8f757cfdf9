import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAuthority, isIssuedBy, issue, keyMatches, reissue } from '../../src/activities/pki/authority.js';
import { scratchDir } from '../lab/index.js';

const SUBJECT = { commonName: 'etcd-1', names: ['10.0.0.1', 'fd00::1', 'etcd-1'], usages: ['server'], days: 30 };

describe('issuing certificates', () => {
  const dir = scratchDir();
  const openssl = (...args) => execFileSync('openssl', args, { cwd: dir, stdio: 'pipe' }).toString();
  function assertVerifies(cert, ca, ...checks) {
    writeFileSync(join(dir, 'leaf.crt'), cert);
    writeFileSync(join(dir, 'trusted.crt'), ca);
    assert.match(openssl('verify', '-CAfile', 'trusted.crt', ...checks, 'leaf.crt'), /OK/);
  }

  it('makes certificates that OpenSSL accepts, for their names and uses alone', async () => {
    const authority = await createAuthority('#0c main, "etcd"');
    const { cert, key } = await issue(authority, SUBJECT);
    assertVerifies(
      cert,
      authority.cert,
      '-purpose',
      'sslserver',
      '-verify_ip',
      'fd00::1',
      '-verify_hostname',
      'etcd-1',
    );
    assert.throws(() => assertVerifies(cert, authority.cert, '-purpose', 'sslclient'));
    assert.ok(keyMatches(cert, key) && !keyMatches(cert, authority.key) && !keyMatches(cert, 'no key'));
    assert.ok(isIssuedBy(cert, authority.cert) && !isIssuedBy(cert, (await createAuthority('#0c main, "etcd"')).cert));
  });

  for (const kind of ['rsa:2048', 'ed25519', 'ec -pkeyopt ec_paramgen_curve:secp384r1']) {
    it(`signs with a user's ${kind.split(/[: ]/)[0]} authority, and never past its end`, async () => {
      const files = ['-keyout', 'ca.key', '-out', 'ca.crt'];
      openssl(
        'req',
        '-x509',
        '-nodes',
        '-newkey',
        ...kind.split(' '),
        '-subj',
        '/C=DE/O=Ü/CN=ca',
        '-days',
        '2',
        ...files,
      );
      const [cert, key] = ['ca.crt', 'ca.key'].map((file) => readFileSync(join(dir, file), 'utf8'));
      const issued = await issue({ cert: (await createAuthority('other')).cert + cert, key }, SUBJECT);
      assertVerifies(issued.cert, cert);
      assert.equal(new X509Certificate(issued.cert).validTo, new X509Certificate(cert).validTo);
    });
  }

  it('reissues for the same key, subject and uses, with other names', async () => {
    const authority = await createAuthority('ca');
    const old = await issue(authority, { ...SUBJECT, organizations: ['system:masters'], usages: ['client'] });
    const cert = await reissue(authority, old.cert, { rename: (names) => [...names.slice(1), '10.9.9.9'] });
    const [before, after] = [old.cert, cert].map((pem) => new X509Certificate(pem));
    assertVerifies(cert, authority.cert, '-purpose', 'sslclient', '-verify_ip', '10.9.9.9');
    assert.ok(keyMatches(cert, old.key));
    assert.deepEqual([after.subject, after.keyUsage], [before.subject, before.keyUsage]);
    assert.deepEqual([after.checkIP('10.0.0.1'), after.checkIP('fd00::1')], [undefined, 'fd00::1']);
  });
});
