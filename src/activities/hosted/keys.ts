// The keys under one prefix of an etcd.
import type { IKeyValue, IRangeResponse } from 'etcd3';
import { batchesOf } from '../etcd/batches.js';
import { REQUEST_MS, SCAN_MS, type MemberConnection } from '../etcd/connection.js';
import type { Pair } from '../etcd/keys.js';

/** A page of the largest values that etcd takes stays under 100 MB. */
const PAGE_KEYS = 64;
/** Within etcd's usual limits on one transaction. */
const BATCH = { keys: 100, bytes: 512 * 1024 };

/** `prefix` ends in a slash, and the next character is a zero. */
export function rangeOf(prefix: string): { key: Buffer; range_end: Buffer } {
  if (!/^\/.+\/$/.test(prefix)) throw new Error(`${prefix} is no folder of keys`);
  return { key: Buffer.from(prefix), range_end: Buffer.from(`${prefix.slice(0, -1)}0`) };
}

/** Page by page, and all as of one revision. */
export async function* pagesUnder(
  connection: MemberConnection,
  prefix: string,
): AsyncGenerator<{ kvs: IKeyValue[]; revision: string }> {
  let { key } = rangeOf(prefix);
  let revision: string | undefined;
  for (let more = true; more;) {
    const page: IRangeResponse = await connection.call(
      { action: 'read keys', deadlineMs: SCAN_MS },
      ({ kv }, options) => kv.range({ ...rangeOf(prefix), key, revision, limit: PAGE_KEYS }, options),
    );
    revision ??= page.header.revision;
    yield { kvs: page.kvs, revision };
    more = page.more;
    if (more) key = Buffer.concat([page.kvs.at(-1)!.key, Buffer.of(0)]);
  }
}

export function countUnder(connection: MemberConnection, prefix: string): Promise<number> {
  return connection.call({ action: 'count keys', deadlineMs: SCAN_MS }, async ({ kv }, options) =>
    Number((await kv.range({ ...rangeOf(prefix), count_only: true }, options)).count),
  );
}

export async function deleteUnder(connection: MemberConnection, prefix: string): Promise<void> {
  await connection.call({ action: 'delete keys', deadlineMs: SCAN_MS }, ({ kv }, options) =>
    kv.deleteRange(rangeOf(prefix), options),
  );
}

/** The names of the folders directly under a prefix. */
export async function foldersUnder(connection: MemberConnection, prefix: string): Promise<string[]> {
  const names: string[] = [];
  for (let { key } = rangeOf(prefix); ; key = rangeOf(`${prefix}${names.at(-1)}/`).range_end) {
    const { kvs } = await connection.call({ action: 'list keys', deadlineMs: SCAN_MS }, ({ kv }, options) =>
      kv.range({ ...rangeOf(prefix), key, limit: 1, keys_only: true }, options),
    );
    const [name, below] = kvs[0]?.key.toString().slice(prefix.length).split('/') ?? [];
    if (!name || below === undefined) return names;
    names.push(name);
  }
}

export async function putAll(connection: MemberConnection, pairs: Pair[]): Promise<void> {
  for (const batch of batchesOf(pairs, BATCH)) {
    const success = batch.map((pair) => ({ request_put: pair }));
    await connection.call({ action: 'write keys', deadlineMs: REQUEST_MS }, ({ kv }, options) =>
      kv.txn({ success }, options),
    );
  }
}
