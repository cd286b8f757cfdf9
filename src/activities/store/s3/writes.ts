import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { UploadPartOutput } from '@aws-sdk/client-s3';
import { RefloatError } from '../../../model/errors.js';
import { isNotImplemented, statusOf } from './failures.js';

const CONFLICT_PAUSES_MS = [100, 400, 1500];

/** Most servers check it, and a bucket with Object Lock demands it. */
export const md5 = (content: Buffer): string => createHash('md5').update(content).digest('base64');

/** While another request for the key is under way, S3 answers with a conflict, and the key may not exist yet. */
export async function throughConflicts<T>(put: () => Promise<T>): Promise<T> {
  for (const pauseMs of CONFLICT_PAUSES_MS) {
    try {
      return await put();
    } catch (error) {
      if (statusOf(error) !== 409) throw error;
      await sleep(pauseMs);
    }
  }
  return put();
}

/** False if the name is taken. On a server that cannot refuse that, the look taken earlier has to do. */
export async function unlessTaken(
  request: (condition: { IfNoneMatch?: string }) => Promise<unknown>,
): Promise<boolean> {
  try {
    await request({ IfNoneMatch: '*' });
  } catch (error) {
    if ([409, 412].includes(statusOf(error) ?? 0)) return false;
    if (!isNotImplemented(error)) throw error;
    await request({});
  }
  return true;
}

/** For a server that does not check. A part's ETag is its MD5, unless the server has encrypted it. */
export function checkReceipt(
  url: string,
  sentMd5: string,
  { ETag = '', ServerSideEncryption }: UploadPartOutput,
): void {
  const received = /^"?([0-9a-f]{32})"?$/i.exec(ETag)?.[1];
  if (ServerSideEncryption || !received || Buffer.from(received, 'hex').toString('base64') === sentMd5) return;
  throw new RefloatError({
    code: 'STORE_UNUSABLE',
    message: `A part of ${url} was changed on its way: the server's MD5 of it is not the one that was sent.`,
    remedy: 'Save again. If it happens again, check the server and any proxy before it.',
  });
}
