import type { IKeyValue, IRequestOp } from 'etcd3';
import { REQUEST_MS, type MemberConnection } from './connection.js';

const ALL_KEYS = Buffer.of(0);
/** Each page costs etcd a count of all that follow it, and gRPC takes 4 MB at most. */
const KEYS_PER_PAGE = 10_000;

export interface Pair {
  key: Buffer;
  value: Buffer;
}

/** Reads and writes a member's keys in bulk. */
export class MemberKeys {
  constructor(private readonly connection: MemberConnection) {}

  /** Every key without its value, at one revision. It needs no quorum. */
  async *pages(): AsyncGenerator<IKeyValue[]> {
    const range = { range_end: ALL_KEYS, keys_only: true, serializable: true, limit: KEYS_PER_PAGE };
    for (let key = ALL_KEYS, revision = '0'; ;) {
      const { kvs, more, header } = await this.connection.call(
        { action: 'list keys', deadlineMs: REQUEST_MS },
        (etcd, options) => etcd.kv.range({ ...range, key, revision }, options),
      );
      yield kvs;
      if (!more) return;
      key = Buffer.concat([kvs.at(-1)!.key, Buffer.of(0)]);
      if (revision === '0') revision = header.revision;
    }
  }

  /** The revision that each key was last written at, or nothing for one that is not there. */
  async revisionsOf(keys: Buffer[]): Promise<(bigint | undefined)[]> {
    const success = keys.map((key) => ({ request_range: { key, keys_only: true } }));
    const { responses } = await this.connection.call({ action: 'read keys', deadlineMs: REQUEST_MS }, (etcd, options) =>
      etcd.kv.txn({ success }, options),
    );
    return responses.map(({ response_range: { kvs } }) => kvs[0] && BigInt(kvs[0].mod_revision));
  }

  /** Whether each key has this value now. The values are compared by etcd, since they may be large. */
  async haveValues(pairs: Pair[]): Promise<boolean[]> {
    const success = pairs.map(({ key, value }): IRequestOp => ({
      request_txn: { compare: [{ key, target: 'Value', result: 'Equal', value }] },
    }));
    const { responses } = await this.connection.call({ action: 'read keys', deadlineMs: REQUEST_MS }, (etcd, options) =>
      etcd.kv.txn({ success }, options),
    );
    return responses.map(({ response_txn: { succeeded } }) => succeeded);
  }

  /** Puts each pair, unless its key exists by then and it has `onlyIfMissing`. Gives whether each was put. */
  async put(pairs: (Pair & { onlyIfMissing: boolean })[]): Promise<boolean[]> {
    const success = pairs.map(({ key, value, onlyIfMissing }): IRequestOp => ({
      request_txn: {
        compare: onlyIfMissing ? [{ key, target: 'Create', result: 'Equal', create_revision: 0 }] : [],
        success: [{ request_put: { key, value } }],
      },
    }));
    const { responses } = await this.connection.call(
      { action: 'write keys', deadlineMs: REQUEST_MS },
      (etcd, options) => etcd.kv.txn({ success }, options),
    );
    return responses.map(({ response_txn: { succeeded } }) => succeeded);
  }
}
