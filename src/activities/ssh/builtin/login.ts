import { setTimeout as sleep } from 'node:timers/promises';
import ssh2, { type AnyAuthMethod, type ParsedKey } from 'ssh2';
import { loadCredentials, loginFailure, usesCertificate, type Credentials } from '../credentials.js';
import type { SshError } from '../failures.js';
import { isLockedWithChaCha } from '../private-key.js';
import type { Hop } from '../route.js';

interface Attempt {
  method: 'publickey' | 'password' | 'keyboard-interactive';
  label: string;
  request: AnyAuthMethod;
}

const AGENT_TIMEOUT_MS = 2000;

/** Chooses what to offer the host next, and remembers what was offered. */
export class Login {
  private readonly tried: Attempt[] = [];
  private accepted: string[] = [];
  private last?: AnyAuthMethod;
  /** Whether the host has refused all that there is to offer. */
  exhausted = false;

  private constructor(
    private readonly hop: Hop,
    private readonly credentials: Credentials,
    private readonly attempts: Attempt[],
  ) {}

  static async prepare(hop: Hop): Promise<Login> {
    const [credentials, agentKeys] = await Promise.all([loadCredentials(hop), listAgentKeys(hop.agent)]);
    return new Login(hop, credentials, planAttempts(hop, credentials, agentKeys));
  }

  next(accepted: string[] | null): AnyAuthMethod | false {
    this.accepted = accepted ?? [];
    const untried = this.attempts.filter((attempt) => !this.tried.includes(attempt));
    const attempt = untried.find(({ method }) => this.accepted.includes(method));
    // `none` asks what the host accepts. ssh2 misses that an agent's key has passed the first of two required methods.
    const mustAsk = !this.last || (this.last.type === 'agent' && untried.length > 0);
    if (attempt) this.tried.push(attempt);
    this.last = attempt?.request ?? (mustAsk ? { type: 'none', username: this.hop.user } : undefined);
    this.exhausted = !this.last;
    return this.last ?? false;
  }

  failure(said: string): SshError {
    return loginFailure(this.hop, this.credentials, {
      tried: this.tried.map(({ label }) => label),
      accepted: this.accepted,
      said,
      hint: whatNeedsOpenssh(this.hop, this.credentials),
    });
  }
}

function whatNeedsOpenssh(hop: Hop, credentials: Credentials): string | undefined {
  if (usesCertificate(hop, credentials)) return 'A certificate needs `ssh.transport: system`.';
  const key = credentials.identities.find(({ text }) => isLockedWithChaCha(text));
  return key && `${key.name} is locked with ChaCha20, which needs the agent or \`ssh.transport: system\`.`;
}

/** sshd allows only six failures, so the agent's other keys go after all that was chosen for this host. */
function planAttempts(hop: Hop, { identities, password }: Credentials, agentKeys: ParsedKey[]): Attempt[] {
  const username = hop.user;
  const fromAgent = (key: ParsedKey, label: string): Attempt => {
    const agent = new ssh2.OpenSSHAgent(hop.agent ?? '');
    agent.getIdentities = (done) => done(null, [key]);
    return { method: 'publickey', label, request: { type: 'agent', username, agent } };
  };
  const isSame = (key: ParsedKey, publicKey?: Buffer): boolean => publicKey?.equals(key.getPublicSSH()) ?? false;

  const attempts = identities.flatMap(({ name, state, publicKey }): Attempt[] => {
    if (state.kind === 'ready') {
      return [{ method: 'publickey', label: `key ${name}`, request: { type: 'publickey', username, key: state.key } }];
    }
    const held = agentKeys.find((key) => isSame(key, publicKey));
    return held ? [fromAgent(held, `key ${name} from the agent`)] : [];
  });
  if (password !== undefined) attempts.push(...passwordAttempts(username, password));
  if (hop.identitiesOnly) return attempts;

  const others = agentKeys.filter((key) => !identities.some(({ publicKey }) => isSame(key, publicKey)));
  return [...attempts, ...others.map((key) => fromAgent(key, `agent key ${key.comment || key.type}`))];
}

function passwordAttempts(username: string, password: string): Attempt[] {
  let rounds = 0;
  const interactive: AnyAuthMethod = {
    type: 'keyboard-interactive',
    username,
    // A later question is for a one-time code or a new password, and the password is no answer to those.
    prompt: (_name, _instructions, _language, prompts, answer) => answer(prompts.map(() => (rounds++ ? '' : password))),
  };
  return [
    { method: 'password', label: 'password', request: { type: 'password', username, password } },
    { method: 'keyboard-interactive', label: 'keyboard-interactive', request: interactive },
  ];
}

/** An agent that is gone or stuck has no keys. */
async function listAgentKeys(socket: string | undefined): Promise<ParsedKey[]> {
  if (!socket) return [];
  const listed = new Promise<ParsedKey[]>((resolve) => {
    new ssh2.OpenSSHAgent(socket).getIdentities((_error, keys) => resolve((keys ?? []) as ParsedKey[]));
  });
  const keys = await Promise.race([listed, sleep(AGENT_TIMEOUT_MS, [], { ref: false })]);
  return keys.filter(({ type }) => !type.includes('-cert-'));
}
