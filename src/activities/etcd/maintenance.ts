import { messageOf } from '../../model/errors.js';
import type { Decimal } from '../../model/member.js';
import { hexId } from '../../model/survey.js';
import { REQUEST_MS, SCAN_MS, type MemberConnection } from './connection.js';
import { says } from './failures.js';

/** Rewriting 8 GiB on a slow disk. */
const DEFRAGMENT_MS = 1_800_000;
const WIRE_NAME = { NOSPACE: 'Nospace', CORRUPT: 'Corrupt' } as const;

/** The upkeep of one member. Each call is safe to repeat. */
export class MemberMaintenance {
  constructor(private readonly connection: MemberConnection) {}

  /** Has this member hand leadership to the voter `to`, and waits until it has. Does nothing unless this one leads. */
  async moveLeader(to: Decimal): Promise<void> {
    const call = { action: `hand leadership to member ${hexId(to)}`, deadlineMs: REQUEST_MS };
    await this.connection
      .call(call, (etcd, options) => etcd.maintenance.moveLeader({ targetID: to }, options))
      .catch((error: unknown) => {
        if (!says(error, 'not leader')) throw error;
      });
  }

  /** 3.4 has no call that says so, but it gives that reason for turning a login down. */
  isAuthOn(): Promise<boolean> {
    const call = { action: 'say whether authentication is on', deadlineMs: REQUEST_MS, anonymous: true };
    return this.connection.call(call, (etcd, options) =>
      etcd.auth.authenticate({ name: '', password: '' }, options).then(
        () => true,
        (error: unknown) => {
          if (messageOf(error).includes('authentication is not enabled')) return false;
          if (messageOf(error).includes('authentication failed')) return true;
          throw error;
        },
      ),
    );
  }

  /** The member serves nothing while this runs. */
  async defragment(): Promise<void> {
    await this.connection.call({ action: 'defragment', deadlineMs: DEFRAGMENT_MS }, (etcd, options) =>
      etcd.maintenance.defragment(options),
    );
  }

  /**
   * Drops the whole cluster's history before `revision`, and waits until this member has freed the space. A repeat
   * waits too, so it tells when another member is done.
   */
  async compact(revision: Decimal): Promise<void> {
    await this.connection
      .call({ action: `compact to revision ${revision}`, deadlineMs: SCAN_MS }, (etcd, options) =>
        etcd.kv.compact({ revision, physical: true }, options),
      )
      .catch((error: unknown) => {
        if (!says(error, 'has been compacted')) throw error;
      });
  }

  /** Lifts alarms of this kind from every member, and leaves the other kinds. */
  async disarm(kind: keyof typeof WIRE_NAME): Promise<void> {
    const call = { action: `lift the ${kind} alarm`, deadlineMs: REQUEST_MS };
    await this.connection.call(call, async (etcd, options) => {
      const { alarms } = await etcd.maintenance.alarm({ action: 'Get' }, options);
      for (const { memberID, alarm } of alarms.filter((raised) => raised.alarm === WIRE_NAME[kind])) {
        await etcd.maintenance.alarm({ action: 'Deactivate', memberID, alarm }, options);
      }
    });
  }
}
