import { hostsBesides } from '../../model/documents/selection.js';
import { RefloatError, refuseIfAny, type Finding } from '../../model/errors.js';
import { busyFinding, mayTakeOver } from '../../model/permit.js';
import { isSuperseded, recoveredRecord, newestRecord, type ClusterRecord } from '../../model/record.js';
import type { Situation } from '../../model/situation.js';
import { poolRequestOf } from '../../model/spares.js';
import { chooseRecord, serversOf, type Member, type Survey } from '../../model/survey.js';
import type { ChangeKind, Operation } from '../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../engine/steps.js';
import { readRecordCopy } from './record-copy.js';

interface Look {
  title: string;
  without?: string[];
  readDatabases?: boolean;
  reconnectMs?: number;
  /** Spares that the operation is about, and so counts among its hosts. */
  keep?: string[];
  /** Wait for every spare to answer. */
  thorough?: boolean;
}

/** Where there may be spares, an operation's first survey also narrows its target to the members' hosts. */
export async function survey(
  operation: Operation,
  { title, without = [], readDatabases, reconnectMs, keep, thorough }: Look,
): Promise<Survey> {
  const { target, options } = operation;
  const { hosts, layout, client } = target;
  // The hosts that a restore maps members to are members by that word alone.
  const pool = 'map' in options && options.map ? undefined : poolRequestOf(target, without, { keep, thorough });
  const seen = await operation
    .step(title, { reconnectMs })
    .surveyHosts({ hosts: hostsBesides(hosts, without), layout, client, readDatabases, pool });
  if (pool) operation.narrowTo(seen);
  return seen;
}

/** Leaving a spare out means nothing. */
export function withoutSpares(without: string[] = [], { spares = [] }: Survey): string[] {
  return [...new Set(without)].filter((name) => !spares.some(({ host }) => host === name));
}

export async function findRecord(operation: Operation, members: Member[]): Promise<ClusterRecord | undefined> {
  return chooseRecord(members, await readRecordCopy(operation));
}

/** The store's copy, once a snapshot has told whose these hosts are. A new record would lose to it, as the older. */
export async function recoverRecord(operation: Operation, clusterId: string): Promise<ClusterRecord | undefined> {
  const copy = await readRecordCopy(operation);
  return copy?.clusterId === clusterId ? recoveredRecord(copy) : undefined;
}

/** A finding for each operation that holds a permit, and may not be taken over. */
export async function checkPermits(
  operation: Operation,
  seen: Pick<Situation, 'members' | 'apiOnly' | 'record'>,
  takeOver: boolean,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const asked = new Set<string>();
  for (const { host, permit } of serversOf(seen)) {
    if (permit === undefined || asked.has(permit.operation) || isSuperseded(seen.record, permit.operation)) continue;
    asked.add(permit.operation);
    const holder = await operation.quietly().askAfterHolder(permit);
    if (!mayTakeOver(holder, takeOver)) findings.push(busyFinding(host, permit, holder));
  }
  return findings;
}

export function suggestWithout(finding: Finding): Finding {
  if (finding.code !== 'HOST_UNREACHABLE') return finding;
  return { ...finding, remedy: `${finding.remedy} To go on without it, pass --without ${finding.host}.` };
}

/** The first look at a cluster. Every host that takes part must answer, and no other operation may hold it. */
export async function observe(operation: Operation<ChangeKind>, readDatabases = false): Promise<Situation> {
  const { target, worker, options } = operation;
  const look = { title: 'look at the hosts', without: options.without, readDatabases, reconnectMs: BRIEF_PATIENCE_MS };
  const seen = await survey(operation, look);
  const { members, apiOnly, failures } = seen;
  const without = withoutSpares(options.without, seen);
  const record = await findRecord(operation, members);

  const findings = [
    ...(await checkPermits(operation, { members, apiOnly, record }, options.takeOver ?? false)),
    ...failures.map(suggestWithout),
  ];
  refuseIfAny(findings);
  if (members.length > 0) return { target, members, apiOnly, without, record, worker, now: Date.now() };
  throw new RefloatError({
    code: 'NO_HOSTS_LEFT',
    message: without.length > 0 ? '--without names every host that runs etcd.' : 'No host of the file runs etcd.',
    remedy: 'Keep at least one in the operation.',
  });
}

/** A later look, which waits for a host that is rebooting. */
export async function observeAgain<Seen extends Situation>(
  operation: Operation,
  before: Seen,
  title: string,
): Promise<Seen> {
  const { members, apiOnly, failures } = await survey(operation, { title, without: before.without });
  refuseIfAny(failures);
  const record = newestRecord([...members.map((member) => member.record), before.record]);
  return { ...before, members, apiOnly, record, now: Date.now() };
}
