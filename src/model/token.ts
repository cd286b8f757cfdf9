import type { Layout } from './kubernetes.js';
import type { Host, Reference } from './resources.js';

/** Where the token that opens a snapshot is to be had. It is no secret itself, so it may enter history. */
export interface TokenChoice {
  layout: Layout;
  /** The start of the SHA-256 of the token's password, by which RKE2 and k3s name it too. */
  hash: string;
  from: { given: Reference } | { host: Host; setAsideBy?: string };
  /** It is read from a server of the running cluster, so the CA that it pins is the right one. */
  isLive: boolean;
  /** The cluster has another token now. */
  isChange: boolean;
}

/** A token is `K10<hash of the CA>::<user>:<password>`, or the password alone. */
export const passwordOf = (token: string): string => token.trim().replace(/^K10[^:]*::[^:]*:/, '');

const pinOf = (token: string): string => /^K10([^:]*)::/.exec(token)?.[1] ?? '';

/** These are Secrets in the cluster, and an agent that has joined with one goes on with its certificate. */
const isBootstrapToken = (token: string): boolean => /(^|::)[a-z0-9]{6}\.[a-z0-9]{16}$/.test(token);

/**
 * The token that a host is to start with, and whether that must outrank its `own` for good. `accepted` are those that
 * the cluster takes from such a host, best first. Until the restored cluster runs they pin no CA, and then nor may this.
 */
export function tokenToUse(own: string | undefined, accepted: [string, ...string[]]): { token: string; keep: boolean } {
  const [best] = accepted;
  if (own === undefined) return { token: best, keep: false };
  if (!isBootstrapToken(own) && !accepted.map(passwordOf).includes(passwordOf(own))) return { token: best, keep: true };
  if (pinOf(own) === '' || pinOf(own) === pinOf(best)) return { token: own, keep: false };
  if (pinOf(best) === '') return { token: passwordOf(own), keep: false };
  return { token: own.replace(/^K10[^:]*/, `K10${pinOf(best)}`), keep: true };
}
