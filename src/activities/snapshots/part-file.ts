import { randomUUID } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { Writable } from 'node:stream';

const BUFFER_BYTES = 1024 ** 2;
const SYNC_EVERY_BYTES = 32 * 1024 ** 2;

/** A large private file being written. It syncs as it grows, so that the last sync has little left to do. */
export class PartFile {
  readonly stream: Writable;
  /** What the disk did wrong. The system reports a failed write-back only once, so it is kept. */
  failure: Error | undefined;
  private unsynced = 0;
  private syncing: Promise<void> | undefined;

  private constructor(
    readonly handle: FileHandle,
    private readonly syncEveryBytes: number,
    private readonly onChunk?: (chunk: Buffer) => void,
  ) {
    this.stream = new Writable({
      highWaterMark: BUFFER_BYTES,
      writev: (writes, done) => {
        this.write(writes.map(({ chunk }) => chunk as Buffer)).then(
          () => done(),
          (error: Error) => done((this.failure = error)),
        );
      },
    });
    // Whoever ends the stream learns of a failure then.
    this.stream.on('error', () => undefined);
  }

  /** `onChunk` sees every byte, in order. */
  static async create(path: string, onChunk?: (chunk: Buffer) => void): Promise<PartFile> {
    return new PartFile(await open(path, 'wx+', 0o600), SYNC_EVERY_BYTES, onChunk);
  }

  /** A file with no name, which is gone once it is closed or this process dies. */
  static async unnamed(folder: string): Promise<PartFile> {
    const path = join(folder, `unnamed-${randomUUID()}`);
    const handle = await open(path, 'wx+', 0o600);
    await unlink(path);
    return new PartFile(handle, Infinity);
  }

  async sync(): Promise<void> {
    await this.syncing;
    if (this.failure) throw this.failure;
    await this.handle.sync();
  }

  close(): Promise<void> {
    this.stream.destroy();
    return this.handle.close();
  }

  private async write(chunks: Buffer[]): Promise<void> {
    for (const chunk of chunks) this.onChunk?.(chunk);
    const bytes = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const { bytesWritten } = await this.handle.writev(chunks);
    // A filling disk takes part of a write and reports nothing. Writing the rest brings out the error.
    if (bytesWritten < bytes) await this.handle.writeFile(Buffer.concat(chunks).subarray(bytesWritten));

    this.unsynced += bytes;
    if (this.unsynced < this.syncEveryBytes || this.syncing) return;
    this.unsynced = 0;
    this.syncing = this.handle
      .datasync()
      .catch((error: Error) => void (this.failure = error))
      .finally(() => (this.syncing = undefined));
  }
}
