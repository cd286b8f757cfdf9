// Puts a plugin's objects into a cluster, and takes them out.
import { RefloatError } from '../../model/errors.js';
import { FIELD_MANAGER, nameWithKind, type Kind, type KubeObject } from '../../model/kube-object.js';
import { inApplyOrder, manifestsFault, objectsIn } from '../../model/plugins/manifests.js';
import type { Plugin } from '../../model/resources.js';
import { formatAge } from '../../model/units.js';
import type { ObjectApi } from '../kubernetes/objects.js';
import { ServedKinds } from '../kubernetes/served-kinds.js';
import { resolveReference } from '../local/references.js';
import { lackAfter } from '../patience.js';
import { keyOfItem, type Item } from './inventory.js';

/** A new definition's kind is served within a second or two. */
const NEW_KIND_MS = 20_000;

export async function manifestsOf({
  metadata,
  spec: { manifests, manifestsFrom = [] },
}: Plugin): Promise<KubeObject[]> {
  const texts = manifestsFrom.map(async (reference, index) => {
    const field = `spec.manifestsFrom[${index}]`;
    const text = await resolveReference(reference, field);
    const fault = manifestsFault(text);
    if (fault === undefined) return text;
    const message = `The plugin ${metadata.name}: ${field}${reference.file ? `, ${reference.file},` : ''} ${fault}.`;
    throw new RefloatError({ code: 'FIELD_INVALID', message, remedy: 'Correct it.' });
  });
  return inApplyOrder([manifests ?? '', ...(await Promise.all(texts))].flatMap(objectsIn));
}

const objectOf = ({ apiVersion, kind, namespace, name }: Item): KubeObject => ({
  apiVersion,
  kind,
  metadata: { namespace, name },
});

export class Installer {
  private readonly kinds = new ServedKinds((path) => this.api.send('GET', path));

  constructor(
    private readonly api: ObjectApi,
    private readonly plugin: string,
    private readonly signal: AbortSignal,
  ) {}

  /** What the objects would be in the inventory. A kind that is not served yet is one that comes with them. */
  async itemsOf(objects: KubeObject[], known: Item[]): Promise<Item[]> {
    const items: Item[] = [];
    for (const { apiVersion, kind, metadata } of objects) {
      const served = await this.kinds.find({ apiVersion, kind });
      const isNamespaced = served?.isNamespaced ?? this.scopeIn(objects, { apiVersion, kind });
      const item = {
        apiVersion,
        kind,
        namespace: isNamespaced ? (metadata.namespace ?? 'default') : undefined,
        name: metadata.name,
      };
      const earlier = known.find((one) => keyOfItem(one) === keyOfItem(item));
      const wasThere = earlier
        ? earlier.wasThere
        : served && (await this.api.get(objectOf(item), served.plural)) && true;
      items.push({ ...item, wasThere });
    }
    return items;
  }

  async apply(object: KubeObject, { namespace }: Item): Promise<void> {
    const placed = { ...object, metadata: { ...object.metadata, namespace } };
    const lack = await lackAfter(NEW_KIND_MS, this.signal, async () => {
      const plural = (await this.kinds.find(object))?.plural;
      const applied =
        plural && (await this.api.apply(placed, { plural, manager: `${FIELD_MANAGER}-plugin-${this.plugin}` }));
      if (plural && !applied) throw this.misplaced(object, `There is no namespace ${namespace}`);
      return applied ? undefined : `The cluster serves no ${object.kind} in ${object.apiVersion}`;
    });
    if (lack) throw this.misplaced(object, lack);
  }

  /** In reverse, and each gone before the next goes, since a controller must outlive the objects that it cleans up. */
  async remove(items: Item[], waitMs: number): Promise<void> {
    const deadline = Date.now() + waitMs;
    for (const object of items.toReversed().map(objectOf)) {
      const plural = (await this.kinds.find(object))?.plural;
      if (plural === undefined) continue;
      await this.api.remove(object, plural);
      const isThere = async (): Promise<string | undefined> =>
        (await this.api.get(object, plural)) && nameWithKind(object);
      const left = await lackAfter(deadline - Date.now(), this.signal, isThere);
      if (left === undefined) continue;
      const remedy = 'See which finalizer holds it, or set deletionPolicy: Retain.';
      throw new RefloatError({
        code: 'PLUGIN_FAILED',
        message: `After ${formatAge(waitMs)}, the ${left} is still there.`,
        remedy,
      });
    }
  }

  private scopeIn(objects: KubeObject[], { apiVersion, kind }: Kind): boolean {
    type Definition = { group?: string; scope?: string; names?: { kind?: string } } | undefined;
    const definitions = objects
      .filter((one) => one.kind === 'CustomResourceDefinition')
      .map(({ spec }) => spec as Definition);
    const own = definitions.find((one) => one?.names?.kind === kind && apiVersion.startsWith(`${one.group}/`));
    if (own) return own.scope !== 'Cluster';
    const remedy = 'Correct its apiVersion and kind, or name the plugin that defines it in spec.dependsOn.';
    throw new RefloatError({
      code: 'PLUGIN_FAILED',
      message: `The cluster serves no ${kind} in ${apiVersion}.`,
      remedy,
    });
  }

  private misplaced(object: KubeObject, fault: string): RefloatError {
    const remedy = 'Add that to the manifests, or name the plugin that makes it in spec.dependsOn.';
    return new RefloatError({ code: 'PLUGIN_FAILED', message: `${fault}, for the ${nameWithKind(object)}.`, remedy });
  }
}
