import type { ClientEndpoint, Decimal } from '../../model/member.js';
import type { ClientSpec } from '../../model/resources.js';
import type { HostShell } from '../ssh/shell.js';

/** Longer than a learner takes to catch up, during which no voter may be asked anything. */
const REMEMBERED_MS = 6 * 3_600_000;

export interface Voter {
  shell: HostShell;
  endpoint: ClientEndpoint;
}

/** The members that have logged this process in, by their id and the credentials that they took. */
const voters = new Map<string, Voter & { at: number }>();

const keyOf = (id: Decimal, spec: ClientSpec): string => JSON.stringify([id, spec]);

export function rememberVoter(id: Decimal, spec: ClientSpec, voter: Voter): void {
  const now = Date.now();
  for (const [key, { at }] of voters) if (now - at > REMEMBERED_MS) voters.delete(key);
  voters.set(keyOf(id, spec), { ...voter, at: now });
}

/** Those of these members that have taken these credentials, the latest first. */
export function votersAmong(ids: Decimal[], spec: ClientSpec): Voter[] {
  return ids.flatMap((id) => voters.get(keyOf(id, spec)) ?? []).sort((a, b) => b.at - a.at);
}
