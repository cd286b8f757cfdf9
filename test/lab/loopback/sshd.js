import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { knownHostsLine, makeKey } from '../keys.js';
import { descendants, killProcesses } from '../processes.js';
import { inParallel, run } from '../run.js';
import { ensureTools, tools } from '../tools.js';
import { until } from '../until.js';
import { makeWorkspace } from '../workspace.js';
import { claimSubnet, PORTS } from './addresses.js';

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** The environment that makes sshd read the host's own user database. Sessions do not inherit it. */
async function userDatabase(dir, { user, home, shell, password }) {
  if (!existsSync(tools.nssWrapper)) {
    if (password === undefined) return {};
    throw new Error('A password login needs nss_wrapper. Install it, remove .tools/bin/sshd and run `make tools`.');
  }
  const { uid, gid } = userInfo();
  const hash = password === undefined ? '*' : await run('openssl', ['passwd', '-6', '-stdin'], { input: password });
  const files = {
    passwd: `${user}:x:${uid}:${gid}::${home}:${shell}\nsshd:*:65534:65534::/run/sshd:/bin/false\n`,
    shadow: `${user}:${hash.trim()}:::::::\n`,
    group: `${user}:x:${gid}:\n`,
  };
  // LD_PRELOAD splits at spaces, which the checkout's path may have.
  const env = { LD_PRELOAD: join(dir, 'libnss_wrapper.so') };
  await symlink(tools.nssWrapper, env.LD_PRELOAD);
  for (const [name, text] of Object.entries(files)) {
    await writeFile(join(dir, name), text);
    env[`NSS_WRAPPER_${name.toUpperCase()}`] = join(dir, name);
  }
  return env;
}

/** Sets up an sshd in `dir`, a folder of the workspace that `mark` belongs to, and starts it. */
export async function startSshdIn(dir, mark, options) {
  const { address, port = PORTS.ssh, user = userInfo().username, password, shell = '/bin/bash' } = options;
  const { config = [], hostKeyTypes = ['ed25519'], authorizedKeys } = options;
  const [home, bin, etc] = ['home', 'bin', 'ssh'].map((name) => join(dir, name));
  const [configFile, authorizedKeysFile, logFile] = ['sshd_config', 'authorized_keys', 'log'].map((n) => join(etc, n));
  await inParallel([home, bin, etc], (path) => mkdir(path, { recursive: true }));
  // Root's sshd confines its network side to this empty folder.
  if (process.getuid() === 0) await mkdir('/run/sshd', { recursive: true, mode: 0o755 });

  const loginEnv = { HOME: home, PATH: `${bin}:${SYSTEM_PATH}`, ...mark, ...options.env };
  const hostKeys =
    options.hostKeys ?? (await inParallel(hostKeyTypes, (type) => makeKey(type, { path: join(etc, `${type}_key`) })));
  const serverEnv = { PATH: SYSTEM_PATH, ...mark, ...(await userDatabase(etc, { user, home, shell, password })) };
  const assignments = Object.entries(loginEnv).map(([name, value]) => JSON.stringify(`${name}=${value}`));
  const defaults = [
    `ListenAddress ${address.includes(':') ? `[${address}]` : address}:${port}`,
    ...hostKeys.map(({ privateKey }) => `HostKey "${privateKey}"`),
    `AuthorizedKeysFile "${authorizedKeysFile}"`,
    `PasswordAuthentication ${password === undefined ? 'no' : 'yes'}`,
    `SetEnv ${assignments.join(' ')}`,
    'KbdInteractiveAuthentication no',
    'PermitRootLogin yes',
    'PermitUserRC no',
    'PidFile none',
    'StrictModes no',
    'Subsystem sftp internal-sftp',
  ];
  // sshd keeps the first value of a setting, and a Match block runs to the end of the file.
  const match = config.findIndex((line) => /^\s*Match\s/i.test(line));
  await writeFile(configFile, config.toSpliced(match < 0 ? config.length : match, 0, ...defaults).join('\n') + '\n');
  await writeFile(authorizedKeysFile, authorizedKeys.map((key) => `${key.publicKey ?? key}\n`).join(''));
  await writeFile(logFile, '');

  let listener;
  const isRunning = () => listener?.exitCode === null && listener.signalCode === null;
  const connections = () => (isRunning() ? descendants(listener.pid).filter(({ name }) => /^sshd/.test(name)) : []);
  const server = {
    dir,
    address,
    port,
    user,
    home,
    bin,
    loginEnv,
    hostKeys,
    configFile,
    authorizedKeysFile,
    knownHostsText: hostKeys.map((key) => knownHostsLine(address, port, key)).join(''),
    log: () => readFileSync(logFile, 'utf8'),

    async start() {
      if (isRunning()) return;
      const seen = server.log().length;
      const args = ['-D', '-f', configFile, '-E', logFile];
      listener = spawn(tools.sshd, args, { env: serverEnv, stdio: 'ignore', detached: true });
      listener.unref();
      const isListening = () => server.log().includes('Server listening', seen);
      await until(() => isListening() || !isRunning(), { interval: 10, what: 'sshd to listen' });
      if (!isRunning()) throw new Error(`sshd did not start with ${configFile}:\n${server.log().slice(seen)}`);
    },
    /** Ends the connections and nothing else: their commands see a dropped link. */
    cut: () => killProcesses(connections()),
    async stop() {
      if (!isRunning()) return;
      listener.kill('SIGSTOP'); // or a connection that arrives now would escape
      await killProcesses([...connections(), listener]);
      await until(() => !isRunning(), { interval: 10, what: 'sshd to end' });
    },
  };
  await server.start();
  return server;
}

/** An sshd of a test's own, which `down()` removes. docs/lab.md lists the options. */
export async function startSshd(options = {}) {
  await ensureTools();
  const subnet = await claimSubnet();
  const { dir, mark, remove } = makeWorkspace();
  const down = () => remove().finally(subnet.release);
  try {
    const key = await makeKey('ed25519', { path: join(dir, 'id_ed25519') });
    const { address = subnet.address(0), authorizedKeys = [key] } = options;
    const server = await startSshdIn(dir, mark, { ...options, address, authorizedKeys });
    const knownHosts = join(dir, 'known_hosts');
    await writeFile(knownHosts, server.knownHostsText);
    return { ...server, privateKey: key.privateKey, knownHosts, down };
  } catch (error) {
    await down();
    throw error;
  }
}
