import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { ClientReadableStream } from '@grpc/grpc-js';
import type { ISnapshotResponse } from 'etcd3';
import { CHECKSUM_BYTES } from '../snapshots/digest.js';
import type { Transfer } from '../snapshots/transfer.js';
import { etcdDown, type Place } from './failures.js';

export interface SnapshotTransfer extends Transfer {
  /** How long etcd may send nothing. Time spent waiting for `into` does not count. */
  stallMs?: number;
}

/**
 * Copies a snapshot call's bytes, and ends `into` if they all came. It throws what etcd did wrong, and returns what
 * went wrong on this side: the error of `into`, or the reason for an abort.
 */
export async function copySnapshot(
  messages: ClientReadableStream<ISnapshotResponse>,
  into: Writable,
  place: Place,
  { signal, onProgress, stallMs = 30_000 }: SnapshotTransfer,
): Promise<{ localError: unknown } | undefined> {
  let bytes = 0;
  let total: number | undefined;
  let stall: NodeJS.Timeout | undefined;
  let onAbort = (): void => undefined;

  try {
    return await new Promise((resolve, reject) => {
      const failLocally = (localError: unknown): void => resolve({ localError });
      finished(into, { readable: false }).then(() => resolve(undefined), failLocally);
      onAbort = () => failLocally(signal?.reason);
      signal?.addEventListener('abort', onAbort);
      if (signal?.aborted) onAbort();

      const broken = (how: string): void => reject(etcdDown(place, `its snapshot ${how} after ${bytes} bytes`));
      stall = setTimeout(() => (messages.isPaused() ? stall?.refresh() : broken('stalled')), stallMs);
      into.on('drain', () => {
        stall?.refresh();
        messages.resume();
      });

      messages.on('error', reject);
      messages.on('data', ({ blob, remaining_bytes: remaining }: ISnapshotResponse) => {
        stall?.refresh();
        total ??= blob.length + Number(remaining) + CHECKSUM_BYTES;
        bytes += blob.length;
        try {
          if (!into.write(blob)) messages.pause();
          onProgress?.({ bytes, total });
        } catch (error) {
          failLocally(error);
        }
      });
      messages.on('end', () => {
        clearTimeout(stall);
        // gRPC ends the stream of a failed call too, a moment before it reports the error.
        if (bytes === total) into.end();
        else setImmediate(() => broken('ended'));
      });
    });
  } finally {
    clearTimeout(stall);
    signal?.removeEventListener('abort', onAbort);
    messages.removeAllListeners('data').cancel();
  }
}
