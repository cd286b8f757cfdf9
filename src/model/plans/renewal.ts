import { dueKubeletCertificates, type HostCertificates } from '../certificates/inventory.js';
import type { Plan } from '../operation.js';
import { isRenewed, type Renewal } from '../certificates/renewal.js';
import type { Situation } from '../situation.js';
import { serversOf, type Server } from '../survey.js';
import { formatAge, listOf } from '../units.js';
import { clusterNow, takeOverWarnings } from './common.js';

export interface RenewalFacts {
  seen: HostCertificates[];
  withinMs: number;
  issuesAtStart: boolean;
  /** The workers that are restarted, and those that could not be looked at. */
  workers: { chosen: string[]; unseen: string[] };
}

function firstToEnd(seen: HostCertificates[]): string {
  const [first] = seen
    .flatMap(({ host, clock, certificates }) =>
      certificates
        .filter(({ renewable }) => renewable)
        .map(({ file, notAfter }) => ({ host, file, left: Date.parse(notAfter) - clock })),
    )
    .sort((a, b) => a.left - b.left);
  if (first === undefined) return 'none was found';
  const when = first.left > 0 ? `in ${formatAge(first.left)}` : `${formatAge(-first.left)} ago`;
  return `${first.file} on ${first.host}, ${when}`;
}

function describeOrder({ waves }: Renewal): string {
  if (waves.length === 0) return 'no server is restarted';
  return waves.map((wave) => wave.join(', ') + (wave.length > 1 ? ' together' : '')).join(', then ');
}

function stepsOf(server: Server, renewal: Renewal, { seen, withinMs, issuesAtStart }: RenewalFacts): string[] {
  const isStarted = renewal.waves.flat().includes(server.host);
  const isKeptDown = renewal.keptDown.includes(server.host);
  if (!isRenewed(server)) return [isStarted ? 'start etcd on the data it has' : 'nothing'];
  if (issuesAtStart && !isStarted) return ['nothing, since it has no current data to start on'];
  const hasDueKubelet = seen.some(
    (one) => one.host === server.host && dueKubeletCertificates(one, withinMs).length > 0,
  );
  return [
    ...(isKeptDown ? ['stop it and hold it down, since it has no current data to start on'] : []),
    'set the old certificates aside',
    `renew the certificates and kubeconfigs${hasDueKubelet ? ", the kubelet's too" : ''}`,
    ...(isStarted ? ['restart the control plane on the data it has; other pods keep running'] : []),
  ];
}

function outageWarnings({ outage, obstacle, serving }: Renewal): string[] {
  if (obstacle) return [`${obstacle.message} So the files are renewed, and nothing is started.`];
  if (outage === 'api') return ['The API is down while it restarts, since no other server could answer for it.'];
  if (outage === undefined) return [];
  return serving.length > 0
    ? ['etcd loses its quorum, and the API is down, during a restart: too few other members are known to be healthy.']
    : ['No quorum is known to serve, so all servers restart together. Whatever still answers is down meanwhile.'];
}

function notRenewed({ target }: Situation, seen: HostCertificates[]): string[] {
  const others = seen.flatMap(({ certificates }) =>
    certificates.filter(({ kind, renewable }) => !renewable && kind !== 'authority' && !kind.startsWith('kubelet')),
  );
  const files = [...new Set(others.map(({ file }) => file))];
  const etcd = target.cluster.kind === 'Cluster' ? target.cluster.spec.etcdRef?.name : undefined;
  const why = etcd ? `etcd is external, and \`refloat certs renew ${etcd}\` renews what is on its hosts. ` : '';
  return files.length > 0 ? [`${why}These are not renewed: ${listOf(files)}.`] : [];
}

function describeWorkers({ target }: Situation, { workers: { chosen }, issuesAtStart }: RenewalFacts): string {
  if (target.workers.length === 0) return 'none in the file, so none is looked at';
  if (chosen.length === 0) return 'none is known to need anything';
  const what = issuesAtStart
    ? 'restarted afterwards, which renews theirs'
    : 'given new kubelet certificates afterwards';
  return `${listOf(chosen)} ${what}; their pods keep running`;
}

export function renewalPlan(situation: Situation, renewal: Renewal, facts: RenewalFacts): Plan {
  const { unseen } = facts.workers;
  return {
    title: `Renew the certificates of ${situation.target.name}`,
    facts: [
      clusterNow(situation),
      { label: 'First to end', value: firstToEnd(facts.seen) },
      { label: 'Order', value: describeOrder(renewal) },
      { label: 'Workers', value: describeWorkers(situation, facts) },
      { label: 'Lost', value: 'nothing; the CAs and the data stay as they are' },
    ],
    hosts: [
      ...serversOf(situation).map((server) => ({ host: server.host, steps: stepsOf(server, renewal, facts) })),
      ...situation.without.map((host) => ({ host, steps: ['not contacted'] })),
    ],
    warnings: [
      ...takeOverWarnings(situation),
      ...outageWarnings(renewal),
      ...notRenewed(situation, facts.seen),
      ...(unseen.length > 0 ? [`${listOf(unseen)} could not be looked at, and will be passed over.`] : []),
    ],
  };
}
