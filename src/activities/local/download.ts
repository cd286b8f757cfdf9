import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { isWorkersOwn } from './own-addresses.js';
import { confinement } from './trust.js';

const SILENCE_LIMIT_MS = 20_000;
const MOST_REDIRECTS = 10;

/** For a resource, no redirect may lead to plain HTTP, which is all that the worker's own services speak. */
async function get(url: string, signal: AbortSignal, redirects = 0): Promise<Response> {
  if (!confinement()) return fetch(url, { signal });
  if (await isWorkersOwn(new URL(url))) throw new Error(`${url} is at an address of the worker's own`);
  const response = await fetch(url, { signal, redirect: 'manual' });
  const location = response.headers.get('location');
  if (response.ok || location === null || redirects === MOST_REDIRECTS) return response;
  await response.body?.cancel();
  const next = new URL(location, url);
  if (next.protocol !== 'https:') throw new Error(`${url} redirects to a URL that is not https`);
  return get(next.href, signal, redirects + 1);
}

export async function fetchToFile(url: string, file: string, signal?: AbortSignal): Promise<void> {
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error('the server went silent')), SILENCE_LIMIT_MS);
  try {
    const response = await get(url, AbortSignal.any([stalled.signal, ...(signal ? [signal] : [])]));
    if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);
    const keepAlive = async function* (chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
      for await (const chunk of chunks) {
        timer.refresh();
        yield chunk;
      }
    };
    await pipeline(keepAlive(response.body), createWriteStream(file));
  } finally {
    clearTimeout(timer);
  }
}

export async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

/** Names a download in the cache, which all users of a worker share. So nobody may find two sources with one key. */
export function cacheKeyOf(source: unknown): string {
  return createHash('sha256').update(JSON.stringify(source)).digest('hex').slice(0, 32);
}
