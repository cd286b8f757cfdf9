import { knownPeers } from './checks/membership.js';
import { describeCluster } from './describe.js';
import type { Finding } from './errors.js';
import { checkAlarms, checkQuota } from './health/capacity.js';
import { checkMembers, checkSpares, unseenHosts } from './health/members.js';
import { describePermit, type Permit } from './permit.js';
import { quorumOf } from './quorum.js';
import { isSuperseded, unfinishedEntry } from './record.js';
import type { Seen } from './situation.js';
import type { Manifest } from './snapshot.js';
import { mostAdvanced } from './source.js';
import { hasData, isLeftOut, isMember, isRunning, liveClusters, revisionOf, serversOf } from './survey.js';
import type { LiveCluster, Server, Survey } from './survey.js';
import { formatAge, toMilliseconds } from './units.js';

const CERTIFICATE_NOTICE_MS = toMilliseconds('30d');

/** The revision of a snapshot on a server is not known until it has been fetched. */
type Newest = Pick<Manifest, 'name'> & Partial<Pick<Manifest, 'revision'>>;

export const HEALTH_STATES = ['healthy', 'degraded', 'down', 'unknown'] as const;

export interface Diagnosis {
  /** `unknown` when too little could be seen to say that it is down. */
  health: (typeof HEALTH_STATES)[number];
  /** What the checks found. Some, such as a certificate that ends soon, leave it healthy. */
  problems: Finding[];
  /** The least destructive fix comes first. */
  advice: string[];
}

const asAdvice = ({ message, remedy }: Finding): string => `${message} ${remedy}`;

export function permitOf(seen: Seen): Permit | undefined {
  return serversOf(seen).find(({ permit }) => permit && !isSuperseded(seen.record, permit.operation))?.permit;
}

function operationAdvice(seen: Seen): string[] {
  const permit = permitOf(seen);
  if (permit) {
    const { operation } = permit;
    return [
      `The cluster is held by ${describePermit(permit)}. Where it was started, run \`refloat ops watch ${operation}\`, ` +
        `or \`refloat ops resume ${operation}\` if its runner died. If that machine is lost, restore or start with --take-over.`,
    ];
  }
  const entry = unfinishedEntry(seen.record);
  return entry ? [`${entry.operation} ended halfway. Run \`refloat start\` to settle it, or restore again.`] : [];
}

function checkCertificates(server: Server): Finding[] {
  const { host, kubernetes } = server;
  const own = isMember(server) ? server : undefined;
  const clock = (own ?? kubernetes)?.facts.clock ?? 0;
  const all = [...(own?.certificates ?? []), ...(kubernetes?.certificates ?? [])];
  const findings = all.flatMap(({ file, notAfter }): Finding[] => {
    const left = Date.parse(notAfter) - clock;
    if (left > CERTIFICATE_NOTICE_MS) return [];
    const remedy = kubernetes
      ? 'Run `refloat certs renew`.'
      : 'Run `refloat certs renew` on its EtcdCluster. That renews all but a CA.';
    return left > 0
      ? [{ code: 'CERTIFICATE_ENDING', host, message: `${file} on ${host} expires in ${formatAge(left)}.`, remedy }]
      : [{ code: 'CERTIFICATE_EXPIRED', host, message: `${file} on ${host} expired at ${notAfter}.`, remedy }];
  });
  // A server's certificates were issued together, and one command renews them all.
  return kubernetes ? findings.slice(0, 1) : findings;
}

function quorumIn(seen: Seen): number {
  return quorumOf(knownPeers(seen).length || seen.target.hosts.length - seen.apiOnly.length);
}

