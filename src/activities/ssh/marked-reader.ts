import { randomBytes } from 'node:crypto';
import type { Readable } from 'node:stream';

export type Sink = (bytes: Buffer) => unknown;

/** A word that no login, script or file will print by chance. */
export function newMarker(): string {
  return `refloat-${randomBytes(12).toString('hex')}`;
}

/** The stream ended before the marker came. */
export class EndOfOutput extends Error {}

/** Cuts a stream of any bytes at markers. */
export class MarkedReader {
  private readonly chunks: AsyncIterator<Buffer, unknown>;
  private pending: Buffer = Buffer.alloc(0);

  constructor(stream: Readable) {
    this.chunks = stream[Symbol.asyncIterator]();
  }

  /** Hands all that comes before the next marker to `sink`, and waits for it each time. */
  async until(text: string, sink: Sink = () => {}): Promise<void> {
    const marker = Buffer.from(text);
    for (;;) {
      const found = this.pending.indexOf(marker);
      const end = found >= 0 ? found : startOfPartial(marker, this.pending);
      const before = this.pending.subarray(0, end);
      this.pending = this.pending.subarray(found >= 0 ? end + marker.length : end);
      if (before.length > 0) await sink(before);
      if (found >= 0) return;

      const next = await this.chunks.next();
      if (next.done) {
        await sink(this.pending);
        throw new EndOfOutput();
      }
      this.pending = this.pending.length > 0 ? Buffer.concat([this.pending, next.value]) : next.value;
    }
  }

  async textUntil(marker: string): Promise<string> {
    const parts: Buffer[] = [];
    await this.until(marker, (bytes) => parts.push(bytes));
    return Buffer.concat(parts).toString();
  }
}

/** Where the data's tail may be the beginning of a marker that the next chunk completes. */
function startOfPartial(marker: Buffer, data: Buffer): number {
  let start = Math.max(0, data.length - marker.length + 1);
  while (start < data.length && data.compare(marker, 0, data.length - start, start) !== 0) start++;
  return start;
}
