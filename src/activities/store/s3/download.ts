import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { GetObjectOutput } from '@aws-sdk/client-s3';
import { RefloatError } from '../../../model/errors.js';
import { s3UrlOf } from '../../../model/store-url.js';
import { refuseIfTooLarge, scratchFailure, systemCode } from '../../snapshots/errors.js';
import { PartFile } from '../../snapshots/part-file.js';
import type { Transfer } from '../../snapshots/transfer.js';
import { SILENCE_MS, type Bucket } from './bucket.js';
import { ifAbsent } from './failures.js';

const BREAKS_IN_A_ROW = 3;

/** The SDK's retries and time limits end once an answer begins. */
async function* watched(body: Readable): AsyncGenerator<Buffer> {
  const silence = setTimeout(() => {
    if (body.readableLength > 0) silence.refresh();
    else body.destroy(new Error('the answer stalled'));
  }, SILENCE_MS);
  try {
    for await (const chunk of body as AsyncIterable<Buffer>) {
      yield chunk;
      silence.refresh();
    }
  } finally {
    clearTimeout(silence);
  }
}

/** An object's bytes, taken up again where the connection breaks. Gives false if there is no such object. */
export async function* objectChunks(
  bucket: Bucket,
  Key: string,
  transfer: Transfer = {},
): AsyncGenerator<Buffer, boolean> {
  const url = s3UrlOf({ bucket: bucket.spec.bucket, key: Key });
  let first: GetObjectOutput | undefined;
  let [bytes, breaks] = [0, 0];
  for (;;) {
    const rest = bytes > 0 ? { Range: `bytes=${bytes}-`, IfMatch: first?.ETag } : {};
    const ask = (): Promise<GetObjectOutput | undefined> =>
      bucket.call(`read ${url}`, (s3, Bucket) =>
        s3.getObject({ Bucket, Key, ...rest }, { abortSignal: transfer.signal }).catch(ifAbsent),
      );
    const answer = await (first ? bucket.throughOutage(ask, transfer.signal) : ask());
    if (!answer) return false;
    first ??= answer;
    try {
      refuseIfTooLarge(url, first.ContentLength ?? 0);
      for await (const chunk of watched(answer.Body as Readable)) {
        [bytes, breaks] = [bytes + chunk.length, 0];
        transfer.onProgress?.({ bytes, total: first.ContentLength });
        yield chunk;
      }
      return true;
    } catch (error) {
      transfer.signal?.throwIfAborted();
      if (error instanceof RefloatError) throw error;
      if (++breaks >= BREAKS_IN_A_ROW) throw bucket.explain(`read ${url}`, error);
    } finally {
      (answer.Body as Readable).destroy();
    }
  }
}

export async function readObject(bucket: Bucket, key: string): Promise<Buffer | undefined> {
  const [reading, chunks] = [objectChunks(bucket, key), [] as Buffer[]];
  for (;;) {
    const next = await reading.next();
    if (next.done) return next.value ? Buffer.concat(chunks) : undefined;
    chunks.push(next.value);
  }
}

/** Copies an object into a private file in `folder`, and gives its path. */
export async function download(bucket: Bucket, key: string, folder: string, transfer: Transfer): Promise<string> {
  const url = s3UrlOf({ bucket: bucket.spec.bucket, key });
  const copy = join(folder, `downloaded-${randomUUID()}`);
  let file: PartFile | undefined;
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    file = await PartFile.create(copy);
    await pipeline(async function* () {
      if (yield* objectChunks(bucket, key, transfer)) return;
      const remedy = 'Check the URL, or see the snapshots with `refloat snapshot list`.';
      throw new RefloatError({ code: 'SNAPSHOT_MISSING', message: `There is no object ${url}.`, remedy });
    }, file.stream);
    await file.sync();
    return copy;
  } catch (error) {
    await rm(copy, { force: true }).catch(() => undefined);
    throw transfer.signal?.aborted || !systemCode(error) ? error : scratchFailure(url, folder, error);
  } finally {
    await file?.close();
  }
}
