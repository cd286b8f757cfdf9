import { checkNobodyForgotten, knownPeers } from './checks/membership.js';
import type { Finding } from './errors.js';
import { describePermit } from './permit.js';
import { quorumOf } from './quorum.js';
import { isSuperseded, unfinishedEntry } from './record.js';
import type { Seen } from './situation.js';
import type { Manifest } from './snapshot.js';
import { mostAdvanced } from './source.js';
import {
  hasData,
  isLeftOut,
  isMember,
  isRunning,
  liveClusters,
  revisionOf,
  serversOf,
  type LiveCluster,
  type Member,
  type Server,
} from './survey.js';
import { formatAge, toMilliseconds } from './units.js';

const CERTIFICATE_NOTICE_MS = toMilliseconds('30d');

/** The revision of a snapshot on a server is not known until it has been fetched. */
type Newest = Pick<Manifest, 'name'> & Partial<Pick<Manifest, 'revision'>>;

export interface Diagnosis {
  /** `unknown` when too little could be seen to say that it is down. */
  health: 'healthy' | 'degraded' | 'down' | 'unknown';
  /** The least destructive fix comes first. */
  advice: string[];
}

function operationAdvice({ members, record }: Seen): string[] {
  const permit = members.find((member) => member.permit && !isSuperseded(record, member.permit.operation))?.permit;
  if (permit) {
    const { operation } = permit;
    return [
      `The cluster is held by ${describePermit(permit)}. Where it was started, run \`refloat ops watch ${operation}\`, ` +
        `or \`refloat ops resume ${operation}\` if its runner died. If that machine is lost, restore or start with --take-over.`,
    ];
  }
  const entry = unfinishedEntry(record);
  return entry ? [`${entry.operation} ended halfway. Run \`refloat start\` to settle it, or restore again.`] : [];
}

function certificateAdvice(server: Server): string[] {
  const { host, kubernetes } = server;
  const own = isMember(server) ? server : undefined;
  const clock = (own ?? kubernetes)?.facts.clock ?? 0;
  const advice = [...(own?.certificates ?? []), ...(kubernetes?.certificates ?? [])].flatMap(({ file, notAfter }) => {
    const left = Date.parse(notAfter) - clock;
    if (left > CERTIFICATE_NOTICE_MS) return [];
    return [`Renew ${file} on ${host}: it ${left > 0 ? `expires in ${formatAge(left)}` : `expired at ${notAfter}`}.`];
  });
  // A server's certificates were issued together, and one command renews them all.
  return kubernetes ? advice.slice(0, 1).map((first) => `${first} Run \`refloat certs renew\`.`) : advice;
}

function stragglerAdvice(seen: Seen, live: LiveCluster, member: Member): string {
  const { host, status } = member;
  const isOutside = isLeftOut(member, seen.record) || (status !== undefined && status.clusterId !== live.etcdClusterId);
  if (isOutside)
    return `${host} is not in the cluster. Keep clients off it, and run \`refloat member replace ${host}\`.`;
  if (!hasData(member)) return `${host} has no data. Run \`refloat member replace ${host}\`.`;
  if (!isRunning(member)) return `${host} is stopped, and has its data. Run \`refloat start\`.`;
  return `${host} runs, but is not in touch with the others. Check its log, and the network between members.`;
}

function unseenAdvice({ record }: Seen, host: string, failures: Finding[]): string {
  const codes = failures.filter((failure) => failure.host === host).map(({ code }) => code);
  if (codes.includes('SERVER_NOT_FOUND'))
    return `${host} runs no server. If it is to join the cluster, run \`refloat member replace ${host}\`.`;
  if (record?.entries.findLast(({ state }) => state !== 'rolled-back')?.removed === host)
    return `${host} was removed from the cluster. Take it out of the file.`;
  const ifDead = ` If it is gone for good, run \`refloat member remove ${host}\`, or \`refloat member replace ${host} --with NEW\`.`;
  return `${host} could not be looked at, so it does not count as healthy.${codes.includes('HOST_UNREACHABLE') ? ifDead : ''}`;
}

function outageAdvice(seen: Seen, unseen: number, newest: Newest | undefined): string[] {
  const withData = seen.members.filter((member) => hasData(member) && !isLeftOut(member, seen.record));
  const quorum = quorumOf(knownPeers(seen).length || seen.target.hosts.length - seen.apiOnly.length);
  if (withData.length >= quorum) {
    return withData.every(isRunning)
      ? ['Enough members run with their data. Check their logs, their certificates and the network between them.']
      : ['Enough members have their data. Run `refloat start`, which loses nothing.'];
  }
  const survivor = mostAdvanced(withData);
  const isAhead = survivor && (!newest || BigInt(revisionOf(survivor) ?? 0) > BigInt(newest.revision ?? 0));
  return [
    ...(withData.length + unseen >= quorum
      ? ['Bring back the hosts that are out of reach, if you can: that loses nothing.']
      : []),
    ...(isAhead
      ? [`${survivor.host} has the newest data. Run \`refloat restore --from-member ${survivor.host}\`.`]
      : []),
    `${isAhead ? 'Or run' : 'Run'} \`refloat restore --snapshot ${newest ? 'latest' : 'FILE'}\`.`,
  ];
}

/** `failures` are the hosts that could not be looked at, and `apiProblems` those whose API server does not serve. */
export function diagnose(
  seen: Seen,
  failures: Finding[],
  newest: Newest | undefined,
  apiProblems: Finding[] = [],
): Diagnosis {
  const { members, record } = seen;
  const unseen = [...new Set(failures.flatMap(({ host }) => host ?? []))];
  const busy = operationAdvice(seen);
  const certificates = serversOf(seen).flatMap(certificateAdvice);
  const clusters = liveClusters(members, record);
  const [live] = clusters;

  if (live === undefined) {
    const isBlind = members.length === 0 || members.some(({ clientProblems }) => clientProblems.length > 0);
    if (isBlind) return { health: 'unknown', advice: [...busy, ...certificates] };
    const advice = [...certificates, ...(busy.length > 0 ? busy : outageAdvice(seen, unseen.length, newest))];
    return { health: unseen.length >= quorumOf(seen.target.hosts.length) ? 'unknown' : 'down', advice };
  }

  const apis = serversOf(seen).filter(({ kubernetes }) => kubernetes?.settings.api);
  const isApiDown = apis.length > 0 && apiProblems.length === apis.length && unseen.length === 0;
  const problems = [
    ...(clusters.length > 1 ? ['These hosts serve different clusters. Keep clients on one, and stop the others.'] : []),
    ...members.filter((member) => !live.serving.includes(member)).map((member) => stragglerAdvice(seen, live, member)),
    ...apiProblems
      .filter(({ host }) => !members.some((member) => member.host === host && !live.serving.includes(member)))
      .map(
        ({ host }) =>
          `The API server on ${host} is not serving. Run \`refloat start\` if it was stopped, or else read its log.`,
      ),
    ...unseen.map((host) => unseenAdvice(seen, host, failures)),
    ...checkNobodyForgotten({ ...seen, without: unseen }, live.listed).map(({ message }) => message),
    ...new Set(
      live.serving.flatMap(({ status }) => status?.alarms ?? []).map((alarm) => `etcd has the alarm ${alarm}.`),
    ),
  ];
  return {
    health: isApiDown ? 'down' : problems.length > 0 ? 'degraded' : 'healthy',
    advice: [
      ...(busy.length > 0 ? busy : problems),
      ...certificates,
      ...(newest ? [] : ['There is no snapshot. Run `refloat snapshot save`.']),
    ],
  };
}
