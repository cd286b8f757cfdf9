// Lets a command read its documents from a Kubernetes namespace, in place of a file.
import { assemble, withoutRepeats } from '../../model/management/assembly.js';
import { describeFinding, RefloatError } from '../../model/errors.js';
import { referencesIn } from '../../model/documents/references.js';
import { CLUSTER_KINDS } from '../../model/management/names.js';
import { clustersOf, type Objects } from '../../model/management/objects.js';
import type { Document } from '../../model/resources.js';
import type { ResourceSource } from '../local/resource-source.js';
import { readSecretsWith, secretReader } from '../local/trust.js';
import { ignoring, ManagementApi, pathOf } from '../management-api/api.js';
import { ObjectCache } from './cache.js';
import { valueIn } from './resources.js';

export interface Loaded {
  /** Those of every cluster that can be used. */
  documents: Document[];
  /** Why the others cannot. */
  passedOver: string[];
  namespace: string;
}

/** Fetches the resources and the Secrets that they name, which this process can read from then on, API or no API. */
async function fetchNamespace(source: ResourceSource): Promise<{ cache: ObjectCache; namespace: string }> {
  const api = await ManagementApi.connect(source.context);
  const { namespace = api.ownNamespace } = source;
  const lists = await Promise.all((['Host', ...CLUSTER_KINDS] as const).map((kind) => api.list(kind, namespace)));
  const objects = lists.flatMap(({ items }) => items);
  const names = new Set(referencesIn(objects).flatMap(({ reference }) => reference.secretRef?.name ?? []));
  const fetchSecret = (name: string): Promise<Objects['Secret'] | undefined> =>
    api.send<Objects['Secret']>('GET', pathOf('Secret', namespace, name)).catch(ignoring(404));
  const secrets = await Promise.all([...names].map(fetchSecret));
  const cache = new ObjectCache();
  for (const object of [...objects, ...secrets]) if (object) cache.put(object);
  // A hosted cluster's own Secrets are named by no resource.
  readSecretsWith(async (of, name, key) =>
    of === namespace
      ? valueIn(names.has(name) ? cache.get({ kind: 'Secret', namespace, name }) : await fetchSecret(name), key)
      : undefined,
  );
  return { cache, namespace };
}

/** For a runner, whose operation already has its documents. */
export async function loadSecrets(source: ResourceSource): Promise<void> {
  if (secretReader() === undefined) await fetchNamespace(source);
}

export async function loadResources(source: ResourceSource): Promise<Loaded> {
  const { cache, namespace } = await fetchNamespace(source);
  const view = cache.view(namespace);
  const assembled = clustersOf(view).map((cluster) => ({ cluster, ...assemble(cluster, view, source, 'all') }));
  const documents = withoutRepeats(assembled.flatMap((one) => one.documents));
  const findings = assembled.flatMap((one) => one.findings);
  if (documents.length > 0) return { documents, namespace, passedOver: findings.map(describeFinding) };
  const none = {
    code: 'CLUSTER_UNKNOWN',
    message: `The namespace ${namespace} has no cluster.`,
    remedy: 'Name another with -n.',
  } as const;
  throw new RefloatError(findings.length > 0 ? findings : none);
}
