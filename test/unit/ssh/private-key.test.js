import assert from 'node:assert/strict';
import { generateKeyPairSync, verify } from 'node:crypto';
import { join } from 'node:path';
import { Login } from '../../../src/activities/ssh/builtin/login.js';
import { readPrivateKey } from '../../../src/activities/ssh/private-key.js';
import { run } from '../../lab/index.js';
import { scratchDir } from '../../lab/workspace.js';

describe('reading a private key', () => {
  const message = Buffer.from('a challenge');

  it('signs with an Ed25519 key in PKCS#8, locked or not', () => {
    const { privateKey, publicKey } = generateKeyPairSync('ed25519');
    const form = { format: 'pem', type: 'pkcs8' };
    const locked = privateKey.export({ ...form, cipher: 'aes-256-cbc', passphrase: 'right' });
    for (const { kind, key } of [readPrivateKey(privateKey.export(form)), readPrivateKey(locked, 'right')]) {
      assert.equal(kind, 'ready');
      assert.equal(key.getPublicSSH().subarray(-32).toString('base64url'), publicKey.export({ format: 'jwk' }).x);
      assert.ok(verify(null, message, publicKey, key.sign(message)));
    }
    assert.equal(readPrivateKey(locked, 'wrong').kind, 'locked');
  });

  it('signs with an ECDSA key that follows its parameters, as `openssl ecparam -genkey` writes it', () => {
    const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
    const parameters = '-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n';
    const { kind, key } = readPrivateKey(parameters + privateKey.export({ format: 'pem', type: 'sec1' }));
    assert.equal(kind, 'ready');
    assert.ok(verify('sha256', message, publicKey, key.sign(message)));
  });

  it('says what a key that is locked with ChaCha20 needs, since no passphrase will do', async () => {
    const file = join(scratchDir(), 'key');
    const cipher = ['-Z', 'chacha20-poly1305@openssh.com', '-a', '1'];
    await run('ssh-keygen', ['-q', '-t', 'ed25519', ...cipher, '-N', 'right', '-f', file]);
    const login = await Login.prepare({ user: 'ops', hostname: 'db', port: 22, identityFiles: [file] });
    assert.match(login.failure('').findings[0].remedy, /key is locked with ChaCha20, which needs the agent or/);
  });
});
