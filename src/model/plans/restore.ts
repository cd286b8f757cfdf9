import { describeMembersOf, originOf } from '../checks/snapshot.js';
import type { Plan } from '../operation.js';
import { highestOf } from '../revision.js';
import type { Situation } from '../situation.js';
import { mostAdvanced, type FolderSource, type SnapshotSource, type Source } from '../source.js';
import { hasData, isLeftOut, isRunning, liveClusters, revisionOf, type Member } from '../survey.js';
import { countOf, formatAge, formatBytes } from '../units.js';
import { afterwards, clusterNow, takeOverWarnings } from './common.js';

function currentMembers({ members, record }: Situation): Member[] {
  return members.filter((member) => !isLeftOut(member, record) && (hasData(member) || member.status));
}

function when(time: string, now: number): string {
  return `${time.replace(/\.\d+Z$/, 'Z')}, ${formatAge(now - Date.parse(time))} ago`;
}

function describeOrigin(situation: Situation, snapshot: SnapshotSource): string {
  const from = snapshot.manifest ? `, from ${snapshot.manifest.sourceHost}` : '';
  return {
    this: `this cluster${from}`,
    likely: "unknown, but its members had these hosts' addresses",
    other: `ANOTHER cluster: ${describeMembersOf(snapshot)}`,
    unknown: 'unknown',
  }[originOf(situation, snapshot)];
}

function describeLoss(situation: Situation, snapshot: SnapshotSource): string {
  const members = currentMembers(situation);
  if (members.length === 0)
    return `whatever was written after revision ${snapshot.facts.revision}; the hosts hold none of it`;
  if (originOf(situation, snapshot) === 'other') return 'all that the cluster holds now';
  const revisions = members.map(revisionOf).filter((revision) => revision !== undefined);
  const [from, to] = [BigInt(snapshot.facts.revision), BigInt(highestOf(revisions))];
  if (revisions.length === 0) return `every revision after ${from}; the hosts' own could not be read`;
  if (to === from) return `no revision so far (the cluster is at ${to}), and any write from now on`;
  if (to < from) return `all that the cluster holds now (it is at revision ${to}, below the snapshot)`;
  if (to === from + 1n) return `revision ${to}, and any write from now on`;
  // A restore in between makes revisions jump, so that their difference counts nothing.
  const jumped = BigInt(situation.record?.highestRevision ?? 0) > from;
  return `revisions ${from + 1n} to ${to}${jumped ? '' : ` (${countOf(to - from, 'revision')})`}, and any write from now on`;
}

export function sourceFacts(situation: Situation, snapshot: SnapshotSource): Plan['facts'] {
  const { facts, manifest, holder } = snapshot;
  const takenAt = manifest?.createdAt ?? holder?.createdAt;
  const version = manifest?.etcdVersion ?? facts.clusterVersion ?? 'of unknown version';
  return [
    { label: 'Snapshot', value: holder ? `${holder.path} on ${holder.host}` : snapshot.path },
    {
      label: 'Contents',
      value: `${countOf(facts.keyCount, 'key')} at revision ${facts.revision}, ${formatBytes(facts.bytes)}, etcd ${version}`,
    },
    { label: 'Taken', value: takenAt ? when(takenAt, situation.now) : 'unknown, since it has no manifest' },
    { label: 'Origin', value: describeOrigin(situation, snapshot) },
  ];
}

function snapshotFacts(situation: Situation, snapshot: SnapshotSource): Plan['facts'] {
  return [...sourceFacts(situation, snapshot), { label: 'Lost', value: describeLoss(situation, snapshot) }];
}

function folderFacts({ now }: Situation, { setAsideBy, hosts }: FolderSource): Plan['facts'] {
  const source = { label: 'Source', value: `${setAsideBy ? 'set-aside' : 'live'} data on ${hosts.join(', ')}` };
  if (!setAsideBy) return [source, { label: 'Lost', value: `any write that ${hosts.join()} does not have` }];
  return [
    source,
    { label: 'Set aside', value: when(setAsideBy.at, now) },
    { label: 'Lost', value: `all that ${setAsideBy.operation} restored, and every write since` },
  ];
}

