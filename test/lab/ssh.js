import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** What makes OpenSSH use a lab's key and host keys, and nothing of the user's. */
const settings = ({ privateKey, knownHosts }) => [
  `IdentityFile="${privateKey}"`,
  `UserKnownHostsFile="${knownHosts}"`,
  'IdentitiesOnly=yes',
  'IdentityAgent=none',
  'BatchMode=yes',
];

/** The arguments of `ssh`, up to the command, for a login to a lab's host. */
export function sshArgs(lab, { user, address, sshPort }) {
  return [
    '-F',
    'none',
    ...settings(lab).flatMap((setting) => ['-o', setting]),
    '-p',
    `${sshPort}`,
    `${user}@${address}`,
  ];
}

/** Writes a file for `ssh -F` that knows the lab's hosts by name, and gives its path. */
export function writeSshConfig(lab, extraSettings = []) {
  const hosts = [...lab.hosts, ...lab.spareHosts].map(
    ({ name, address, sshPort, user }) => `Host ${name}\n  HostName ${address}\n  Port ${sshPort}\n  User ${user}`,
  );
  const path = join(lab.dir, 'ssh_config');
  writeFileSync(path, [...settings(lab), ...extraSettings, ...hosts, ''].join('\n'));
  return path;
}
