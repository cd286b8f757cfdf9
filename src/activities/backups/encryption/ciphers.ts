// The layouts are those of k8s.io/apiserver/pkg/storage/value/encrypt.
import { createDecipheriv, type CipherGCMTypes } from 'node:crypto';
import nacl from 'tweetnacl';

const AES_BLOCK_BYTES = 16;
const GCM_NONCE_BYTES = 12;
const GCM_TAG_BYTES = 16;
/** Protobuf, JSON and CBOR. */
const OBJECT_STARTS = ['k8s\0', '{"', '\xd9\xd9\xf7'];

type Opener = (secret: Buffer, sealed: Buffer, etcdKey: Buffer) => Buffer | undefined;

const OPENERS = {
  // CBC proves nothing by itself: one wrong key in 256 leaves valid padding.
  aescbc(secret, sealed) {
    const decipher = createDecipheriv(`aes-${8 * secret.length}-cbc`, secret, sealed.subarray(0, AES_BLOCK_BYTES));
    const plain = Buffer.concat([decipher.update(sealed.subarray(AES_BLOCK_BYTES)), decipher.final()]);
    return OBJECT_STARTS.some((start) => plain.toString('latin1', 0, start.length) === start) ? plain : undefined;
  },
  aesgcm(secret, sealed, etcdKey) {
    const cipher = `aes-${8 * secret.length}-gcm` as CipherGCMTypes;
    const decipher = createDecipheriv(cipher, secret, sealed.subarray(0, GCM_NONCE_BYTES));
    decipher.setAAD(etcdKey).setAuthTag(sealed.subarray(-GCM_TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(GCM_NONCE_BYTES, -GCM_TAG_BYTES)), decipher.final()]);
  },
  secretbox(secret, sealed) {
    const { nonceLength } = nacl.secretbox;
    const plain = nacl.secretbox.open(sealed.subarray(nonceLength), sealed.subarray(0, nonceLength), secret);
    return plain ? Buffer.from(plain) : undefined;
  },
} satisfies Record<string, Opener>;

export type Cipher = keyof typeof OPENERS;

export const CIPHERS = Object.keys(OPENERS) as Cipher[];

/** The plain text, if `secret` is the value's key. `sealed` is what follows the key's name in it. */
export function decrypt(cipher: Cipher, secret: Buffer, sealed: Buffer, etcdKey: Buffer): Buffer | undefined {
  try {
    return (OPENERS[cipher] as Opener)(secret, sealed, etcdKey);
  } catch {
    return undefined;
  }
}
