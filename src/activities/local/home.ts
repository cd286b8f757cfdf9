import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The folder for local state. Whoever creates it, or a folder in it, uses mode 0700. */
export function refloatHome(): string {
  return resolve(process.env.REFLOAT_HOME || join(homedir(), '.refloat'));
}
