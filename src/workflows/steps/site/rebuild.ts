import type { Backup } from '../../../activities/site/activities.js';
import { discardFiles } from '../../../distributions/host/files.js';
import { furnishing, siteFiles } from '../../../distributions/host/site.js';
import { checkSameKind } from '../../../model/checks/kubernetes.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import type { Wave } from '../../../model/instruction.js';
import { stalePlan } from '../../../model/operation.js';
import { checkOldSiteIsDown, checkSavedSettings, relocationPlan } from '../../../model/plans/relocation.js';
import { firstRecord, isUnfinished, newestRecord, type ClusterRecord } from '../../../model/record.js';
import { describeRenames } from '../../../model/site/renames.js';
import type { Relocation } from '../../../model/site/site.js';
import type { Situation } from '../../../model/situation.js';
import type { SnapshotSource } from '../../../model/source.js';
import { PLANNED, type Conclusion, type Operation } from '../../engine/operation.js';
import type { HeldCluster } from '../../held-cluster.js';
import { holding } from '../holding.js';
import { peersIn } from '../members/seats.js';
import { checkPermits, observeAgain } from '../observe.js';
import { readRecordCopy } from '../record-copy.js';
import { checkAndPlan, checkOptions, type CheckedRestore } from '../restore/check.js';
import { warnOfLostKeys } from '../restore/lost-keys.js';
import { alreadyRun } from '../restore/report.js';
import { moveKubernetes } from './kubernetes.js';

type Rebuild = Operation<'restore'>;

function backupOf({ target }: Rebuild, { name, manifest }: SnapshotSource): Backup {
  if (manifest) return { cluster: target.cluster, manifest };
  throw new RefloatError({
    code: 'SITE_NOT_KEPT',
    message: `${name} is a snapshot alone, without the settings and certificates that other hosts would need.`,
    remedy: 'Choose one from the store. Or set the hosts up by hand, and restore without --map.',
  });
}

function inspect(operation: Rebuild, { manifest }: Backup, title: string): Promise<Relocation> {
  const { map = {}, without = [] } = operation.options;
  return operation.step(title).inspectSite({ target: operation.asWritten, manifest, map, without });
}

/** The cluster keeps its id and its past. Whatever was unfinished went with the old hosts, or never moved data here. */
async function recordOf(operation: Rebuild, { manifest }: Backup, { newcomers }: Relocation): Promise<ClusterRecord> {
  const { id } = manifest.cluster;
  const copy = await readRecordCopy(operation);
  const known = newestRecord([copy, ...newcomers.map(({ record }) => record)].filter((one) => one?.clusterId === id));
  const record = known ?? firstRecord(id, { members: peersIn(manifest.members), leftOut: [] });
  const entries = record.entries.map((entry) =>
    isUnfinished(entry) ? { ...entry, state: 'rolled-back' as const } : entry,
  );
  return { ...record, entries, current: { ...record.current, leftOut: [] } };
}

function refuseIfStale(planned: Relocation, now: Relocation): void {
  const essence = ({ renames, authority, newcomers }: Relocation): string =>
    JSON.stringify([renames, authority, newcomers.map(({ host, hostname, programs }) => [host, hostname, programs])]);
  if (essence(planned) !== essence(now)) throw new RefloatError(stalePlan('the new hosts have changed'));
}

/** Makes each blank host a server that is held down and has no data, as after any other loss of its data. */
async function furnish(held: HeldCluster, backup: Backup, relocation: Relocation): Promise<void> {
  const { operation } = held;
  const { id, distribution, target } = operation;
  const { newcomers } = relocation;
  const perHost = newcomers.map((one) => furnishing(one, id, distribution.rebuilding.needs(one.saved).units));
  const longest = Math.max(...perHost.map(({ length }) => length));
  const waves = Array.from({ length: longest }, (_, index): Wave => perHost.flatMap((own) => own[index] ?? []));

  operation.phase('write settings');
  held.recordUndo(
    newcomers.map(({ host, stateDir }) => ({ host, instruction: discardFiles(siteFiles(stateDir, id)) })),
  );
  const seats = newcomers.map(({ host }) => held.planner(host).numbered());
  await operation
    .step('reissue certificates, and upload the settings')
    .uploadSite({ ...backup, layout: target.layout, relocation, seats });
  await held.run(...waves);
  const { record } = held;
  held.situation = { ...(await observeAgain(operation, held.situation, 'look at the new servers')), record };
}

/** Restores a backup onto hosts that have the programs and no cluster. `swapData` is the restore itself. */
export async function rebuild(
  operation: Rebuild,
  source: SnapshotSource,
  swapData: (held: HeldCluster, checked: CheckedRestore) => Promise<Conclusion>,
): Promise<Conclusion> {
  const { options, target, worker } = operation;
  const { without = [], requestId } = options;
  const backup = backupOf(operation, source);
  const relocation = await inspect(operation, backup, 'look at the new hosts');
  const record = await recordOf(operation, backup, relocation);
  const earlier = record.requests.find(({ id }) => id === requestId);
  if (earlier) return alreadyRun(earlier);

  const { newcomers, renames } = relocation;
  const takesPart = (name: string): boolean => without.includes(name) || newcomers.some(({ host }) => host === name);
  target.hosts = target.hosts.filter(({ metadata }) => takesPart(metadata.name));
  const planned: Situation = { target, members: [], apiOnly: newcomers, without, record, worker, now: Date.now() };
  refuseIfAny([
    ...(await checkPermits(operation, planned, options.takeOver ?? false)),
    ...checkOldSiteIsDown(relocation, options.fenced ?? false),
    ...checkOptions(operation),
    ...checkSameKind(planned, source, operation.distribution.token !== undefined),
    ...checkSavedSettings(planned, source, relocation),
  ]);
  const lostKeys = await warnOfLostKeys(operation, source);
  if (!(await operation.agree(relocationPlan(planned, source, relocation, lostKeys)))) return PLANNED;

  const lookAgain = async (): Promise<void> => {
    const now = await inspect(operation, backup, 'check that the plan still holds');
    refuseIfStale(relocation, now);
    refuseIfAny(checkOldSiteIsDown(now, options.fenced ?? false));
  };
  async function work(held: HeldCluster): Promise<Conclusion> {
    await furnish(held, backup, relocation);
    const checked = await checkAndPlan(operation, held.situation, source);
    const moveWorkers = moveKubernetes(held, backup, relocation);
    try {
      const { result, ...conclusion } = await swapData(held, { ...checked, moveWorkers });
      return { ...conclusion, result: { ...result, renames, authority: relocation.authority } };
    } finally {
      if (!held.canRollBack) operation.next.push(...adviceAfter(operation, relocation));
    }
  }
  return holding(operation, planned, work, { lookAgain });
}

function adviceAfter({ target }: Rebuild, { renames, authority }: Relocation): string[] {
  return [
    Object.keys(renames).length > 0 &&
      `Point clients, DNS and load balancers at the new hosts: ${describeRenames(renames)}.`,
    authority === 'new' &&
      "Clients must trust the new CA. `refloat credentials --out DIR` writes it, beside the old one's.",
    target.cluster.spec.backup?.schedule !== undefined &&
      'Run `refloat apply`, so that backups are scheduled for the new hosts.',
  ].filter((advice) => typeof advice === 'string');
}
