import { apiRootOf, type Kind } from '../../model/kube-object.js';

export interface ServedKind {
  plural: string;
  isNamespaced: boolean;
}

interface Discovery {
  resources?: { name: string; kind: string; namespaced: boolean }[];
}

function kindIn({ resources = [] }: Discovery = {}, kind: string): ServedKind | undefined {
  // A subresource, such as pods/status, has its parent's kind.
  const found = resources.find((one) => one.kind === kind && !one.name.includes('/'));
  return found && { plural: found.name, isNamespaced: found.namespaced };
}

/** How an API server serves each kind. One that it did not serve is asked for again, since its definition may be new. */
export class ServedKinds {
  private readonly byVersion = new Map<string, Promise<Discovery | undefined>>();

  /** `get` gives nothing for a 404. */
  constructor(private readonly get: (path: string) => Promise<unknown>) {}

  async find({ apiVersion, kind }: Kind): Promise<ServedKind | undefined> {
    const earlier = this.byVersion.get(apiVersion);
    const known = earlier && kindIn(await earlier, kind);
    if (known) return known;
    const asking = this.get(encodeURI(apiRootOf(apiVersion))) as Promise<Discovery | undefined>;
    this.byVersion.set(apiVersion, asking);
    return kindIn(await asking, kind);
  }
}
