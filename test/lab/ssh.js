/** Options that make OpenSSH's `ssh` and `scp` use a lab's key and host keys, and nothing of the user's. */
export function sshOptions({ privateKey, knownHosts }) {
  const settings = [`UserKnownHostsFile=${knownHosts}`, 'IdentitiesOnly=yes', 'IdentityAgent=none', 'BatchMode=yes'];
  return ['-F', 'none', '-i', privateKey, ...settings.flatMap((setting) => ['-o', setting])];
}

/** The arguments of `ssh`, up to the command, for a login to a lab's host. */
export const sshArgs = (lab, { user, address, sshPort }) => [
  ...sshOptions(lab),
  '-p',
  `${sshPort}`,
  `${user}@${address}`,
];