function outageAdvice(seen: Seen, unseen: string[], newest: Newest | undefined): string[] {
  const withData = seen.members.filter((member) => hasData(member) && !isLeftOut(member, seen.record));
  const quorum = quorumIn(seen);
  if (withData.length >= quorum) {
    return withData.every(isRunning)
      ? ['Enough members run with their data. Check their logs, their certificates and the network between them.']
      : ['Enough members have their data. Run `refloat start`, which loses nothing.'];
  }
  const survivor = mostAdvanced(withData);
  const isAhead = survivor && (!newest || BigInt(revisionOf(survivor) ?? 0) > BigInt(newest.revision ?? 0));
  const restore = (source: string): string =>
    `\`${['refloat restore', source, ...unseen.map((host) => `--without ${host}`)].join(' ')}\``;
  return [
    ...(withData.length + unseen.length >= quorum
      ? ['Bring back the hosts that are out of reach, if you can: that loses nothing.']
      : []),
    ...(isAhead ? [`${survivor.host} has the newest data. Run ${restore(`--from-member ${survivor.host}`)}.`] : []),
    `${isAhead ? 'Or run' : 'Run'} ${restore(`--snapshot ${newest ? 'latest' : 'FILE'}`)}.`,
  ];
}

function diagnoseOutage(seen: Seen, failures: Finding[], newest: Newest | undefined): Diagnosis {
  const { members, record } = seen;
  const busy = operationAdvice(seen);
  const causes = [...checkAlarms(members), ...serversOf(seen).flatMap(checkCertificates)];
  const refusals = members.flatMap(({ clientProblems }) => clientProblems);
  if (members.length === 0 || refusals.length > 0) {
    return {
      health: 'unknown',
      problems: [...failures, ...refusals, ...causes],
      advice: [...busy, ...causes.map(asAdvice)],
    };
  }
  const unseen = unseenHosts(failures);
  const ways = busy.length > 0 ? busy : outageAdvice(seen, unseen, newest);
  const message = `The cluster is ${describeCluster(members, record)}.`;
  return {
    health: unseen.length >= quorumIn(seen) ? 'unknown' : 'down',
    problems: [{ code: 'NO_QUORUM', message, remedy: ways.join(' ') }, ...causes],
    advice: [...causes.map(asAdvice), ...ways],
  };
}

/** An API server whose own etcd is down needs no word of its own. */
function checkApis({ members }: Seen, live: LiveCluster, apiProblems: Finding[]): Finding[] {
  return apiProblems
    .filter(({ host }) => !members.some((member) => member.host === host && !live.serving.includes(member)))
    .map(({ host }) => ({
      code: 'API_DOWN',
      host,
      message: `The API server on ${host} is not serving.`,
      remedy: 'Run `refloat start` if it was stopped, or else read its log.',
    }));
}

const SPLIT: Finding = {
  code: 'NOT_ONE_CLUSTER',
  message: 'These hosts serve different clusters.',
  remedy: 'Keep clients on one, and stop the others.',
};

/** `failures` are the hosts that could not be looked at, and `apiProblems` those whose API server does not serve. */
export function diagnose(
  seen: Seen & Pick<Survey, 'spares'>,
  failures: Finding[],
  newest: Newest | undefined,
  apiProblems: Finding[] = [],
): Diagnosis {
  const [live, ...rivals] = liveClusters(seen.members, seen.record);
  if (live === undefined) return diagnoseOutage(seen, failures, newest);

  const apis = serversOf(seen).filter(({ kubernetes }) => kubernetes?.settings.api);
  const isApiDown = apis.length > 0 && apiProblems.length === apis.length && failures.length === 0;
  const faults = [
    ...(rivals.length > 0 ? [SPLIT] : []),
    ...checkMembers(seen, live, failures),
    ...checkApis(seen, live, apiProblems),
    ...checkAlarms(live.serving),
  ];
  const notices = [
    ...live.serving.flatMap(checkQuota),
    ...serversOf(seen).flatMap(checkCertificates),
    ...checkSpares(seen.spares),
  ];
  const busy = operationAdvice(seen);
  return {
    health: isApiDown ? 'down' : faults.length > 0 ? 'degraded' : 'healthy',
    problems: [...faults, ...notices],
    advice: [
      ...(busy.length > 0 ? busy : faults.map(asAdvice)),
      ...notices.map(asAdvice),
      ...(newest ? [] : ['There is no snapshot. Run `refloat snapshot save`.']),
    ],
  };
}
