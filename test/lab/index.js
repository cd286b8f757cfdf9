// Real hosts on one machine, for tests, the demo and the benchmark. docs/lab.md is the manual.
export { makeAuthority } from './certificates.js';
export { cliEntry, refloat, spawnRefloat } from './cli.js';
export { knownHostsLine, makeKey } from './keys.js';
export { startKubeadmLab } from './kubeadm/index.js';
export { startLoopbackLab } from './loopback/index.js';
export { startSshd } from './loopback/sshd.js';
export { commandLine, descendants, isAlive, killProcesses } from './processes.js';
export { startRancherLab } from './rancher/index.js';
export { run } from './run.js';
export { ensureKubernetes, tools } from './tools.js';
export { until } from './until.js';
export { scratchDir } from './workspace.js';
export { sshArgs } from './ssh.js';
export { needsSystemdLab, startSystemdLab } from './systemd/index.js';
