// The Secrets with which clients reach a cluster. They can be issued again from its hosts, so the resource owns them.
import { stringify } from 'yaml';
import { digestOf } from '../../model/digest.js';
import { RefloatError } from '../../model/errors.js';
import { ANNOTATIONS, LABELS } from '../../model/management/names.js';
import { ownedBy, type ClusterObject, type Objects } from '../../model/management/objects.js';
import type { Target } from '../../model/resources.js';
import { toMilliseconds } from '../../model/units.js';
import { adminKubeconfig } from '../certificates/admin-kubeconfig.js';
import { clientCredentials } from '../certificates/credentials.js';
import type { ClusterStatus } from '../cluster-status.js';
import { dataOf, renewalOf } from '../management-api/issued-secrets.js';
import type { Resources } from './resources.js';

const CLIENT = { commonName: 'root', lifetime: '365d' };
const SOONEST_RENEWAL_MS = toMilliseconds('1h');

interface Issued {
  texts: Record<string, string | undefined>;
  notAfter?: string;
}

async function issue(target: Target): Promise<Issued> {
  if (target.cluster.kind === 'Cluster') {
    const { document, notAfter } = await adminKubeconfig(target);
    return { texts: { value: stringify(document, { lineWidth: 0, version: '1.1' }) }, notAfter };
  }
  const { endpoints, ca, client } = await clientCredentials(target, CLIENT);
  const texts = { endpoints: endpoints.join(','), 'ca.crt': ca, 'tls.crt': client?.cert, 'tls.key': client?.key };
  return { texts, notAfter: client?.notAfter };
}

/** One that an earlier resource of this name has left is taken over. */
function requireOurs({ metadata }: Objects['Secret'], { metadata: { name } }: ClusterObject): void {
  if (metadata.labels?.[LABELS.cluster] === name && metadata.annotations?.[ANNOTATIONS.issuedFor]) return;
  throw new RefloatError({
    code: 'SECRET_TAKEN',
    message: `The Secret ${metadata.name} was not made by Refloat, and is left as it is.`,
    remedy: "Rename or delete it, and Refloat puts the cluster's credentials there.",
  });
}

/** Issues it when it is missing or due, and when the cluster's members have changed. */
export async function keepAccessSecret(
  resources: Resources,
  cluster: ClusterObject,
  target: Target,
  { clusterId, etcdClusterId, hosts }: ClusterStatus,
): Promise<void> {
  const { namespace, name: owner, uid } = cluster.metadata;
  const name = `${owner}-${cluster.kind === 'Cluster' ? 'kubeconfig' : 'etcd-client'}`;
  const { spec } = target.cluster;
  const settings = 'controlPlane' in spec ? spec.controlPlane.endpoint : [spec.ca, spec.client];
  const issuedFor = digestOf([
    uid,
    clusterId,
    etcdClusterId,
    hosts.map(({ host, memberId }) => [host, memberId]),
    settings,
  ]);
  const known = resources.cache.get({ kind: 'Secret', namespace, name });
  if (known) requireOurs(known, cluster);
  const marks = known?.metadata.annotations ?? {};
  const isDue = Date.parse(marks[ANNOTATIONS.renewAt] ?? '') <= Date.now();
  if (marks[ANNOTATIONS.issuedFor] === issuedFor && !isDue) return;

  const { texts, notAfter } = await issue(target);
  const present = (entries: Issued['texts']): Record<string, string> =>
    JSON.parse(JSON.stringify(entries)) as Record<string, string>;
  const data = dataOf(present(texts));
  const renewAt = notAfter && renewalOf(Date.parse(notAfter), SOONEST_RENEWAL_MS);
  const metadata = {
    labels: { [LABELS.cluster]: owner },
    annotations: present({ [ANNOTATIONS.issuedFor]: issuedFor, [ANNOTATIONS.renewAt]: renewAt }),
    ownerReferences: ownedBy(cluster),
  };
  if (known === undefined) {
    await resources.create({ apiVersion: 'v1', kind: 'Secret', metadata: { ...metadata, namespace, name }, data });
    return;
  }
  const cleared = Object.fromEntries(Object.keys(texts).map((key) => [key, null]));
  const annotations = { [ANNOTATIONS.renewAt]: null, ...metadata.annotations };
  await resources.patch(known, { metadata: { ...metadata, annotations }, data: { ...cleared, ...data } });
}
