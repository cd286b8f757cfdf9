import type { Rebuilding } from '../../distributions/rebuilding.js';
import { rewrite } from '../../model/site/renames.js';
import type { Renames } from '../../model/site/site.js';
import type { KubernetesApi } from '../kubernetes/api.js';

interface ApiObject {
  metadata: { name: string; namespace: string };
  data?: Record<string, string>;
}

function rewritten({ data = {} }: ApiObject, renames: Renames): ApiObject['data'] {
  const changed = Object.entries(data).map(([key, text]) => [key, rewrite(text, renames)] as const);
  return changed.some(([key, text]) => text !== data[key]) ? Object.fromEntries(changed) : undefined;
}

/** In the object, since two hosts that swap their addresses must not be swapped back by a second try. */
const MARK = 'refloat.dev/rewritten-by';

/** Gives the distribution's own ConfigMaps the new addresses, and names any other in kube-system that has an old one. */
export async function rewriteObjects(
  api: KubernetesApi,
  { configMaps = [], pods = [] }: Partial<NonNullable<Rebuilding['objects']>>,
  { operation, renames }: { operation: string; renames: Renames },
): Promise<string[]> {
  for (const path of configMaps) {
    const object = JSON.parse((await api.send('GET', path)) ?? 'null') as
      (ApiObject & { metadata: { annotations?: Record<string, string> } }) | null;
    const data = object && object.metadata.annotations?.[MARK] !== operation && rewritten(object, renames);
    if (!data) continue;
    const annotations = { ...object.metadata.annotations, [MARK]: operation };
    await api.send('PUT', path, { ...object, metadata: { ...object.metadata, annotations }, data });
  }
  for (const path of pods) await api.send('DELETE', path);

  const folder = '/api/v1/namespaces/kube-system/configmaps';
  return (await api.list<ApiObject>(folder))
    .filter((object) => !configMaps.includes(`${folder}/${object.metadata.name}`) && rewritten(object, renames))
    .map(({ metadata }) => metadata.name);
}
