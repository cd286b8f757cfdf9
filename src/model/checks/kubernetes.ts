import type { Finding } from '../errors.js';
import type { Situation, WorkerFacts } from '../situation.js';
import type { Source } from '../source.js';
import { serversOf, type Server } from '../survey.js';
import { minorRank } from '../versions.js';

/** Halfway through an upgrade it is the oldest, which must be able to read the data too. */
export function kubernetesVersionOf(servers: Server[]): string | undefined {
  const versions = servers.flatMap(({ kubernetes }) => kubernetes?.settings.version ?? []);
  return versions.toSorted((a, b) => minorRank(a) - minorRank(b)).at(0);
}

/** The version of Kubernetes that wrote the data. */
export function versionOfSource(source: Source): string | undefined {
  if (source.kind === 'folders') return source.setAsideBy?.kubernetesVersion;
  return source.manifest?.kubernetes?.version ?? source.facts.kubernetes?.version;
}

/** `handlesOlder`: the distribution, or a person, sees to data from the minor version before. */
export function checkKubernetesVersion(situation: Situation, source: Source, handlesOlder: boolean): Finding[] {
  const [now, then] = [kubernetesVersionOf(serversOf(situation)), versionOfSource(source)];
  if (now === undefined || then === undefined) return [];
  const gap = minorRank(now) - minorRank(then);
  if (gap === 0 || (gap === 1 && handlesOlder)) return [];

  const goBack = `Choose a snapshot of this version, or first put ${then} on the servers.`;
  const allow = ` To restore it here all the same, pass --allow-older-version, and afterwards run \`kubeadm upgrade apply v${now}\` again.`;
  return [
    {
      code: 'KUBERNETES_VERSION_DIFFERS',
      message: `${source.name} is from Kubernetes ${then}, and the servers run ${now}.`,
      remedy: gap === 1 ? goBack + allow : goBack,
    },
  ];
}

/** A snapshot of something else would restore without an error, and leave a cluster that cannot start. */
export function checkSameKind({ target: { layout } }: Situation, source: Source, hasToken: boolean): Finding[] {
  if (source.kind !== 'snapshot' || layout.distribution === 'etcd') return [];
  const { kubernetes } = source.facts;
  const named = source.manifest?.kubernetes?.distribution ?? layout.distribution;
  if (kubernetes && named === layout.distribution && kubernetes.tokenHashes.length > 0 === hasToken) return [];

  const guess = hasToken ? 'holds no keys under a server token' : 'is from RKE2 or k3s';
  const found = !kubernetes
    ? 'holds no Kubernetes cluster'
    : named === layout.distribution
      ? guess
      : `is from ${named}`;
  return [
    {
      code: 'SNAPSHOT_OF_OTHER_KIND',
      message: `${source.name} ${found}, and this cluster is ${layout.distribution}.`,
      remedy: 'Choose another snapshot.',
    },
  ];
}

/** A restore may kill the pod, and does take it back to the snapshot's time. */
export function checkNotInside(servers: Server[], { clusterCaSha256 }: WorkerFacts): Finding[] {
  if (!clusterCaSha256 || !servers.some(({ kubernetes }) => kubernetes?.facts.caSha256 === clusterCaSha256)) return [];
  return [
    {
      code: 'WOULD_STOP_ITSELF',
      message: 'This worker runs in a pod of the cluster that it would stop.',
      remedy: 'Run Refloat outside the cluster, or on one of its hosts, with --local.',
    },
  ];
}
