import { differingArguments } from '../build/arguments.js';
import { hostOf, isAnnotated, isInUse, type Scene, type Site } from '../build/scene.js';
import type { ListedMember } from '../member.js';
import type { EtcdCluster } from '../resources.js';
import { mayHold } from '../spares.js';
import { hasData, isRunning, peerOf, samePeer, type LiveCluster, type Member } from '../survey.js';
import type { Place, Placed, Standing } from './moves.js';

export interface Seated {
  seat: ListedMember;
  /** Absent when no one Host can be told to hold it. */
  site?: Site;
}

/** A learner has no name until it starts, so a seat is known by its peer URL first. */
export function seatingOf({ sites }: Pick<Scene, 'sites'>, { listed }: LiveCluster): Seated[] {
  const holds = ({ member }: Site, seat: ListedMember): boolean =>
    member !== undefined && samePeer(seat, peerOf(member));
  const unmatched = sites.filter((site) => !isInUse(site) && !listed.some((seat) => holds(site, seat)));
  return listed.map((seat) => {
    const seen = sites.filter((site) => holds(site, seat));
    const likely = seen.length > 0 ? seen : unmatched.filter(({ host }) => mayHold(host, seat));
    return { seat, site: likely.length === 1 ? likely[0] : undefined };
  });
}

export function placeOf(site: Site): Place {
  const unwanted = isAnnotated(site) ? 'annotated' : site.isSelected ? undefined : 'unselected';
  return { host: hostOf(site), domain: site.host.spec.failureDomain ?? '', unwanted };
}

/** A program that was replaced on disk takes effect at the next start, so both versions count. */
export function versionsOf({ status, settings }: Member): string[] {
  return [...new Set([status?.version ?? settings.version, settings.version])];
}

export function differencesOf({ member, setup }: Site, { version, extraArgs = {} }: EtcdCluster['spec']): string[] {
  const other = member && version && versionsOf(member).find((one) => one !== version);
  const flags = setup?.arguments ? differingArguments(setup.arguments, extraArgs) : [];
  return [
    ...(other ? [`has ${other}, not ${version}`] : []),
    ...(flags.length > 0 ? [`differs in ${flags.map((flag) => `--${flag}`).join(', ')}`] : []),
  ];
}

function healthOf(member: Member | undefined, seat: ListedMember, live: LiveCluster): Placed['health'] {
  if (member === undefined) return 'unknown';
  const { status } = member;
  const isThere = status?.memberId === seat.id && status.clusterId === live.etcdClusterId;
  if (isThere && (seat.isLearner || status.hasQuorum)) return 'healthy';
  return isRunning(member) ? 'unknown' : 'down';
}

/** `usable` are the hosts that could be given a member, and `strays` those that are still to be cleared. */
export function standingOf(scene: Scene, live: LiveCluster, usable: string[], strays: string[]): Standing {
  const seated = seatingOf(scene, live);
  const members = seated.map(({ seat, site }): Placed => {
    const member = site?.member;
    return {
      ...(site ? placeOf(site) : { host: seat.name || seat.peerUrls.join(), domain: '' }),
      health: healthOf(member, seat, live),
      isLearner: seat.isLearner,
      isLeader: member?.status?.isLeader ?? false,
      isReachable: site?.setup !== undefined && site.failures.length === 0,
      canRestart: member !== undefined && hasData(member) && !member.facts.held,
      differences: site ? differencesOf(site, scene.cluster.spec) : [],
    };
  });
  const free = scene.sites.filter((site) => !seated.some((one) => one.site === site) && site.failures.length === 0);
  const isStray = (site: Site): boolean => strays.includes(hostOf(site));
  const spares = free.filter((site) => usable.includes(hostOf(site)) && !isStray(site) && !isInUse(site));
  return {
    members: members.toSorted((a, b) => (a.host < b.host ? -1 : 1)),
    spares: spares.map(placeOf).filter(({ unwanted }) => !unwanted),
    strays: free.filter(isStray).map(placeOf),
  };
}
