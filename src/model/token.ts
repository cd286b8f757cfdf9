import type { Layout } from './kubernetes.js';
import type { Host, Reference } from './resources.js';

/** Where the token that opens a snapshot is to be had. It is no secret itself, so it may enter history. */
export interface TokenChoice {
  layout: Layout;
  /** The start of the SHA-256 of the token's password, by which RKE2 and k3s name it too. */
  hash: string;
  from: { given: Reference } | { host: Host; setAsideBy?: string };
  /** The hash of the token that the cluster has now, when that is another. */
  replaces?: string;
  /** The servers whose own settings give another token. */
  overrides: string[];
}
