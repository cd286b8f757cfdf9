import type { ListedMember } from '../member.js';
import { withEntry, type ClusterRecord, type RecordEntry } from '../record.js';
import { setAsideOperations, type LiveCluster, type Member } from '../survey.js';

/** Their names keep `undo`, which is for restores, from offering what they set aside. */
export const ENTRY_KINDS = { apply: 'memberRollout', delete: 'memberDeletion' };

export interface Note {
  operation: string;
  kind: keyof typeof ENTRY_KINDS;
  /** The EtcdCluster's name, which tells its record from that of any other cluster that a host has held. */
  name?: string;
  at: string;
  etcdClusterId?: LiveCluster['etcdClusterId'];
  /** The members that clients may use. */
  ready: Pick<ListedMember, 'name' | 'peerUrls'>[];
  leftOut: string[];
  /** Any note without it ends a creation. */
  founding?: ClusterRecord['founding'];
}

/**
 * The record with the operation's one entry brought up to date. That is always `done`: each move leaves a whole
 * cluster, so a successor has nothing to settle, and only plans anew.
 */
export function withNote(record: ClusterRecord, note: Note, members: Member[]): ClusterRecord {
  const { operation, name, at, etcdClusterId, ready, leftOut } = note;
  const after = { etcdClusterId, members: ready.map(({ name, peerUrls }) => ({ name, peerUrls })), leftOut };
  const entry: RecordEntry = {
    operation,
    kind: ENTRY_KINDS[note.kind],
    at,
    source: 'the documents',
    state: 'done',
    votersBefore:
      record.entries.find((one) => one.operation === operation)?.votersBefore ?? record.current.members.length,
    before: [],
    after,
  };
  const earlier = { ...record, entries: record.entries.filter((one) => one.operation !== operation) };
  const current = { revision: record.current.revision, ...after };
  return { ...withEntry(earlier, entry, '0', setAsideOperations(members)), name, current, founding: note.founding };
}

export const isDeleted = (record: ClusterRecord | undefined): boolean =>
  record?.entries.at(-1)?.kind === ENTRY_KINDS.delete;
