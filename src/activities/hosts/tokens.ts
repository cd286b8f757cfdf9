import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import type { HostSecrets, Role, ServerToken } from '../../distributions/distribution.js';
import { distributionOf } from '../../distributions/index.js';
import { RefloatError } from '../../model/errors.js';
import type { Layout } from '../../model/kubernetes.js';
import type { Host, Reference } from '../../model/resources.js';
import { stateDirOf } from '../../model/survey.js';
import { passwordOf, tokenToUse, type TokenChoice } from '../../model/token.js';
import { resolveReference } from '../local/references.js';
import type { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';
import { withProbe } from './discovery.js';

export interface TokenRequest {
  layout: Layout;
  servers: Host[];
  /** The snapshot's name, and the hashes that it holds keys under. Without them, the token that the servers have. */
  snapshot?: { name: string; tokenHashes: string[] };
  given?: Reference;
  setAsideBy?: string;
}

function hashOf(token: string): string {
  return createHash('sha256').update(passwordOf(token)).digest('hex').slice(0, 12);
}

const tokenOf = (layout: Layout): ServerToken => distributionOf(layout).token!;

export function secretsOn(
  pool: SshPool,
  layout: Layout,
  host: Host,
  role: Role,
  setAsideBy?: string,
): Promise<HostSecrets> {
  return withProbe(pool.shell(host), (probe) => tokenOf(layout).read(probe, role, setAsideBy));
}

function tokensIn({ storedToken, configuredToken, ownToken, setAsideToken }: HostSecrets): string[] {
  return [storedToken, configuredToken, ownToken, setAsideToken].flatMap((token) => token || []);
}

function mismatch({ snapshot, given }: TokenRequest): RefloatError {
  const { name = 'The cluster', tokenHashes = [] } = snapshot ?? {};
  const wanted =
    tokenHashes.length > 0 ? ` The SHA-256 of the right one's password begins ${tokenHashes.join(' or ')}.` : '';
  return new RefloatError({
    code: 'TOKEN_MISMATCH',
    message: `${name} was not ${snapshot ? 'taken' : 'set up'} with ${given ? 'the given token' : 'any token that the servers have'}.${wanted}`,
    remedy: 'Give the server token of that time with --token-file or --token-env. Nothing can open it without.',
  });
}

/** RKE2 and k3s would find a wrong token out only after they had moved the data. */
export async function chooseToken(pool: SshPool, request: TokenRequest): Promise<TokenChoice> {
  const { layout, servers, snapshot, given, setAsideBy } = request;
  const found = await Promise.all(
    servers.map(async (host) => ({ host, secrets: await secretsOn(pool, layout, host, 'server', setAsideBy) })),
  );
  const [current] = found.flatMap(({ secrets }) => (secrets.storedToken ? hashOf(secrets.storedToken) : []));
  const candidates: Pick<TokenChoice, 'hash' | 'from'>[] = given
    ? [{ hash: hashOf(await resolveReference(given, 'The token')), from: { given } }]
    : found.flatMap(({ host, secrets }) =>
        tokensIn(secrets).map((token) => ({ hash: hashOf(token), from: { host, setAsideBy } })),
      );
  const choice = candidates.find(({ hash }) => (snapshot?.tokenHashes ?? [current]).includes(hash));
  if (choice === undefined) throw mismatch(request);
  return {
    ...choice,
    layout,
    isLive: snapshot === undefined,
    isChange: current !== undefined && current !== choice.hash,
  };
}

/** The tokens that the cluster takes from a host of this role, best first. */
export async function acceptedTokens(pool: SshPool, choice: TokenChoice, role: Role): Promise<[string, ...string[]]> {
  const { layout, hash, from, isLive } = choice;
  const secrets = 'host' in from ? await secretsOn(pool, layout, from.host, 'server', from.setAsideBy) : undefined;
  const tokens = 'given' in from ? [await resolveReference(from.given, 'The token')] : tokensIn(secrets!);
  const token = tokens.find((one) => hashOf(one) === hash);
  if (token === undefined) {
    const message = 'The token has changed since it was checked.';
    throw new RefloatError({ code: 'TOKEN_MISMATCH', message, remedy: 'Run the command again.' });
  }
  if (!isLive) return [passwordOf(token)];
  return role === 'worker' && secrets?.agentToken ? [secrets.agentToken, token] : [token];
}

/**
 * Gives a host's steps its token, and its way to run the server, in files that only root can read. It says whether
 * the token is to outrank the host's own for good.
 */
export async function placeToken(
  to: { journal: Journal; host: Host; number: number; layout: Layout },
  secrets: HostSecrets,
  accepted: [string, ...string[]],
): Promise<boolean> {
  const paths = tokenOf(to.layout).paths(stateDirOf(to.host));
  const { token, keep } = tokenToUse(secrets.ownToken, accepted);
  const files = { [paths.token]: token, [paths.keep]: keep ? 'yes' : 'no', [paths.launchScript]: secrets.launchScript };
  for (const [path, text] of Object.entries(files)) {
    await to.journal.upload(to.number, path, Buffer.byteLength(text), '600', Readable.from([Buffer.from(text)]));
  }
  return keep;
}
