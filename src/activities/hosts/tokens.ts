import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import type { HostSecrets, Role, ServerToken } from '../../distributions/distribution.js';
import { distributionOf } from '../../distributions/index.js';
import { RefloatError } from '../../model/errors.js';
import type { Layout } from '../../model/kubernetes.js';
import type { Host, Reference } from '../../model/resources.js';
import { stateDirOf } from '../../model/survey.js';
import type { TokenChoice } from '../../model/token.js';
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

/** A token is `K10<hash of the CA>::<user>:<password>`, or the password alone. */
export const passwordOf = (token: string): string => token.trim().replace(/^K10[^:]*::[^:]*:/, '');

export function hashOf(token: string): string {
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
    replaces: current === choice.hash ? undefined : current,
    overrides: found.filter(({ secrets }) => needsOverride(secrets, choice)).map(({ host }) => host.metadata.name),
  };
}

function needsOverride({ ownToken }: HostSecrets, { hash }: Pick<TokenChoice, 'hash'>): boolean {
  return ownToken !== undefined && hashOf(ownToken) !== hash;
}

/** Only the password: the CA that the rest of a token pins may be newer than the snapshot's. */
export async function readToken(pool: SshPool, { layout, hash, from }: TokenChoice): Promise<string> {
  const tokens =
    'given' in from
      ? [await resolveReference(from.given, 'The token')]
      : tokensIn(await secretsOn(pool, layout, from.host, 'server', from.setAsideBy));
  const token = tokens.find((one) => hashOf(one) === hash);
  if (token !== undefined) return passwordOf(token);
  throw new RefloatError({
    code: 'TOKEN_MISMATCH',
    message: 'The token has changed since it was checked.',
    remedy: 'Run the command again.',
  });
}

/** Gives a host's steps the token, and its way to run the server, in files that only root can read. */
export async function placeToken(
  to: { journal: Journal; host: Host; number: number },
  choice: TokenChoice,
  secrets: HostSecrets,
  password: string,
): Promise<void> {
  const paths = tokenOf(choice.layout).paths(stateDirOf(to.host));
  const keep = needsOverride(secrets, choice);
  const files = {
    [paths.token]: (!keep && secrets.ownToken) || password,
    [paths.keep]: keep ? 'yes' : 'no',
    [paths.launchScript]: secrets.launchScript,
  };
  for (const [path, text] of Object.entries(files)) {
    await to.journal.upload(to.number, path, Buffer.byteLength(text), '600', Readable.from([Buffer.from(text)]));
  }
}
