import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loginFailure, NOT_YET, TOO_MANY_ATTEMPTS, type Credentials } from '../credentials.js';
import { lastLines, SshError, TurnedAway, unreachable } from '../failures.js';
import { HostKeys } from '../host-keys.js';
import { parseKnownHosts } from '../known-hosts.js';
import { describeHop } from '../route.js';
import type { SystemLink } from './connection.js';
import type { MasterSettings } from './master.js';
import { destinationArgs, optionArgs, pathValue, withoutDebug } from './options.js';

export function isLoginRefused(log: string): boolean {
  const refusals = [/Permission denied \(/, TOO_MANY_ATTEMPTS, NOT_YET];
  return log.includes('Authentications that can continue') && refusals.some((words) => words.test(log));
}

/** Turns the log of an `ssh` that did not log in into the error that the builtin transport would give. */
export async function diagnose(log: string, settings: MasterSettings, via?: SystemLink): Promise<Error> {
  const { hop, credentials } = settings;
  const said = withoutDebug(log);
  const where = describeHop(hop);

  if (/Host key verification failed|REVOKED HOST KEY/.test(said) && log.includes('Server host ')) {
    return hostKeyFailure(log, settings);
  }
  if (isLoginRefused(log)) {
    const accepted = [...log.matchAll(/Authentications that can continue: (\S+)/g)].at(-1)?.[1]?.split(',') ?? [];
    return loginFailure(hop, credentials, {
      tried: attemptsIn(log, credentials),
      accepted,
      said,
      log: lastLines(said),
    });
  }
  if (via && said.includes('Stdio forwarding request failed')) {
    return via.refusal(hop.hostname, hop.port, (reason) => unreachable(where, reason));
  }
  if (said.includes('Unable to negotiate')) {
    return new SshError({
      code: 'SSH_CONFIG_INVALID',
      message: `OpenSSH shares no algorithm with ${where}.`,
      remedy: 'Allow one of those that the host offers, in the SSH configuration.',
      log: lastLines(said),
    });
  }
  if (said.includes('kex_exchange_identification') && hop.proxyCommand === undefined) return new TurnedAway();
  return unreachable(
    where,
    lastLines(said)
      .slice(-3)
      .join('; ')
      .replace(/^ssh: |\.$/g, '') || '`ssh` gave no reason',
  );
}

function attemptsIn(log: string, { identities }: Credentials): string[] {
  const stateOf = (file: string): string | undefined => identities.find(({ name }) => name === file)?.state.kind;
  const attempts = log.split(/\r?\n/).map((line) => {
    const [, offered, origin] = /Offering public key: (.*) \S+ SHA256:\S+(.*)/.exec(line) ?? [];
    if (offered !== undefined && origin?.endsWith(' agent')) return `key ${offered} from the agent`;
    // OpenSSH also logs keys that it then fails to read or to unlock.
    if (offered !== undefined) return stateOf(offered) === 'locked' ? undefined : `key ${offered}`;
    const file = /Trying private key: (.*)/.exec(line)?.[1];
    if (file !== undefined)
      return (stateOf(file) ?? 'ready') === 'ready' && !file.endsWith('/no-key') ? `key ${file}` : undefined;
    return /Next authentication method: (password|keyboard-interactive)/.exec(line)?.[1];
  });
  return [...new Set(attempts)].filter((attempt) => attempt !== undefined);
}

async function hostKeyFailure(log: string, settings: MasterSettings): Promise<Error> {
  const key = await fetchHostKey(log, settings);
  const hostKeys = await HostKeys.load({ ...settings.hop, acceptNewKey: false });
  try {
    if (key) hostKeys.verify(key);
  } catch (error) {
    return error as Error;
  }
  return new SshError({
    code: 'HOST_KEY_REFUSED',
    message: `OpenSSH does not trust the host key of ${describeHop(settings.hop)}.`,
    remedy: 'Its reason is below. Check the host certificate and RevokedHostKeys.',
    log: lastLines(withoutDebug(log)),
  });
}

/** OpenSSH shows a key only by saving it, so this lets it save one to a scratch file. It offers no credentials. */
async function fetchHostKey(log: string, { hop, proxyCommand }: MasterSettings): Promise<Buffer | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'refloat-ssh-'));
  const file = join(folder, 'known_hosts');
  const options = optionArgs({
    HostKeyAlgorithms: /kex: host key algorithm: (\S+)/.exec(log)?.[1]?.replace('-cert-v01@openssh.com', ''),
    UserKnownHostsFile: pathValue(file),
    GlobalKnownHostsFile: 'none',
    StrictHostKeyChecking: 'accept-new',
    PreferredAuthentications: 'none',
    BatchMode: 'yes',
    ControlPath: 'none',
    ClearAllForwardings: 'yes',
    ProxyCommand: proxyCommand,
  });
  try {
    const settings = { timeout: hop.timeoutMs, env: { ...process.env, SHELL: '/bin/sh' } };
    await new Promise((resolve) => execFile('ssh', ['-N', ...options, ...destinationArgs(hop)], settings, resolve));
    return parseKnownHosts(await readFile(file, 'utf8').catch(() => ''), file)[0]?.key;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
