// Pods, which outlive this process, and embedded programs, which do not.
import { execFile, spawn } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { link, read, readIfPresent, remove, write } from './files.js';
import { fatal, log } from './log.js';
import { P, privatePath, VERSION } from './product.js';
import { D, inAgent } from './settings.js';
import { sha256 } from './token.js';

const BIN = join(D, 'data', VERSION.replace('+', '-'), 'bin');
const SHIM = join(BIN, 'containerd-shim-runc-v2');
const GO_ENV = { PATH: `${privatePath('')}:/usr/bin:/bin`, GOGC: '200' };
const DIES_WITH_US = ['--pdeathsig', 'KILL'];
const RESTART_INTERVAL = 3000;

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
const stateFile = (name) => `/run/k3s/containerd/${name}.json`;
export const manifestFile = (name) => inAgent('pod-manifests', `${name}.yaml`);
export const readManifest = (name) => parse(readIfPresent(manifestFile(name)) ?? '');

/** Runs etcdctl or etcdutl, and gives its stdout. Upstream does this work itself, so it ends when we do. */
export const runTool = (name, args, input = '') =>
  new Promise((resolve, reject) => {
    const done = (error, stdout, stderr) =>
      error
        ? reject(new Error(/^Error: (.*)/m.exec(stderr)?.[1] ?? (stderr.trim() || error.message)))
        : resolve(stdout);
    const { stdin } = execFile('setpriv', [...DIES_WITH_US, privatePath(name), ...args], { env: GO_ENV }, done);
    stdin.on('error', () => {}).end(input);
  });

export function unpackPrograms() {
  mkdirSync(BIN, { recursive: true, mode: 0o755 });
  if (!existsSync(SHIM)) write(SHIM, read(new URL('shim.sh', import.meta.url)), 0o755);
  link(privatePath('kubectl'), join(BIN, 'kubectl'));
  if (P === 'rke2') link(BIN, join(D, 'bin'));
  else link(dirname(BIN), join(D, 'data/current'));
}

function spawnLogged(name, command, args, options) {
  mkdirSync('/var/log/pods', { recursive: true });
  const output = openSync(`/var/log/pods/${name}.log`, 'a');
  const child = spawn(command, args, { stdio: ['ignore', output, output], cwd: '/', ...options });
  closeSync(output);
  return child;
}

function procFile(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

export function runningPod(name) {
  const pod = JSON.parse(readIfPresent(stateFile(name)) ?? 'null');
  return pod && procFile(`${pod.pid}/cmdline`).includes('containerd-shim') ? pod : undefined;
}

/** In a scope of its own, as a pod is in none of the service's cgroups. */
export function startPod(name, command, uid = name) {
  // What the lab's host.sh starts is outside the host's cgroups already, where systemd cannot move it.
  const isOutside = procFile('self/cgroup').includes('/..');
  const scope = isOutside ? [] : ['systemd-run', '--quiet', '--scope', '--collect', '--slice=kubepods.slice'];
  const [program, ...args] = [...scope, SHIM, '-namespace', 'k8s.io'];
  const env = { ...GO_ENV, POD_COMMAND: command.map(quote).join(' ') };
  const child = spawnLogged(name, program, args, { env, detached: true });
  write(stateFile(name), JSON.stringify({ pid: child.pid, uid }));
}

async function stopPod(name) {
  for (let pod; (pod = runningPod(name)); await sleep(20)) {
    // The shim ends by itself once its child is gone, ports and all.
    const children = procFile(`${pod.pid}/task/${pod.pid}/children`).split(' ').filter(Boolean);
    await Promise.allSettled(children.map(async (pid) => process.kill(Number(pid), 'SIGKILL')));
  }
}

export async function removeStaticPod(name) {
  remove(manifestFile(name));
  await stopPod(name);
}

/** Does the kubelet's part: replaces the pod when its command or files have changed, and restarts it when it dies. */
async function runStaticPod(name, args, { files, annotations }) {
  const uid = sha256(JSON.stringify([args, annotations, files.map(read)])).slice(0, 32);
  const metadata = {
    name,
    namespace: 'kube-system',
    uid,
    annotations,
    labels: { component: name, tier: 'control-plane' },
  };
  const spec = { hostNetwork: true, containers: [{ name, command: [name], args }] };
  write(manifestFile(name), stringify({ apiVersion: 'v1', kind: 'Pod', metadata, spec }, { lineWidth: 0 }), 0o644);
  if (runningPod(name)?.uid !== uid) await stopPod(name);
  const keepRunning = () => runningPod(name) || !existsSync(manifestFile(name)) || startPod(name, [name, ...args], uid);
  keepRunning();
  setInterval(keepRunning, RESTART_INTERVAL);
}

const embedded = new Set();

/** In k3s no process bears the component's name, and its end is the server's end. */
export function runEmbedded(name, args) {
  const alias = `/run/k3s/embedded/${sha256(name).slice(0, 8)}/${P}-server`;
  mkdirSync(dirname(alias), { recursive: true });
  link(privatePath(name), alias);
  const child = spawnLogged(name, 'setpriv', [...DIES_WITH_US, alias, ...args], { env: GO_ENV });
  embedded.add(child);
  child.on('exit', () => {
    if (!embedded.delete(child)) return;
    const lastLine = read(`/var/log/pods/${name}.log`).trim().split('\n').at(-1);
    fatal(new Error(`${name} exited: ${lastLine.slice(0, 600)}`));
  });
}

export const runComponent = (name, args, pod) =>
  P === 'rke2' ? runStaticPod(name, args, pod) : runEmbedded(name, args);

/** Ends with status 0, as upstream does for a signal and for a finished reset alike. */
export async function shutDown(reason, cleanUp) {
  const children = [...embedded];
  embedded.clear();
  await Promise.all(children.map((child) => new Promise((resolve) => child.on('exit', resolve).kill('SIGKILL'))));
  await cleanUp?.();
  if (reason) log.error(`Shutdown request received: "${reason}"`);
  else log.info('Shutdown request received');
  process.exit(0);
}

export function onSignal(cleanUp) {
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => shutDown(undefined, cleanUp));
}

export function notifyReady() {
  if (process.env.NOTIFY_SOCKET) spawn('systemd-notify', ['--ready', '--no-block'], { stdio: 'inherit' });
}
