import { Writable } from 'node:stream';

/** S3 takes 10,000 parts, so this is enough for the largest snapshot. */
const PART_BYTES = 8 * 1024 ** 2;
const PARTS_AT_ONCE = 4;

/** Cuts what is written into numbered parts, and sends a few at once. Their buffers are reused, so memory is flat. */
export function inParts(send: (number: number, part: Buffer) => Promise<void>): Writable {
  const free: Buffer[] = [];
  const sending = new Set<Promise<void>>();
  let filling: Buffer | undefined;
  let [filled, count] = [0, 0];

  function flush(buffer: Buffer): void {
    const sent = send(++count, buffer.subarray(0, filled))
      .then(
        () => void free.push(buffer),
        (error: Error) => void stream.destroy(error),
      )
      .finally(() => sending.delete(sent));
    sending.add(sent);
    [filling, filled] = [undefined, 0];
  }

  async function take(chunk: Buffer): Promise<void> {
    for (let from = 0; from < chunk.length;) {
      if (!filling && sending.size >= PARTS_AT_ONCE) await Promise.race(sending);
      if (stream.destroyed) return;
      filling ??= free.pop() ?? Buffer.allocUnsafeSlow(PART_BYTES);
      const copied = chunk.copy(filling, filled, from);
      from += copied;
      filled += copied;
      if (filled === PART_BYTES) flush(filling);
    }
  }

  const stream: Writable = new Writable({
    highWaterMark: 1024 ** 2,
    write: (chunk: Buffer, _encoding, done) => void take(chunk).then(() => done(), done),
    final(done): void {
      if (filling) flush(filling);
      Promise.all(sending).then(() => done(), done);
    },
  });
  return stream;
}
