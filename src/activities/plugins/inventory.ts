// What each plugin has put into a cluster. It is kept in that cluster, so a restore rewinds it with the rest.
import { z } from 'zod';
import { RefloatError } from '../../model/errors.js';
import { groupOf, type KubeObject } from '../../model/kube-object.js';
import { LABELS } from '../../model/management/names.js';
import type { ObjectApi } from '../kubernetes/objects.js';

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const NAMESPACE = 'kube-system';

const item = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  /** It was there before the plugin, and stays after it. */
  wasThere: z.boolean().optional(),
});

const inventorySchema = z.object({
  version: z.literal(1),
  /** Of what was last installed whole. */
  digest: z.string().optional(),
  objects: z.array(item),
  release: z.object({ name: z.string(), namespace: z.string() }).optional(),
});

export type Item = z.infer<typeof item>;
export type Inventory = z.infer<typeof inventorySchema>;

/** An object is the same in every version of its API. */
export const keyOfItem = ({ apiVersion, kind, namespace, name }: Item): string =>
  JSON.stringify([groupOf(apiVersion), kind, namespace, name]);

const configMapOf = (plugin: string): KubeObject => ({
  ...CONFIG_MAP,
  metadata: { name: `refloat-plugin-${plugin}`, namespace: NAMESPACE, labels: { [LABELS.plugin]: plugin } },
});

function parse({ metadata, data }: KubeObject): Inventory {
  try {
    return inventorySchema.parse(JSON.parse((data as { inventory: string }).inventory));
  } catch {
    const message = `The ConfigMap ${NAMESPACE}/${metadata.name} is damaged, or of a later Refloat.`;
    const remedy = 'Upgrade Refloat, or delete it. What the plugin has installed is then never uninstalled.';
    throw new RefloatError({ code: 'PLUGIN_FAILED', message, remedy });
  }
}

/** By plugin. Each is parsed when it is asked for, so that a damaged one stops no other. */
export async function inventoriesIn(api: ObjectApi): Promise<Map<string, () => Inventory>> {
  const all = await api.list(CONFIG_MAP, NAMESPACE, LABELS.plugin);
  return new Map(all.map((one) => [one.metadata.labels![LABELS.plugin]!, () => parse(one)]));
}

export async function writeInventory(api: ObjectApi, plugin: string, inventory: Inventory | undefined): Promise<void> {
  if (inventory) await api.apply({ ...configMapOf(plugin), data: { inventory: JSON.stringify(inventory) } });
  else await api.remove(configMapOf(plugin));
}
