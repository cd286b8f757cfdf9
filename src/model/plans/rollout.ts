import { hostOf, siteOf, type Scene } from '../build/scene.js';
import type { Release } from '../build/setup.js';
import type { Plan } from '../operation.js';
import { describePermit } from '../permit.js';
import { afterMove, type Move, type Standing } from '../rollout/moves.js';
import { versionsOf } from '../rollout/standing.js';
import { minorRank } from '../versions.js';
import { afterwards } from './common.js';

type Facts = Plan['facts'];

const VERBS: Record<Move['kind'], string> = {
  join: 'joins as a learner',
  promote: 'is promoted once it has caught up',
  moveLeader: 'hands leadership to',
  remove: 'leaves the cluster',
  retire: 'is stopped, and its data set aside',
  update: 'restarts on the new settings',
};

export function describeMove({ kind, host, to, reason }: Move): string {
  const what = [host, VERBS[kind], to].filter(Boolean).join(' ');
  return kind === 'promote' ? what : `${what}, since ${reason}`;
}

export function releaseFacts(releases: Release[]): Facts {
  return releases.map(({ source, sha256 }) => ({
    label: 'Programs',
    value: `${source} (SHA-256 ${sha256.slice(0, 12)}…, as listed)`,
  }));
}

export function rolloutFacts(start: Standing, moves: Move[]): Facts {
  const { members } = moves.reduce(afterMove, start);
  return [
    afterwards(members.map(({ host }) => host).sort()),
    ...moves.map((move, index) => ({ label: `Move ${index + 1}`, value: describeMove(move) })),
  ];
}

export function permitWarnings({ sites }: Scene): string[] {
  const permit = sites.find(({ setup }) => setup?.permit)?.setup?.permit;
  return permit ? [`This takes over from ${describePermit(permit)}, and ends its running steps.`] : [];
}

export function rolloutWarnings(scene: Scene, start: Standing, moves: Move[]): string[] {
  const { version } = scene.cluster.spec;
  const hostsOf = (wanted: (move: Move) => unknown): string[] => moves.filter(wanted).map(({ host }) => host);
  const seen = start.members.flatMap(({ host }) => siteOf(scene, host)?.member ?? []);
  const upgraded = seen.filter((member) => version && versionsOf(member).some((one) => one !== version));
  const packaged = upgraded.filter(
    ({ host, settings }) =>
      /^(\/usr)?\/s?bin\//.test(settings.binary) && hostsOf(({ kind }) => kind === 'update').includes(host),
  );
  const outages = hostsOf(({ isOutage }) => isOutage);
  const unreached = hostsOf(
    ({ kind, host }) => kind === 'remove' && start.members.find((one) => one.host === host)?.isReachable === false,
  );
  const changesEndpoints = moves.some(({ kind }) => kind === 'join' || kind === 'remove');
  return [
    outages.length > 0 &&
      `The cluster serves nothing while ${outages.join(' or ')} restarts: the others are no quorum.`,
    upgraded.some(({ settings }) => minorRank(settings.version) < minorRank(version!)) &&
      `Once the last member runs ${version}, only a restore leads back to an older minor version.`,
    packaged.length > 0 &&
      `${packaged[0]!.settings.binary} is replaced on ${packaged.map(({ host }) => host).join(', ')}. If a package owns it, hold that package, or its next update brings an older etcd back.`,
    ...unreached.map(
      (host) => `${host} cannot be reached, and keeps its data. Once it is back, \`refloat apply\` clears it.`,
    ),
    changesEndpoints &&
      `Members change hosts. Clients should know the endpoints of ${scene.sites
        .filter(({ isSelected }) => isSelected)
        .map(hostOf)
        .join(', ')}.`,
    ...permitWarnings(scene),
  ].filter((warning) => typeof warning === 'string');
}
