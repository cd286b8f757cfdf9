// Reads and writes whole objects, the same way in the management cluster and in any other.
import { canonicalJson } from '../../model/digest.js';
import {
  collectionOf,
  FIELD_MANAGER,
  pathOfObject,
  satisfies,
  type Kind,
  type KubeObject,
} from '../../model/kube-object.js';

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'APPLY' | 'DELETE';

/** Gives the answer, or nothing for a 404. */
export type Exchange = (method: Method, path: string, body?: object) => Promise<unknown>;

export class ObjectApi {
  constructor(readonly send: Exchange) {}

  async get(object: KubeObject, plural?: string): Promise<KubeObject | undefined> {
    return (await this.send('GET', pathOfObject(object, plural))) as KubeObject | undefined;
  }

  /** With no namespace, those of all. */
  async list(
    kind: Kind,
    namespace: string | undefined,
    labels: Record<string, string> | string = {},
  ): Promise<KubeObject[]> {
    const labelSelector =
      typeof labels === 'string'
        ? labels
        : Object.entries(labels)
            .map((pair) => pair.join('='))
            .join(',');
    const path = `${collectionOf({ ...kind, metadata: { namespace } })}?${new URLSearchParams({ labelSelector }).toString()}`;
    const answer = (await this.send('GET', path)) as { items?: KubeObject[] } | undefined;
    return (answer?.items ?? []).map((item) => ({ ...item, ...kind }));
  }

  async create(object: KubeObject): Promise<KubeObject | undefined> {
    return (await this.send('POST', collectionOf(object), object)) as KubeObject | undefined;
  }

  /** Whole. Nothing means that it is gone. */
  async replace(object: KubeObject): Promise<KubeObject | undefined> {
    return (await this.send('PUT', pathOfObject(object), object)) as KubeObject | undefined;
  }

  /** Server-side, taking back the fields that others have changed. Nothing means that its namespace or kind is missing. */
  async apply(
    object: KubeObject,
    { plural, manager = FIELD_MANAGER, dryRun }: { plural?: string; manager?: string; dryRun?: boolean } = {},
  ): Promise<KubeObject | undefined> {
    const query = new URLSearchParams({ fieldManager: manager, force: 'true', ...(dryRun && { dryRun: 'All' }) });
    return (await this.send('APPLY', `${pathOfObject(object, plural)}?${query.toString()}`, object)) as
      KubeObject | undefined;
  }

  /** What it owns goes after it. */
  async remove(object: KubeObject, plural?: string): Promise<void> {
    await this.send('DELETE', `${pathOfObject(object, plural)}?propagationPolicy=Background`);
  }

  /** Only the server knows that 0.5 is 500m, and which items of a list are others' to add. So in doubt it is asked. */
  async wouldChange(live: KubeObject | undefined, wanted: KubeObject): Promise<boolean> {
    if (live === undefined) return true;
    if (satisfies(live, wanted)) return false;
    const outline = (object?: KubeObject): string =>
      canonicalJson({
        ...object,
        status: undefined,
        metadata: [object?.metadata.labels, object?.metadata.annotations],
      });
    return outline(await this.apply(wanted, { dryRun: true })) !== outline(live);
  }
}
