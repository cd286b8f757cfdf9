import { pipeline, Transform, type Readable } from 'node:stream';
import type { Decimal } from '../../model/member.js';
import type { TransferProgress } from '../../model/operation.js';
import { prepareSnapshot, type PreparedSnapshot } from '../snapshots/prepare.js';
import { plainSnapshot } from '../snapshots/unpack.js';
import { scratchFolder } from './scratch.js';

export interface Upload {
  operation: string;
  path: string;
  sha256: string;
  revision: Decimal;
}

/** An operation's hosts all get the same bytes, so they are prepared once. */
export class PreparedUploads {
  private readonly byOperation = new Map<string, Promise<PreparedSnapshot>>();

  get({ operation, path, sha256, revision }: Upload): Promise<PreparedSnapshot> {
    let prepared = this.byOperation.get(operation);
    if (prepared === undefined) {
      prepared = scratchFolder(operation)
        .then((scratch) => plainSnapshot(path, scratch))
        .then((plain) => prepareSnapshot(plain, { revision, sha256 }));
      this.byOperation.set(operation, prepared);
    }
    return prepared;
  }

  forget(operation: string): void {
    this.byOperation.delete(operation);
  }
}

export function openWithProgress(
  prepared: PreparedSnapshot,
  onProgress: (progress: TransferProgress) => void,
): Readable {
  let bytes = 0;
  const counted = new Transform({
    highWaterMark: 1024 ** 2,
    transform(chunk: Buffer, _encoding, done): void {
      onProgress({ bytes: (bytes += chunk.length), total: prepared.bytes });
      done(null, chunk);
    },
  });
  // A failure destroys `counted` with its error, which is how the reader hears of it.
  return pipeline(prepared.open(), counted, () => undefined);
}
