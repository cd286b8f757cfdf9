import { hostname, userInfo } from 'node:os';

export function whoAmI(): string {
  try {
    return `${process.env.SUDO_USER || userInfo().username}@${hostname()}`;
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return `uid ${process.getuid?.()}@${hostname()}`;
  }
}
