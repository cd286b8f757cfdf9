import { withDeadline, withSignal } from '../deadline.js';
import { loadCredentials, TOO_MANY_ATTEMPTS } from '../credentials.js';
import { unreachable } from '../failures.js';
import type { ConnectOptions, Transport } from '../link.js';
import { describeHop, type Hop } from '../route.js';
import { SystemLink } from './connection.js';
import { diagnose, isLoginRefused } from './diagnosis.js';
import { startMaster, type MasterSettings } from './master.js';
import { readOptions } from './options.js';

/** SSH by the `ssh` program, for what only OpenSSH can do. */
export const systemTransport: Transport<SystemLink> = { readOptions, connect };

async function connect(hop: Hop, via: SystemLink | undefined, options: ConnectOptions): Promise<SystemLink> {
  const credentials = await loadCredentials(hop);
  // OpenSSH offers the agent's keys before a key file, and sshd allows only six failures. So what was chosen for this
  // host, and all that the agent holds, are offered in separate logins.
  const identitiesOnly = hop.identitiesOnly || hop.privateKey !== undefined || credentials.password !== undefined;
  const proxyCommand = via?.commandToReach(hop) ?? (hop.proxyCommand === undefined ? 'none' : undefined);
  const settings: MasterSettings = { hop, credentials, identitiesOnly, proxyCommand, stallMs: options.stallMs };

  const first = await logIn(settings, options.signal);
  if (first instanceof SystemLink) return first;
  if (
    hop.agent &&
    !hop.identitiesOnly &&
    (identitiesOnly ? isLoginRefused(first.log) : TOO_MANY_ATTEMPTS.test(first.log))
  ) {
    const keysAlone = { ...credentials, password: undefined };
    const second = await logIn(
      { ...settings, credentials: keysAlone, identitiesOnly: !identitiesOnly },
      options.signal,
    );
    if (second instanceof SystemLink) return second;
    first.log += second.log;
  }
  throw await diagnose(first.log, settings, via);
}

async function logIn(settings: MasterSettings, signal: AbortSignal): Promise<SystemLink | { log: string }> {
  const { hop } = settings;
  const master = await startMaster(settings);
  const silent = (): Error => unreachable(describeHop(hop), `no answer in ${hop.timeoutMs / 1000} s`);
  try {
    const ready = await withDeadline(withSignal(master.ready, signal), hop.timeoutMs, silent);
    return ready ? new SystemLink(hop, master) : { log: master.log() };
  } catch (error) {
    await master.stop();
    throw error;
  }
}
