import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolvePassword, resolveReference } from '../local/references.js';
import { answerTo, type Secret } from './answers.js';
import { SshError, unreachable } from './failures.js';
import { publicHalfOf, readPrivateKey, tidyKey, type KeyState } from './private-key.js';
import { describeHop, describeLogin, type Hop } from './route.js';
import { nameOfReference } from '../../model/documents/references.js';

export interface Identity {
  /** The key's file, or the variable that holds it. */
  name: string;
  file?: string;
  text: string;
  passphrase?: string;
  state: KeyState;
  publicKey?: Buffer;
}

export interface Credentials {
  /** The Host's own key comes first. */
  identities: Identity[];
  password?: string;
}

/** How a login went wrong, as either transport saw it. */
export interface Rejection {
  tried: string[];
  /** The methods that the host accepts. */
  accepted: string[];
  /** What the host had to say. */
  said: string;
  hint?: string;
  log?: string[];
}

export const TOO_MANY_ATTEMPTS = /Too many authentication failures/;
/** pam_nologin turns users away with these words for a few seconds around a reboot. */
export const NOT_YET = /System is (booting up|going down)/;

export async function loadCredentials(hop: Hop): Promise<Credentials> {
  const passphrase = hop.passphrase && (await resolvePassword(hop.passphrase, 'ssh.passphrase'));
  const identities: Identity[] = [];

  if (hop.privateKey) {
    const { file } = hop.privateKey;
    const text = await resolveReference(hop.privateKey, 'ssh.privateKey');
    identities.push(await identityOf({ name: nameOfReference(hop.privateKey), file, text, passphrase }));
  }
  for (const file of hop.identityFiles.filter((path) => path !== hop.privateKey?.file)) {
    const text = (await readIfPossible(file)) ?? (await readIfPossible(`${file}.pub`));
    if (text !== undefined) identities.push(await identityOf({ name: file, file, text, passphrase }));
  }
  const password = hop.password ? await resolvePassword(hop.password, 'ssh.password') : answerTo(passwordOf(hop));
  return { identities, password };
}

async function identityOf(source: Omit<Identity, 'state' | 'publicKey'>): Promise<Identity> {
  const text = tidyKey(source.text);
  const passphrase = answerTo(passphraseOf(source.name)) ?? source.passphrase;
  const state = readPrivateKey(text, passphrase);
  const publicKey =
    state.kind === 'ready'
      ? state.key.getPublicSSH()
      : (publicHalfOf(text) ?? publicHalfOf((await readIfPossible(`${source.name}.pub`)) ?? ''));
  return { ...source, text, passphrase, state, publicKey };
}

function readIfPossible(file: string): Promise<string | undefined> {
  return readFile(file, 'utf8').catch(() => undefined);
}

function passphraseOf(name: string): Secret {
  return { kind: 'passphrase', subject: name };
}

function passwordOf(hop: Hop): Secret {
  return { kind: 'password', subject: describeLogin(hop), user: hop.user };
}

export function usesCertificate(hop: Hop, { identities }: Credentials): boolean {
  return hop.hasCertificate || identities.some(({ name }) => existsSync(`${name}-cert.pub`));
}

export function loginFailure(hop: Hop, { identities }: Credentials, rejection: Rejection): SshError {
  const { tried, accepted, said, hint, log } = rejection;
  if (NOT_YET.test(said)) return unreachable(describeHop(hop), 'it is starting or stopping');

  const untried = identities.filter(
    ({ name }) => !tried.some((attempt) => [`key ${name}`, `key ${name} from the agent`].includes(attempt)),
  );
  const locked = untried.filter(({ state }) => state.kind === 'locked');
  const secrets = hop.passphrase ? [] : locked.map(({ name }) => passphraseOf(name));
  if (!hop.password && accepted.some((method) => /password|keyboard/.test(method))) secrets.push(passwordOf(hop));

  const sentences = [
    `Cannot log in as ${describeLogin(hop)}.`,
    tried.length > 0 ? `Tried: ${tried.join(', ')}.` : 'There was no key or password to try.',
    accepted.length > 0 && `The host accepts: ${accepted.join(', ')}.`,
    ...untried.map(whyUntried),
    TOO_MANY_ATTEMPTS.test(said) && 'The host allowed no more attempts.',
  ];
  const remedies = [
    locked.length > 0
      ? 'Set ssh.passphrase, add the key to the SSH agent, or run Refloat in a terminal to be asked.'
      : `Check the user, and give a key that it accepts or its password, in ${hop.isJump ? 'ssh.jump' : 'ssh.privateKey or ssh.password'}.`,
    hint,
  ];
  return new SshError(
    {
      code: 'SSH_AUTH_FAILED',
      message: sentences.filter(Boolean).join(' '),
      remedy: remedies.filter(Boolean).join(' '),
      log,
    },
    { missing: { secrets } },
  );
}

function whyUntried({ name, state, passphrase }: Identity): string | undefined {
  switch (state.kind) {
    case 'locked':
      return passphrase === undefined ? `${name} needs a passphrase.` : `The passphrase does not unlock ${name}.`;
    case 'public':
      return `${name} is a public key, and no agent holds its private half.`;
    case 'unusable':
      return `${name} is not an Ed25519, ECDSA or RSA private key.`;
    case 'ready':
      return undefined;
  }
}
