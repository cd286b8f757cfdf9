// What this process may use on a document's behalf. It is set once, as the process starts.
import { RefloatError } from '../../model/errors.js';
import type { Confinement } from '../../model/management/confinement.js';

export type SecretReader = (namespace: string, name: string, key: string) => Promise<Buffer | undefined>;

let reader: SecretReader | undefined;
let limits: Confinement | undefined;

export const secretReader = (): SecretReader | undefined => reader;
export const confinement = (): Confinement | undefined => limits;

export function readSecretsWith(read: SecretReader): void {
  reader = read;
}

/** From now on no document gets this process's files, variables, SSH agent or cloud credentials. */
export function confine(to: Confinement): void {
  limits = to;
}

export function refuseIfConfined(fault: string, remedy: string): void {
  if (limits === undefined) return;
  const message = `${fault}, and a worker that serves Kubernetes resources lends them nothing of its own.`;
  throw new RefloatError({ code: 'NOT_ALLOWED_IN_RESOURCE', message, remedy });
}
