import type { Writable } from 'node:stream';
import type { ClientReadableStream } from '@grpc/grpc-js';
import type { ICallable, IHashKVResponse, IMember, ISnapshotResponse } from 'etcd3';
import type { ClientEndpoint, Decimal, ListedMember, MemberStatus } from '../../model/member.js';
import type { ClientSpec } from '../../model/resources.js';
import { hexId } from '../../model/survey.js';
import type { HostShell } from '../ssh/shell.js';
import { MemberConnection, REQUEST_MS, SCAN_MS } from './connection.js';
import { etcdRefused, hasCode, says } from './failures.js';
import { MemberKeys } from './keys.js';
import { MemberMaintenance } from './maintenance.js';
import { promptly } from './promptly.js';
import { copySnapshot, type SnapshotTransfer } from './snapshot-stream.js';

const ALL_KEYS = Buffer.of(0);
const NEVER_REACHED_REVISION = (2n ** 63n - 1n).toString();

/** Talks to one member through its host's SSH connection, for as long as `use` runs. */
export async function withMember<T>(
  shell: HostShell,
  endpoint: ClientEndpoint,
  spec: ClientSpec | undefined,
  use: (member: MemberClient) => Promise<T>,
): Promise<T> {
  const connection = new MemberConnection(shell, endpoint, spec);
  try {
    return await use(new MemberClient(connection));
  } finally {
    await connection.close();
  }
}

export class MemberClient {
  readonly maintenance: MemberMaintenance;
  readonly keys: MemberKeys;

  constructor(private readonly connection: MemberConnection) {
    this.maintenance = new MemberMaintenance(connection);
    this.keys = new MemberKeys(connection);
  }

  /** Writes nothing. Credentials are judged only when the member has a quorum, since logging in takes one. */
  async status(): Promise<MemberStatus> {
    const own = await promptly((deadlineMs) =>
      this.connection.call({ action: 'give its status', deadlineMs, anonymous: true }, (etcd, options) =>
        etcd.maintenance.status(options),
      ),
    );
    const mayHaveQuorum = own.leader !== '0' && !own.isLearner;
    const agreedRevision = mayHaveQuorum
      ? await promptly((deadlineMs) => this.agreedRevision(deadlineMs)).catch(unlessAboutAccess)
      : undefined;
    if (agreedRevision !== undefined) await this.requireRootRole();
    const members = own.isLearner
      ? undefined
      : await promptly((deadlineMs) => this.knownMembers(deadlineMs)).catch(() => undefined);

    return {
      memberId: own.header.member_id,
      clusterId: own.header.cluster_id,
      version: own.version,
      revision: agreedRevision ?? own.header.revision,
      raftIndex: own.raftIndex,
      appliedIndex: own.raftAppliedIndex,
      dbBytes: Number(own.dbSize),
      dbBytesInUse: Number(own.dbSizeInUse),
      leaderId: own.leader === '0' ? undefined : own.leader,
      isLeader: own.leader === own.header.member_id,
      isLearner: own.isLearner,
      hasQuorum: agreedRevision !== undefined,
      members,
      // Asking for the alarms would go through the log, and so need a quorum.
      alarms: [...new Set(own.errors.flatMap((error) => /alarm:\s*(\w+)/.exec(error)?.[1] ?? []))],
    };
  }

  /** Streams the member's database and its checksum. Like `pipeline`, it ends `into`, or destroys it on failure. */
  async snapshot(into: Writable, transfer: SnapshotTransfer = {}): Promise<void> {
    try {
      const failed = await this.connection.call({ action: 'send a snapshot' }, async (etcd, options) => {
        const messages = (await etcd.maintenance.snapshot(options)) as ClientReadableStream<ISnapshotResponse>;
        return copySnapshot(messages, into, this.connection.place, transfer);
      });
      if (failed) throw failed.localError;
    } catch (error) {
      into.destroy();
      throw error;
    }
  }

  /** Puts and deletes `key`, and returns the revision of the delete. */
  probeWrite(key: string): Promise<Decimal> {
    return this.connection.call({ action: 'take a write', deadlineMs: REQUEST_MS }, async (etcd, options) => {
      await etcd.kv.put({ key: Buffer.from(key), value: Buffer.alloc(0) }, options);
      return (await etcd.kv.deleteRange({ key: Buffer.from(key) }, options)).header.revision;
    });
  }

  /** The number of keys that were live at `revision`. */
  async countKeys(revision: Decimal): Promise<number> {
    const { count } = await this.connection.call({ action: 'count its keys', deadlineMs: SCAN_MS }, (etcd, options) =>
      etcd.kv.range({ key: ALL_KEYS, range_end: ALL_KEYS, revision, count_only: true }, options),
    );
    return Number(count);
  }

