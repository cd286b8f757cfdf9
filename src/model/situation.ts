import { nearest } from './documents/suggest.js';
import { RefloatError } from './errors.js';
import type { MemberSettings } from './member.js';
import { unfinishedEntry, type ClusterRecord, type RecordEntry } from './record.js';
import type { Host, Target } from './resources.js';
import { hasData, type Member, type Server } from './survey.js';
import type { Confinement } from './management/confinement.js';

export type Tool = MemberSettings['tools'][number];

export interface WorkerFacts {
  identity: string;
  machineId: string;
  /** The systemd unit that the worker runs in. */
  unit?: string;
  /** For a worker in a pod: the SHA-256 of its cluster's CA certificate. */
  clusterCaSha256?: string;
  searchAttributes: boolean;
  /** Of a worker that serves Kubernetes resources. */
  confinement?: Confinement;
}

/** A cluster as it was last seen. */
export interface Seen {
  target: Target;
  /** The hosts that take part. */
  members: Member[];
  apiOnly: Server[];
  /** What `--without` named: hosts of the file, or members that are not in it. */
  without: string[];
  record?: ClusterRecord;
}

/** All that an operation knows when it checks and plans. */
export interface Situation extends Seen {
  worker: WorkerFacts;
  now: number;
}

export function absentHosts({ target, without }: Pick<Situation, 'target' | 'without'>): Host[] {
  return target.hosts.filter((host) => without.includes(host.metadata.name));
}

export function unknownHost(name: string, candidates: string[]): RefloatError {
  const meant = nearest(name, candidates);
  return new RefloatError({
    code: 'HOST_UNKNOWN',
    message: `${JSON.stringify(name)} is not among the hosts that take part.`,
    remedy: meant === undefined ? `Name one of ${candidates.join(', ')}.` : `Did you mean ${meant}?`,
  });
}

export function memberOn({ members }: Pick<Situation, 'members'>, host: string): Member {
  const member = members.find((candidate) => candidate.host === host);
  if (member !== undefined) return member;
  throw unknownHost(
    host,
    members.map((candidate) => candidate.host),
  );
}

export interface Settlement {
  entry: RecordEntry;
  /** `keep` when clients may have seen its restored data, which every member then has. */
  action: 'keep' | 'put-back';
}

/** What to do about a restore that ended halfway, so that the members again hold data of one cluster. */
export function settlementOf({ members, record }: Pick<Situation, 'members' | 'record'>): Settlement | undefined {
  const entry = unfinishedEntry(record);
  if (entry === undefined) return undefined;
  const marks = members.flatMap(({ facts }) =>
    facts.leftovers.filter(({ operation }) => operation === entry.operation),
  );
  const started = entry.state === 'started' && marks.some(({ mark }) => mark === 'started');
  return { entry, action: started ? 'keep' : 'put-back' };
}

/** Whether the operation has moved this member's data, so that whatever is in its place is not the member's own. */
export function wasMovedBy({ facts }: Member, operation: string): boolean {
  const swapped = facts.leftovers.filter(({ mark }) => mark === 'swapped' || mark === 'started');
  return [...facts.setAside, ...swapped].some((folder) => folder.operation === operation);
}

/** The operation that has already taken this request past its point of no return. */
export function earlierRunOf(seen: Seen, requestId: string): { operation: string; verified: boolean } | undefined {
  const settlement = settlementOf(seen);
  const isStarted = settlement?.action === 'keep' && settlement.entry.requestId === requestId;
  if (isStarted) return { operation: settlement.entry.operation, verified: false };
  return seen.record?.requests.find(({ id }) => id === requestId);
}

export function hasDataOnceSettled(member: Member, settlement: Settlement | undefined): boolean {
  if (settlement?.action !== 'put-back') return hasData(member);
  return settlement.entry.before.find(({ name }) => name === member.settings.name)?.hadData ?? hasData(member);
}
