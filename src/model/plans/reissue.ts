import type { Plan } from '../operation.js';
import { authoritiesOn, isRenewable, type Leaf, type Reissue } from '../certificates/reissue.js';
import { memberOn, type Situation } from '../situation.js';
import { formatAge, listOf, toMilliseconds } from '../units.js';
import { clusterNow, takeOverWarnings } from './common.js';

/** The shortest life that a new certificate would have, but for its CA. */
const CA_NOTICE_MS = toMilliseconds('365d');

const byEnd = (a: { notAfter: string }, b: { notAfter: string }): number =>
  Date.parse(a.notAfter) - Date.parse(b.notAfter);

function firstToEnd(situation: Situation, leaves: Leaf[]): string {
  const { file, host, notAfter } = leaves.filter(isRenewable).toSorted(byEnd)[0]!;
  const left = Date.parse(notAfter) - memberOn(situation, host).facts.clock;
  return `${file} on ${host}, ${left > 0 ? `in ${formatAge(left)}` : `${formatAge(-left)} ago`}`;
}

function describeOrder({ together, inTurn }: Reissue): string {
  const first = together.length > 0 ? [together.join(', ') + (together.length > 1 ? ' together' : '')] : [];
  return [...first, ...inTurn].join(', then ');
}

/** What is still to be seen to afterwards. The plan warns of it, and the report repeats it. */
export function beyondReissue({ members, without, now }: Situation, leaves: Leaf[]): string[] {
  const [authority] = [
    ...members.flatMap((member) => authoritiesOn(member, leaves)),
    ...leaves.flatMap(({ signer }) => (signer ? { file: signer.subject, notAfter: signer.notAfter } : [])),
  ].sort(byEnd);
  const left = authority ? Date.parse(authority.notAfter) - now : Infinity;
  const keyless = [...new Set(leaves.filter((leaf) => !isRenewable(leaf)).map(({ file }) => file))];
  const autoTls = members.filter(({ settings: { flags, clientUrls, peerUrls } }) =>
    Object.entries({ 'cert-file': clientUrls, 'peer-cert-file': peerUrls }).some(
      ([flag, urls]) => !(flag in flags) && urls.some((url) => url.startsWith('https:')),
    ),
  );
  return [
    left < CA_NOTICE_MS &&
      `The CA ${authority?.file} ends in ${formatAge(left)}, and no certificate outlasts it. Refloat does not replace a CA.`,
    keyless.length > 0 && `Not renewed, since the key of their CA is not at hand: ${listOf(keyless)}.`,
    autoTls.length > 0 && `What auto-tls made on ${listOf(autoTls.map(({ host }) => host))} is not renewed.`,
    without.length > 0 && `The old certificates stay on ${listOf(without)}. Run this again once that can take part.`,
  ].filter((warning) => typeof warning === 'string');
}

export function reissuePlan(situation: Situation, order: Reissue, leaves: Leaf[]): Plan {
  const stepsOn = (host: string): string[] => [
    ...leaves.filter((leaf) => leaf.host === host && isRenewable(leaf)).map(({ file }) => `renew ${file}`),
    ...(order.starting.includes(host) ? ['start etcd on the data it has'] : []),
    order.awaited.includes(host) ? 'see that it serves with the new certificates' : 'leave etcd as it is',
  ];
  return {
    title: `Renew the certificates of ${situation.target.name}`,
    facts: [
      clusterNow(situation),
      { label: 'First to end', value: firstToEnd(situation, leaves) },
      { label: 'Order', value: describeOrder(order) },
      { label: 'Outage', value: 'none; no member is restarted' },
      { label: 'Lost', value: 'nothing; the CAs, the keys and the data stay as they are' },
    ],
    hosts: [
      ...situation.members.map(({ host }) => ({ host, steps: stepsOn(host) })),
      ...situation.without.map((host) => ({ host, steps: ['not contacted'] })),
    ],
    warnings: [
      ...takeOverWarnings(situation),
      ...(order.obstacle ? [`${order.obstacle.message} So the files are renewed, and nothing is started.`] : []),
      ...beyondReissue(situation, leaves),
    ],
  };
}