function snapshotWarnings(situation: Situation, { facts, warnings: own = [] }: SnapshotSource): string[] {
  const warnings = [...own];
  const survivor = mostAdvanced(currentMembers(situation));
  const serving = liveClusters(situation.members, situation.record).length > 0;
  if (survivor && !serving && BigInt(revisionOf(survivor) ?? 0) > BigInt(facts.revision)) {
    warnings.push(
      `${survivor.host} holds newer data, at revision ${revisionOf(survivor)}. ` +
        `\`refloat start\` or \`refloat restore --from-member ${survivor.host}\` may lose less.`,
    );
  }
  if (!facts.hasChecksum)
    warnings.push('A copied db file has no checksum, and lacks writes that were only in the WAL.');
  if (facts.authEnabled)
    warnings.push(
      "etcd's users and passwords go back to the snapshot's. The file's must be among them, or verifying fails.",
    );
  if (facts.alarms.length > 0)
    warnings.push(`It was taken under the alarm ${facts.alarms.join(', ')}, which is cleared.`);
  if (facts.alarms.includes('CORRUPT'))
    warnings.push('It may be from the member whose data was damaged. A snapshot from before that alarm is safer.');
  return warnings;
}

function hostWarnings({ host, settings, facts }: Member): string[] {
  return [
    ...(settings.service.kind !== 'commands' && !facts.startsAtBoot
      ? [`${settings.service.unit} is not enabled on ${host}, so it will not start after a reboot.`]
      : []),
    ...facts.boundUnits.map(({ unit }) => `${unit} on ${host} stops with etcd, and is started again.`),
  ];
}

export function restorePlan(
  situation: Situation,
  source: Source,
  { hosts, facts, warnings }: Omit<Plan, 'title'>,
): Plan {
  const { target, members, without, record } = situation;
  const outage = source.kind === 'snapshot' ? 'once the new data is staged' : 'while the data is recovered and staged';
  const byCommand = members.filter(({ settings }) => settings.service.kind === 'commands').map(({ host }) => host);
  const workers = target.workers.map(({ metadata }) => metadata.name);
  const split = liveClusters(members, record).length > 1;
  return {
    title: `Restore ${target.name} from ${source.name}`,
    facts: [
      clusterNow(situation),
      ...(source.kind === 'snapshot' ? snapshotFacts(situation, source) : folderFacts(situation, source)),
      ...(members.some(isRunning) ? [{ label: 'Outage', value: `all members stop together, ${outage}` }] : []),
      ...(members.some(hasData)
        ? [{ label: 'Way back', value: 'the present data is set aside, for `refloat undo`' }]
        : []),
      afterwards(members.map(({ host }) => host)),
      ...facts,
    ],
    hosts: [...hosts, ...without.map((host) => ({ host, steps: ['left out, and not contacted'] }))],
    warnings: [
      ...takeOverWarnings(situation),
      ...(split ? ['These hosts serve different clusters now. All of them are replaced.'] : []),
      ...(source.kind === 'snapshot' ? snapshotWarnings(situation, source) : []),
      ...(source.kind === 'folders' && source.alone
        ? ['Recovery from one member can lose the last writes, even acknowledged ones.']
        : []),
      ...without
        .filter((name) => !workers.includes(name))
        .map((host) => `${host} keeps its old data, and serves stale reads if it runs. Keep clients off it.`),
      ...(byCommand.length > 0
        ? [`Without systemd, Refloat cannot keep a reboot from starting etcd out of turn on ${byCommand.join(', ')}.`]
        : []),
      ...warnings,
      ...members.flatMap(hostWarnings),
    ],
  };
}