  /** What follows `folder` in the names of the keys under it. It ends with a slash. */
  async namesUnder(folder: string): Promise<string[]> {
    const range = { key: Buffer.from(folder), range_end: Buffer.from(folder.replace(/\/$/, '0')), keys_only: true };
    const { kvs } = await this.connection.call({ action: 'list keys', deadlineMs: REQUEST_MS }, (etcd, options) =>
      etcd.kv.range(range, options),
    );
    return kvs.map(({ key }) => key.toString().slice(folder.length));
  }

  async hashAt(revision: Decimal): Promise<number> {
    return this.hash(revision, SCAN_MS).catch(async (error: unknown) => {
      if (!says(error, 'future revision')) throw error;
      // A follower may not have applied that revision yet.
      await this.agreedRevision(REQUEST_MS);
      return this.hash(revision, SCAN_MS);
    });
  }

  /** Returns the member that has these peer URLs, adding it first if there is none. */
  async addLearner(peerUrls: string[]): Promise<ListedMember> {
    const existing = async (): Promise<ListedMember | undefined> =>
      (await this.agreedMembers()).find((member) => member.peerUrls.toSorted().join() === peerUrls.toSorted().join());
    const add = async (): Promise<ListedMember> => {
      const { member } = await this.connection.call(
        { action: 'add a learner', deadlineMs: REQUEST_MS },
        (etcd, options) => etcd.cluster.memberAdd({ peerURLs: peerUrls, isLearner: true }, options),
      );
      return listed(member);
    };

    try {
      return (await existing()) ?? (await add());
    } catch (error) {
      // An earlier attempt may have landed after the list was read.
      const added = hasCode(error, 'ETCD_REFUSED') ? await existing() : undefined;
      if (added) return added;
      throw error;
    }
  }

  /** Ask the leader: with authentication on, etcd before 3.5.28 cannot pass a promotion along. */
  async promote(id: Decimal): Promise<void> {
    const action = `promote member ${hexId(id)}`;
    const member = (await this.agreedMembers()).find((candidate) => candidate.id === id);
    if (!member) throw etcdRefused(this.connection.place, action, 'there is no such member');
    if (!member.isLearner) return;

    await this.connection
      .call({ action, deadlineMs: REQUEST_MS }, (etcd, options) => etcd.cluster.memberPromote({ ID: id }, options))
      .catch((error: unknown) => {
        if (!hasCode(error, 'ETCD_REFUSED') || !says(error, 'can only promote a learner')) throw error;
      });
  }

  /** Ask a member that stays. */
  async remove(id: Decimal): Promise<void> {
    if (!(await this.agreedMembers()).some((member) => member.id === id)) return;
    await this.connection
      .call({ action: `remove member ${hexId(id)}`, deadlineMs: REQUEST_MS }, (etcd, options) =>
        etcd.cluster.memberRemove({ ID: id }, options),
      )
      .catch((error: unknown) => {
        if (!says(error, 'member not found') && !says(error, 'ID removed')) throw error;
      });
  }

  /** A linearizable read. Once it returns, the member has applied all that the cluster had committed. */
  private async agreedRevision(deadlineMs: number): Promise<Decimal> {
    const { header } = await this.connection.call({ action: 'answer a read', deadlineMs }, (etcd, options) =>
      etcd.kv.range({ key: Buffer.from('health'), count_only: true }, options),
    );
    return header.revision;
  }

  private async knownMembers(deadlineMs: number): Promise<ListedMember[]> {
    const { members } = await this.connection.call(
      { action: 'list its members', deadlineMs, anonymous: true },
      (etcd, options) => etcd.cluster.memberList({ linearizable: false }, options),
    );
    return members.map(listed);
  }

  /** 3.4 cannot list members linearizably, so a read goes first. */
  async agreedMembers(): Promise<ListedMember[]> {
    await this.agreedRevision(REQUEST_MS);
    return this.knownMembers(REQUEST_MS);
  }

  /** Only the root role may ask for a hash, and etcd checks that before it finds the revision impossible. */
  private async requireRootRole(): Promise<void> {
    await promptly((deadlineMs) => this.hash(NEVER_REACHED_REVISION, deadlineMs)).catch(unlessAboutAccess);
  }

  private async hash(revision: Decimal, deadlineMs: number): Promise<number> {
    const { hash } = await this.connection.call(
      { action: `hash revision ${revision}`, deadlineMs },
      (etcd, options) => {
        // etcd3's own hashKV() misspells the method.
        const { client } = etcd.maintenance as unknown as { client: ICallable<unknown> };
        return client.exec<IHashKVResponse>('Maintenance', 'HashKV', { revision }, options);
      },
    );
    return Number(hash);
  }
}

/** Swallows etcd's refusals and its silence, but not a failure of credentials or of SSH. */
function unlessAboutAccess(error: unknown): undefined {
  if (['ETCD_DOWN', 'ETCD_BUSY', 'ETCD_REFUSED'].some((code) => hasCode(error, code))) return undefined;
  throw error;
}

function listed({ ID, name, peerURLs, isLearner }: IMember): ListedMember {
  return { id: ID, name, peerUrls: peerURLs, isLearner };
}
