import type { IKeyValue, IRequestOp, ITxnRequest, ITxnResponse } from 'etcd3';
import { REQUEST_MS, type MemberConnection } from './connection.js';

const ALL_KEYS = Buffer.of(0);
/** Each page costs etcd a count of all that follow it. */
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

  /** When each key was created and last written, or nothing for one that is not there. */
  async revisionsOf(keys: Buffer[]): Promise<({ created: bigint; modified: bigint } | undefined)[]> {
    const success = keys.map((key) => ({ request_range: { key, keys_only: true } }));
    const { responses } = await this.transact('read keys', { success });
    return responses.map(
      ({
        response_range: {
          kvs: [found],
        },
      }) => found && { created: BigInt(found.create_revision), modified: BigInt(found.mod_revision) },
    );
  }

  async hasValue({ key, value }: Pair): Promise<boolean> {
    return (await this.transact('read a key', { compare: [{ key, target: 'Value', result: 'Equal', value }] }))
      .succeeded;
  }

  /** One transaction, in which each key has a condition of its own. Gives whether each was put. */
  async put(pairs: Pair[], { onlyIfMissing }: { onlyIfMissing: boolean }): Promise<boolean[]> {
    const success = pairs.map(({ key, value }): IRequestOp => ({
      request_txn: {
        compare: onlyIfMissing ? [{ key, target: 'Create', result: 'Equal', create_revision: 0 }] : [],
        success: [{ request_put: { key, value } }],
      },
    }));
    const { responses } = await this.transact('write keys', { success });
    return responses.map(({ response_txn: { succeeded } }) => succeeded);
  }

  private transact(action: string, request: ITxnRequest): Promise<ITxnResponse> {
    return this.connection.call({ action, deadlineMs: REQUEST_MS }, (etcd, options) => etcd.kv.txn(request, options));
  }
}
