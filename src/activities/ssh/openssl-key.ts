import { createPrivateKey, type KeyObject } from 'node:crypto';

const BLOCK_BYTES = 8;

/** Rewrites a key in a form of OpenSSL's that OpenSSH reads and ssh2 does not. Undefined for any other text. */
export function fromOpenssl(text: string, passphrase = ''): string | undefined {
  if (!/BEGIN ((ENCRYPTED )?PRIVATE KEY|EC PARAMETERS)/.test(text)) return undefined;
  try {
    const key = createPrivateKey({ key: text, passphrase });
    if (key.asymmetricKeyType === 'ed25519') return inOpensshFormat(key);
    return key.export({ format: 'pem', type: key.asymmetricKeyType === 'rsa' ? 'pkcs1' : 'sec1' }).toString();
  } catch {
    return undefined;
  }
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function strings(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(value.length), Buffer.from(value)]));
}

/** Ed25519 has no older PEM form. The layout is that of OpenSSH's PROTOCOL.key. */
function inOpensshFormat(key: KeyObject): string {
  const { d = '', x = '' } = key.export({ format: 'jwk' });
  const [seed, point] = [Buffer.from(d, 'base64url'), Buffer.from(x, 'base64url')];
  const publicHalf = strings('ssh-ed25519', point);
  const check = uint32(0);
  const secret = Buffer.concat([check, check, publicHalf, strings(Buffer.concat([seed, point]), '')]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7]).subarray(0, BLOCK_BYTES - 1 - ((secret.length - 1) % BLOCK_BYTES));
  const file = Buffer.concat([
    Buffer.from('openssh-key-v1\0'),
    strings('none', 'none', ''),
    uint32(1),
    strings(publicHalf, Buffer.concat([secret, padding])),
  ]);
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${file.toString('base64')}\n-----END OPENSSH PRIVATE KEY-----\n`;
}
