import { constants, readSync } from 'node:fs';
import { open, stat, type FileHandle } from 'node:fs/promises';
import { RefloatError } from '../../model/errors.js';
import { empty, missing, refuseIfTooLarge, systemCode, truncated, unreadable } from './errors.js';
import type { Transfer } from './transfer.js';

const SCAN_CHUNK_BYTES = 1024 ** 2;

function checkSize(label: string, size: number): void {
  if (size === 0) throw empty(label);
  refuseIfTooLarge(label, size);
}

/** A regular file of a size that a snapshot can have, open for reading. */
export class SnapshotFile {
  private constructor(
    private readonly handle: FileHandle,
    /** What errors call it. */
    readonly label: string,
    readonly size: number,
  ) {}

  static async open(path: string, label = path): Promise<SnapshotFile> {
    const explain = (error: unknown): never => {
      throw ['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '') ? missing(label) : unreadable(label, error);
    };
    // Looked at before it is opened, since opening a pipe waits for a writer.
    const stats = await stat(path).catch(explain);
    if (!stats.isFile()) {
      throw new RefloatError({
        code: 'SNAPSHOT_NOT_A_FILE',
        message: `${label} is ${stats.isDirectory() ? 'a folder' : 'a pipe or a device'}, not a file.`,
        remedy: stats.isDirectory()
          ? 'Name the snapshot in it. Of an etcd data folder, give member/snap/db with --allow-db-file.'
          : 'Save the snapshot to a file first: it is read more than once.',
      });
    }
    checkSize(label, stats.size);
    return new SnapshotFile(await open(path, constants.O_RDONLY).catch(explain), label, stats.size);
  }

  /** The caller closes the handle. */
  static async of(handle: FileHandle, label: string): Promise<SnapshotFile> {
    const { size } = await handle.stat();
    checkSize(label, size);
    return new SnapshotFile(handle, label, size);
  }

  static async with<T>(path: string, label: string, use: (file: SnapshotFile) => Promise<T> | T): Promise<T> {
    const file = await SnapshotFile.open(path, label);
    try {
      return await use(file);
    } finally {
      await file.close();
    }
  }

  /** The first `length` bytes, or all of a shorter file. */
  head(length: number): Buffer {
    return this.fillSync(Buffer.alloc(Math.min(length, this.size)), 0);
  }

  /** For single pages, where a trip through the thread pool would cost ten times the read. */
  fillSync(buffer: Buffer, position: number): Buffer {
    for (let filled = 0; filled < buffer.length;) {
      try {
        filled += this.some(readSync(this.handle.fd, buffer, filled, buffer.length - filled, position + filled));
      } catch (error) {
        throw this.explain(error);
      }
    }
    return buffer;
  }

  async fill(buffer: Buffer, position: number): Promise<Buffer> {
    for (let filled = 0; filled < buffer.length;) {
      try {
        const { bytesRead } = await this.handle.read(buffer, filled, buffer.length - filled, position + filled);
        filled += this.some(bytesRead);
      } catch (error) {
        throw this.explain(error);
      }
    }
    return buffer;
  }

  /** Shows `visit` the whole file in order. Two buffers take turns, so a chunk is valid only during the call. */
  async scan(visit: (chunk: Buffer, position: number) => void, { signal, onProgress }: Transfer): Promise<void> {
    const buffers = Buffer.allocUnsafeSlow(2 * SCAN_CHUNK_BYTES);
    const read = (position: number): Promise<Buffer> => {
      const start = position % buffers.length;
      const length = Math.max(0, Math.min(SCAN_CHUNK_BYTES, this.size - position));
      return this.fill(buffers.subarray(start, start + length), position);
    };

    let next = read(0);
    try {
      for (let position = 0; position < this.size; position += SCAN_CHUNK_BYTES) {
        const chunk = await next;
        signal?.throwIfAborted();
        next = read(position + SCAN_CHUNK_BYTES);
        visit(chunk, position);
        onProgress?.({ bytes: position + chunk.length, total: this.size });
      }
    } finally {
      await next.catch(() => undefined);
    }
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  private some(bytesRead: number): number {
    if (bytesRead === 0) throw truncated(this.label, 'it shrank while it was being read');
    return bytesRead;
  }

  private explain(error: unknown): RefloatError {
    return error instanceof RefloatError ? error : unreadable(this.label, error);
  }
}
