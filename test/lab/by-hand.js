// For a person at a terminal: `make lab` and `make demo KEEP=1`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { join as commandText, quote } from 'shlex';
import { cliEntry } from './cli.js';
import { kubectlOptions } from './kubeadm/client.js';
import { writeSshConfig } from './ssh.js';
import { OWNER_VARIABLE } from './workspace.js';

function writeCommand(lab, name, variables, command) {
  const exports = Object.entries(variables).map(([variable, value]) => `export ${variable}=${quote(value)}\n`);
  writeFileSync(join(lab.dir, name), `#!/bin/sh\n${exports.join('')}exec ${commandText(command)} "$@"\n`, {
    mode: 0o755,
  });
}

function prepareEtcdctl(lab) {
  const endpoints = lab.hosts.map(({ clientUrl }) => clientUrl).join(',');
  writeCommand(lab, 'etcdctl', { ...lab.etcdctlEnv, ETCDCTL_ENDPOINTS: endpoints }, [lab.etcdTools.etcdctl]);
  const describe = ({ name, clientUrl, dataDir }) => `${name}  ${clientUrl}  ${dataDir}`;
  return { describe, example: './etcdctl endpoint status -w table' };
}

function prepareKubectl({ controlPlanes: [host], ...lab }) {
  const env = { HOME: lab.env.HOME, NO_PROXY: host.address };
  writeCommand(lab, 'kubectl', env, [lab.programs.kubectl, ...kubectlOptions(host)]);
  return { describe: ({ name, address }) => `${name}  ${address}`, example: './kubectl get pods --all-namespaces' };
}

/** Puts `refloat`, `ssh` and a client, bound to the lab, into its folder, and gives the text that explains them. */
export function prepareForHands(lab) {
  const { HOME, REFLOAT_HOME, PATH } = lab.env;
  // The user's own Temporal service is no place for a lab's operations.
  const refloatEnv = { HOME, REFLOAT_HOME, PATH, [OWNER_VARIABLE]: lab.dir };
  writeCommand(lab, 'refloat', refloatEnv, ['env', '-u', 'TEMPORAL_ADDRESS', process.execPath, cliEntry()]);
  const { describe, example } = lab.controlPlanes ? prepareKubectl(lab) : prepareEtcdctl(lab);
  writeCommand(lab, 'ssh', {}, ['ssh', '-F', writeSshConfig(lab)]);

  return `The lab is up:
${lab.hosts.map((host) => `  ${describe(host)}`).join('\n')}

Use it from another terminal:
  cd ${quote(lab.dir)}
  ./refloat status
  ./refloat snapshot save
  ./refloat restore --snapshot latest
  ${example}
  ./ssh ${lab.hosts[0].name}

Ctrl-C here removes it all.`;
}

/** Resolves at Ctrl-C, or when the process is otherwise asked to end. */
export function untilInterrupted() {
  const keepAlive = setInterval(() => {}, 2 ** 30);
  return new Promise((resolve) =>
    ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach((signal) => process.on(signal, resolve)),
  ).finally(() => clearInterval(keepAlive));
}
