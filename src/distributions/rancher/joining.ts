import { placeOf } from '../host/urls.js';
import type { Joining } from '../joining.js';
import { lastOf, requireInstall, type Product } from './install.js';

export function joining(product: Product): Joining {
  return {
    async upstreams(probe) {
      const { options } = await requireInstall(product, probe, 'server');
      const joined = placeOf(lastOf(options, 'server') ?? '');
      return joined ? [{ setting: 'the server URL', address: joined.host }] : [];
    },
    // A reinstalled host has a new node password, and is turned away while the hash of the old one is kept.
    nameLocks: (nodeName) => [
      `/api/v1/namespaces/kube-system/secrets/${encodeURIComponent(nodeName)}.node-password.${product.name}`,
    ],
  };
}
