import { differingArguments } from '../build/arguments.js';
import { hostOf, isInUse, membersIn, replicasOf, siteOf, type Scene, type Site } from '../build/scene.js';
import { foreignData } from '../build/fitness.js';
import { checkHost, checkSurvival, checkSwap } from '../checks/hosts.js';
import { describeSeat } from '../checks/identify.js';
import type { Finding } from '../errors.js';
import type { ListedMember } from '../member.js';
import { stalePlan } from '../operation.js';
import { unfinishedEntry } from '../record.js';
import type { WorkerFacts } from '../situation.js';
import { ownerOf } from '../spares.js';
import { hexId, type LiveCluster, type Member } from '../survey.js';
import { countOf } from '../units.js';
import type { Move } from './moves.js';
import { seatingOf, versionsOf } from './standing.js';

const usedSites = ({ sites }: Scene): Site[] => sites.filter((site) => site.role !== 'spare' && isInUse(site));

const asForeign = (scene: Scene): Finding[] =>
  usedSites(scene).map((site) => foreignData(hostOf(site), site.member!.facts.dataDir));

export function checkOwner(scene: Scene): Finding[] {
  const { name } = scene.cluster.metadata;
  const owner = ownerOf(scene.record) ?? name;
  const message = `It holds a member of ${owner}, and this is ${name}.`;
  return owner === name ? [] : asForeign(scene).map((finding) => ({ ...finding, message }));
}

/**
 * Hosts that were meant for a new cluster may run an etcd already, as after installing Debian's package. So one of
 * which there is no record is adopted only if it has the size that the file says.
 */
export function checkIsOurs(scene: Scene, live: LiveCluster | undefined): Finding[] {
  const { cluster, record, sites } = scene;
  if (record !== undefined) return checkOwner(scene);
  const voters = live?.listed.filter(({ isLearner }) => !isLearner).length;
  if (voters === undefined ? usedSites(scene).length === sites.length : voters === replicasOf(scene)) return [];
  const adopt = voters ? `apply it once as it is, with replicas: ${voters}` : 'start it, and apply again';
  const hint = `If it is ${cluster.metadata.name}, ${adopt}.`;
  return asForeign(scene).map((finding) => ({ ...finding, remedy: `${finding.remedy} ${hint}` }));
}

export function homeless(seat: ListedMember): Finding {
  return {
    code: 'MEMBER_NOT_IN_FILE',
    message: `${describeSeat(seat)} is on no Host of the file.`,
    remedy: `Add its Host, or run \`refloat member remove ${hexId(seat.id)}\`.`,
  };
}

/** What keeps any move from being planned. */
export function checkKnown(scene: Scene, live: LiveCluster): Finding[] {
  const unfinished = unfinishedEntry(scene.record)?.operation;
  const lost = seatingOf(scene, live).filter(({ site }) => site === undefined);
  return [
    ...lost.map(({ seat }) => homeless(seat)),
    ...(unfinished
      ? [
          {
            code: 'RESTORE_UNFINISHED',
            message: `${unfinished} ended halfway.`,
            remedy: 'Run `refloat start`.',
          } as const,
        ]
      : []),
  ];
}

export const alarmsOf = (live: LiveCluster): string[] => [
  ...new Set(live.serving.flatMap(({ status }) => status?.alarms ?? [])),
];

/** A larger quota is a cure for NOSPACE, so new arguments may be rolled out under that alarm. */
function checkAlarms(scene: Scene, live: LiveCluster, moves: Move[]): Finding[] {
  const alarms = alarmsOf(live);
  if (alarms.includes('CORRUPT')) {
    const remedy = 'Run `refloat status`, and mend that first.';
    return [{ code: 'ALARM_CORRUPT', message: 'etcd has the CORRUPT alarm.', remedy }];
  }
  const { version } = scene.cluster.spec;
  const upgrades = membersIn(scene).some((member) => version && versionsOf(member).some((one) => one !== version));
  if (alarms.length === 0 || !(upgrades || moves.some(({ kind }) => kind === 'join'))) return [];
  const remedy = 'Run `refloat defrag` first, or apply a larger quota-backend-bytes and nothing else.';
  return [{ code: 'ALARM_NOSPACE', message: 'etcd has the NOSPACE alarm, and takes no writes.', remedy }];
}

export function checkArguments(scene: Scene, host: string): Finding[] {
  const given = siteOf(scene, host)?.setup?.arguments;
  const flags = given ? differingArguments(given, scene.cluster.spec.extraArgs ?? {}) : [];
  return flags.flatMap((flag): Finding[] => {
    const why = given?.fixed[flag];
    const remedy = 'Change it there yourself, or take it out of spec.extraArgs.';
    return why
      ? [{ code: 'ARGUMENT_FIXED', host, message: `Refloat cannot set --${flag}, since ${why}.`, remedy }]
      : [];
  });
}

/** A member whose certificate has expired can still be taken away. */
export function checkClearing(member: Member, worker: WorkerFacts): Finding[] {
  const findings = [...checkHost(member), ...checkSwap(member, 0), ...checkSurvival(member, worker)];
  return findings.filter(({ code }) => !/^(CERTIFICATE_|DISK_TOO_SMALL|FORCE_NEW)/.test(code));
}

/** What the hosts that are stopped, cleared or joined as they are must be able to do. */
export function checkMoves(scene: Scene, live: LiveCluster, moves: Move[], worker: WorkerFacts): Finding[] {
  const ofMove = ({ kind, host }: Move): Finding[] => {
    const member = siteOf(scene, host)?.member;
    if (member === undefined) return [];
    if (kind === 'update')
      return [...checkHost(member), ...checkSurvival(member, worker), ...checkArguments(scene, host)];
    return kind === 'retire' ? checkClearing(member, worker) : [];
  };
  return [...checkAlarms(scene, live, moves), ...moves.flatMap(ofMove)];
}

const decisive = (moves: Move[]): string[] =>
  moves.filter(({ kind }) => kind !== 'moveLeader').map(({ kind, host }) => `${kind} ${host}`);

/** Leadership comes and goes, so handing it over is no part of what was agreed. */
export function checkSameMoves(planned: Move[], now: Move[]): Finding[] {
  const [agreed, needed] = [decisive(planned), decisive(now)];
  if (agreed.join('\n') === needed.join('\n')) return [];
  return [
    stalePlan(
      `the cluster has changed, and it now needs ${countOf(needed.length, 'move')} of other kinds or on other hosts`,
    ),
  ];
}
