import { spawn } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { resolveReference } from '../../local/references.js';
import { scriptText } from '../../local/scripts.js';
import type { Credentials } from '../credentials.js';
import { keepTail } from '../link.js';
import type { Hop } from '../route.js';
import { destinationArgs, optionArgs, pathValue } from './options.js';

/** An `ssh` process that holds one connection, for others to use through its socket. */
export interface Master {
  socket: string;
  /** Resolves to whether it logged in. */
  ready: Promise<boolean>;
  ended: Promise<void>;
  log(): string;
  stop(): Promise<void>;
}

export interface MasterSettings {
  hop: Hop;
  credentials: Credentials;
  identitiesOnly: boolean;
  proxyCommand?: string;
  stallMs: number;
}

// The standard input ends when Refloat does, however it dies. Then the folder goes, and the whole process group.
const TIED_TO_STDIN =
  'exec 3<&0; { read -r _ <&3; rm -rf -- "$0"; kill 0; } >/dev/null 2>&1 & exec ssh "$@" </dev/null 3<&-';
// A socket's path must fit in about 100 bytes.
const MAX_TMPDIR_LENGTH = 55;
const LAST_WORDS_MS = 200;

export async function startMaster(settings: MasterSettings): Promise<Master> {
  const folder = await mkdtemp(join(tmpdir().length > MAX_TMPDIR_LENGTH ? '/tmp' : tmpdir(), 'refloat-ssh-'));
  try {
    const args = [...(await fileArgs(settings, folder)), ...connectionArgs(settings), ...destinationArgs(settings.hop)];
    return launch(folder, args, await askpassEnvironment(settings, folder));
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

function launch(folder: string, args: string[], environment: NodeJS.ProcessEnv): Master {
  const socket = join(folder, 'socket');
  const control = optionArgs({ ControlMaster: 'yes', ControlPath: pathValue(socket), ControlPersist: 'no' });
  // Detached, it has no terminal to ask on, and Ctrl-C does not reach it.
  const child = spawn('/bin/sh', ['-c', TIED_TO_STDIN, folder, '-N', ...control, ...args], {
    detached: true,
    // A service account's shell may be nologin, and OpenSSH runs its helper commands in $SHELL.
    env: { ...process.env, SHELL: '/bin/sh', ...environment },
  });
  const ended = new Promise<void>((resolve) => {
    child.once('error', () => resolve()).once('close', () => resolve());
    child.once('exit', () => void sleep(LAST_WORDS_MS, undefined, { ref: false }).then(resolve));
  });
  const ready = new Promise<boolean>((resolve) => {
    child.stdout.on('data', () => resolve(true));
    void ended.then(() => resolve(false));
  });
  const stop = (): Promise<void> => {
    child.stdin.destroy();
    return ended;
  };
  return { socket, ready, ended, log: keepTail(child.stderr), stop };
}

function connectionArgs({ hop, credentials, identitiesOnly, proxyCommand, stallMs }: MasterSettings): string[] {
  const hasPassword = credentials.password !== undefined;
  const isGcm = (cipher: string): number => Number(cipher.includes('-gcm'));
  return optionArgs({
    BatchMode: hasPassword || passphraseOf(credentials) !== undefined ? 'no' : 'yes',
    PasswordAuthentication: hasPassword ? 'yes' : 'no',
    KbdInteractiveAuthentication: hasPassword ? 'yes' : 'no',
    NumberOfPasswordPrompts: 1,
    IdentitiesOnly: identitiesOnly ? 'yes' : 'no',
    StrictHostKeyChecking: hop.acceptNewKey ? 'accept-new' : 'yes',
    NoHostAuthenticationForLocalhost: 'no',
    UpdateHostKeys: 'no',
    ProxyCommand: proxyCommand,
    ServerAliveInterval: Math.ceil(stallMs / 5000),
    ServerAliveCountMax: 4,
    Ciphers: hop.ciphers
      ?.split(',')
      .sort((a, b) => isGcm(b) - isGcm(a))
      .join(','),
    ClearAllForwardings: 'yes',
    ForwardAgent: 'no',
    RemoteCommand: 'none',
    LogLevel: 'DEBUG1',
    // It runs once the socket is listening.
    PermitLocalCommand: 'yes',
    LocalCommand: 'echo ready',
  });
}

/** OpenSSH reads only files, so what came from a variable is written to the private folder. */
async function fileArgs({ hop, credentials }: MasterSettings, folder: string): Promise<string[]> {
  const save = async (name: string, text: string): Promise<string> => {
    await writeFile(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };
  const knownHosts = await Promise.all(
    hop.knownHosts.map(
      async (source) => source.file ?? save('known_hosts', await resolveReference(source, 'ssh.knownHosts')),
    ),
  );
  const keys = await Promise.all(credentials.identities.map(async ({ file, text }) => file ?? save('key', text)));
  return [
    ...optionArgs({ UserKnownHostsFile: knownHosts.map(pathValue).join(' '), GlobalKnownHostsFile: 'none' }),
    // Naming any file at all keeps OpenSSH from its default keys, which may be under another home.
    ...[...keys, join(folder, 'no-key')].flatMap((key) => optionArgs({ IdentityFile: pathValue(key) })),
  ];
}

async function askpassEnvironment({ hop, credentials }: MasterSettings, folder: string): Promise<NodeJS.ProcessEnv> {
  const askpass = join(folder, 'askpass');
  await writeFile(askpass, scriptText('activities/ssh/system/askpass.sh'), { mode: 0o700 });
  return {
    SSH_ASKPASS: askpass,
    SSH_ASKPASS_REQUIRE: 'force',
    REFLOAT_SSH_LOGIN: `${hop.user}@${hop.hostKeyAlias ?? hop.hostname}`,
    REFLOAT_SSH_PASSWORD: credentials.password,
    REFLOAT_SSH_PASSPHRASE: passphraseOf(credentials),
  };
}

function passphraseOf({ identities }: Credentials): string | undefined {
  const given = identities.filter(({ passphrase }) => passphrase !== undefined);
  return (given.find(({ state }) => state.kind === 'ready') ?? given[0])?.passphrase;
}
