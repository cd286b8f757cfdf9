import { RefloatError } from './errors.js';
import type { Decimal } from './member.js';
import { quorumOf } from './quorum.js';
import { isUnfinished, type RecordEntry } from './record.js';
import { hasDataOnceSettled, memberOn, settlementOf, type Situation } from './situation.js';
import type { Manifest, SnapshotFacts } from './snapshot.js';
import { revisionOf, type DataSizes, type Member, type SetAside } from './survey.js';

export interface SnapshotSource {
  kind: 'snapshot';
  name: string;
  /** On the worker. */
  path: string;
  /** The object that `path` is a copy of. */
  url?: string;
  facts: SnapshotFacts;
  manifest?: Manifest;
  /** Where it was fetched from, when the distribution took it by itself. */
  holder?: { host: string; path: string; createdAt: string };
  /** When it was taken, for one that the distribution put in S3. */
  createdAt?: string;
  /** What `latest` could not take into account. */
  warnings?: string[];
  /** The highest revision of any snapshot in the store. */
  storeRevision?: Decimal;
}

/** Data folders on the hosts. They become a snapshot by running etcd on copies of them. */
export interface FolderSource {
  kind: 'folders';
  name: string;
  /** The operation that set them aside. Without one, they are the live folders. */
  setAsideBy?: RecordEntry;
  hosts: string[];
  /** One member without its quorum, which cannot tell whether its last writes were committed. */
  alone: boolean;
  sizes: DataSizes[];
}

export type Source = SnapshotSource | FolderSource;

/** The upload and the data built from it are on a host's disk together. A copy of a folder is gone by then. */
export function bytesToStage(source: Source): number {
  if (source.kind === 'snapshot') return 2 * source.facts.bytes;
  return Math.max(0, ...source.sizes.flatMap(({ bytes, dbBytes }) => [bytes, 2 * dbBytes]));
}

export function memberSource(situation: Situation, host: string): FolderSource {
  const member = memberOn(situation, host);
  if (!hasDataOnceSettled(member, settlementOf(situation))) {
    throw new RefloatError({
      code: 'NO_DATA',
      host,
      message: `${member.facts.dataDir} holds no data.`,
      remedy: 'Choose a member that `refloat status` shows with data, or restore a snapshot.',
    });
  }
  return {
    kind: 'folders',
    name: `the data on ${host}`,
    hosts: [host],
    alone: true,
    sizes: member.facts.data ? [member.facts.data] : [],
  };
}

export function mostAdvanced(members: Member[], revision = revisionOf): Member | undefined {
  return members.toSorted((a, b) => Number(BigInt(revision(b) ?? 0) - BigInt(revision(a) ?? 0))).at(0);
}

function nothingToUndo(message: string, remedy: string): RefloatError {
  return new RefloatError({ code: 'NOTHING_TO_UNDO', message, remedy });
}

/** Those that took effect, oldest first. */
export function restoresIn({ record }: Situation): RecordEntry[] {
  return (record?.entries ?? []).filter((entry) => !entry.kind.startsWith('member') && entry.state !== 'rolled-back');
}

function entryToUndo(situation: Situation, operation: string | undefined): RecordEntry {
  const settlement = settlementOf(situation);
  if (settlement?.action === 'put-back') {
    throw nothingToUndo(
      `${settlement.entry.operation} ended before it started any restored data.`,
      'Run `refloat start`, which puts the old data back and starts it.',
    );
  }
  const restores = restoresIn(situation);
  const last = restores.at(-1);
  const wanted = operation ?? last?.finishes ?? last?.operation;
  const entry = restores.find((candidate) => candidate.operation === wanted);
  if (entry !== undefined) return entry;
  if (last === undefined) throw nothingToUndo('The hosts know of no restore.', 'Restore a snapshot instead.');
  const known = restores.filter((restore) => !isUnfinished(restore)).map((restore) => restore.operation);
  throw nothingToUndo(`The hosts know of no restore ${wanted}.`, `Name one of ${known.join(', ')}.`);
}

/** The data that a restore set aside: the last restore's, unless `operation` names another. */
export function setAsideSource(situation: Situation, operation: string | undefined): FolderSource {
  const entry = entryToUndo(situation, operation);
  const before = (member: Member): RecordEntry['before'][number] | undefined =>
    entry.before.find(({ name }) => name === member.settings.name);
  const keptOn = ({ facts }: Member): SetAside[] =>
    facts.setAside.filter((kept) => kept.operation === entry.operation && kept.usable);

  // Members that were outside the cluster at the time set aside another cluster's data.
  const all = situation.members.filter((member) => keptOn(member).length > 0);
  const inside = all.filter((member) => !before(member)?.leftOut);
  const candidates = inside.length > 0 ? inside : all;
  const best = mostAdvanced(candidates, (member) => before(member)?.revision);
  if (best === undefined) {
    throw nothingToUndo(
      `No member's host holds data from before ${entry.operation}: there was none, it has been deleted, or it is on hosts whose members have since left.`,
      'Restore a snapshot instead.',
    );
  }
  const clusterId = before(best)?.etcdClusterId;
  const holders = candidates.filter(
    (member) => !clusterId || (before(member)?.etcdClusterId ?? clusterId) === clusterId,
  );
  const alone = holders.length < quorumOf(entry.votersBefore);
  return {
    kind: 'folders',
    name: `the data that ${entry.operation} set aside`,
    setAsideBy: entry,
    hosts: (alone ? [best] : holders).map(({ host }) => host),
    alone,
    sizes: holders.flatMap(keptOn),
  };
}
