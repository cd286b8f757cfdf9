import { RefloatError } from '../../model/errors.js';
import type { PowerAction, PowerState } from '../../model/hardware/power.js';
import type { BmcSpec } from '../../model/spec/machine.js';

/** A Host's BMC, with its references resolved. */
export interface Bmc extends Omit<BmcSpec, 'password' | 'ca' | 'timeout'> {
  host: string;
  password: string;
  ca?: string;
  timeoutMs: number;
}

/** One conversation with a BMC, in either protocol. */
export interface Controller {
  read(): Promise<PowerState>;
  /** Sent once and never repeated: a second cycle would cut a machine off as it boots. */
  send(action: PowerAction): Promise<void>;
  close(): Promise<void>;
}

export function unreachable({ host, url }: Bmc, cause: string): RefloatError {
  return new RefloatError(
    {
      code: 'BMC_UNREACHABLE',
      host,
      message: `The BMC at ${url} does not answer: ${cause}.`,
      remedy: 'Check bmc.url, that the BMC serves this protocol, and the route to its network.',
    },
    { transient: true },
  );
}

export function loginRefused({ host, url, username = '' }: Bmc, cause: string): RefloatError {
  return new RefloatError({
    code: 'BMC_LOGIN_REFUSED',
    host,
    message: `The BMC at ${url} refused the account "${username}": ${cause}.`,
    remedy: 'Correct bmc.username and bmc.password, and check that the account may control power.',
  });
}

export function failed({ host, url }: Bmc, problem: string, remedy = "Look at the BMC's own log."): RefloatError {
  return new RefloatError({ code: 'BMC_FAILED', host, message: `The BMC at ${url} ${problem}.`, remedy });
}

export function busy({ host, url }: Bmc, cause: string): RefloatError {
  const message = `The BMC at ${url} is busy: ${cause}.`;
  const remedy = 'Try again in a minute. If it stays so, end its other sessions or restart the BMC.';
  return new RefloatError({ code: 'BMC_FAILED', host, message, remedy }, { transient: true });
}
