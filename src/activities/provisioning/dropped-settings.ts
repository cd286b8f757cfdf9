import type { Finding } from '../../model/errors.js';
import type { HostShell } from '../ssh/shell.js';
import type { Configuration } from './configuration.js';

/** Values stay out of it, since they may be secret, and a flag that is not defined is refused whatever its value. */
const FIND_DROPPED = `old=$1 new=$2 arch=$3; shift 3
lacks() { env -i "ETCD_UNSUPPORTED_ARCH=$arch" "$1" "--$2=" --version 2>&1 | grep -q '^flag provided but not defined'; }
for flag; do if lacks "$new" "$flag" && ! lacks "$old" "$flag"; then echo "$flag"; fi; done`;

const OFF = /^(f|false|off|0)$/i;

export interface Replacement {
  version: string;
  arch: string;
  /** The paths of the two programs. */
  old: string;
  next: string;
}

/** etcd stops at a flag that it no longer has, but starts without the same setting in a variable or in its file. */
export async function checkDroppedSettings(
  shell: HostShell,
  { options, flags, applied }: Configuration,
  { version, arch, old, next }: Replacement,
): Promise<Finding[]> {
  const quiet = [...options]
    .filter(([flag, value]) => !flags.has(flag) && !Object.hasOwn(applied, flag) && !OFF.test(value))
    .map(([flag]) => flag);
  const { stdout } = await shell.run(FIND_DROPPED, { args: [old, next, arch, ...quiet] });
  return (stdout.match(/\S+/g) ?? []).map((flag) => ({
    code: 'ARGUMENT_REFUSED',
    host: shell.host,
    message: `etcd ${version} would ignore ${flag}, which this member is given in its environment or its configuration file.`,
    remedy: "Take it out there first. etcd's upgrade guide says what replaces it.",
  }));
}
