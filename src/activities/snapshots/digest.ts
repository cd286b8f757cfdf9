import { createHash } from 'node:crypto';

export const CHECKSUM_BYTES = 32;

export interface Digest {
  /** Of the whole file. */
  sha256: string;
  /** The file's last 32 bytes are the SHA-256 of all before them. */
  checksumMatches: boolean;
}

/** Hashes a stream of unknown length once, and learns both things. It runs 32 bytes behind its input. */
export class Digester {
  private readonly hash = createHash('sha256');
  private tail = Buffer.alloc(0);

  update(chunk: Buffer): void {
    const fresh = chunk.length < CHECKSUM_BYTES ? Buffer.concat([this.tail, chunk]) : chunk;
    if (fresh === chunk) this.hash.update(this.tail);
    this.hash.update(fresh.subarray(0, -CHECKSUM_BYTES));
    this.tail = Buffer.from(fresh.subarray(-CHECKSUM_BYTES));
  }

  finish(): Digest {
    const checksumMatches = this.hash.copy().digest().equals(this.tail);
    return { sha256: this.hash.update(this.tail).digest('hex'), checksumMatches };
  }
}
