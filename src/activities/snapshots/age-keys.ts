import { Readable } from 'node:stream';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { EncryptionSpec } from '../../model/spec/store.js';
import { resolveReference } from '../local/references.js';
import { corrupt, systemCode, unreadable } from './errors.js';
import { nameOfReference } from '../../model/documents/references.js';

const FIELD = 'spec.backup.encryption';

const loadAge = (): Promise<typeof import('age-encryption')> => import('age-encryption');

export interface Sealer {
  recipients: string[];
  seal(plain: AsyncIterable<Buffer>): AsyncGenerator<Buffer>;
}

/** A cluster's age keys, which are read when they are needed. With no spec it has none, and says so. */
export class AgeKeys {
  constructor(private readonly spec?: EncryptionSpec) {}

  /** Encrypts to every key. Undefined if the cluster does not encrypt. */
  async sealer(): Promise<Sealer | undefined> {
    if (!this.spec) return undefined;
    const encrypter = new (await loadAge()).Encrypter();
    const recipients = [...new Set([...(await this.identities()).keys(), ...(this.spec.recipients ?? [])])];
    for (const recipient of recipients) {
      try {
        encrypter.addRecipient(recipient);
      } catch {
        throw invalidKey(`${recipient} in ${FIELD}.recipients is mistyped.`, 'Copy it again from `age-keygen -y`.');
      }
    }
    return {
      recipients,
      async *seal(plain) {
        yield* buffersOf(await encrypter.encrypt(webStreamOf(plain)));
      },
    };
  }

  /** Spares the download of a file that none of the keys will open. */
  async checkOpens(label: string, recipients: string[]): Promise<void> {
    const own = [...(await this.identities()).keys()];
    if (!own.some((key) => recipients.includes(key))) throw cannotOpen(label, own, recipients);
  }

  async *decrypt(sealed: AsyncIterable<Buffer>, label: string): AsyncGenerator<Buffer> {
    const input = Readable.from(sealed);
    try {
      const identities = await this.identities();
      if (identities.size === 0) throw cannotOpen(label, []);
      const decrypter = new (await loadAge()).Decrypter();
      for (const identity of identities.values()) decrypter.addIdentity(identity);
      const plain = await decrypter.decrypt(webStreamOf(input)).catch((error: unknown) => {
        throw /no identity matched/.test(messageOf(error)) ? cannotOpen(label, [...identities.keys()]) : error;
      });
      yield* buffersOf(plain);
    } catch (error) {
      if (error instanceof RefloatError) throw error;
      if (/^E[A-Z]+$/.test(systemCode(error) ?? '')) throw unreadable(label, error);
      throw corrupt(label, 'it cannot be decrypted, so it was cut short or changed after it was encrypted');
    } finally {
      input.destroy();
    }
  }

  /** The private keys, by their public keys. */
  private async identities(): Promise<Map<string, string>> {
    const { identity } = this.spec ?? {};
    const found = new Map<string, string>();
    if (!identity) return found;
    const { identityToRecipient } = await loadAge();
    const source = `${FIELD}.identity (${nameOfReference(identity)})`;
    const remedy = 'Give a file made by `age-keygen`, with no passphrase: each key begins with AGE-SECRET-KEY-.';
    const lines = (await resolveReference(identity, `${FIELD}.identity`)).split(/\r\n?|\n/);
    for (const [index, key] of lines.map((line) => line.trim()).entries()) {
      if (key === '' || key.startsWith('#')) continue;
      // The library's own error may repeat the key.
      const recipient = await identityToRecipient(key).catch(() => undefined);
      if (recipient === undefined) throw invalidKey(`Line ${index + 1} of ${source} is no private key.`, remedy);
      found.set(recipient, key);
    }
    if (found.size === 0) throw invalidKey(`${source} holds no key.`, remedy);
    return found;
  }
}

/** Unlike `Readable.toWeb`, it reads no further than one chunk ahead. */
function webStreamOf(chunks: AsyncIterable<Buffer>): ReadableStream<Uint8Array> {
  const iterator = chunks[Symbol.asyncIterator]();
  return new ReadableStream<Uint8Array>({
    async pull(controller) {
      const next = await iterator.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: () => void iterator.return?.(),
  });
}

async function* buffersOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<Buffer> {
  for await (const chunk of stream) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
}

function invalidKey(message: string, remedy: string): RefloatError {
  return new RefloatError({ code: 'BACKUP_KEY_INVALID', message, remedy });
}

function cannotOpen(label: string, own: string[], recipients?: string[]): RefloatError {
  const sealed = `${label} is encrypted${recipients ? ` to ${recipients.join(', ')}` : ' with age'}`;
  return new RefloatError(
    own.length === 0
      ? {
          code: 'BACKUP_KEY_MISSING',
          message: `${sealed}, and no private key is set.`,
          remedy: `Set ${FIELD}.identity to the file that holds its key.`,
        }
      : {
          code: 'BACKUP_KEY_WRONG',
          message: `${sealed}, and ${FIELD}.identity holds only the key of ${own.join(', ')}.`,
          remedy:
            'Add the key that it was saved with to that file. `age-keygen -y FILE` shows whose keys a file holds.',
        },
  );
}
