import { setTimeout as sleep } from 'node:timers/promises';
import { RefloatError } from '../../model/errors.js';
import type { PowerAction, PowerState } from '../../model/hardware/power.js';
import type { Host } from '../../model/resources.js';
import { toMilliseconds } from '../../model/units.js';
import { parseCertificates } from '../local/pem.js';
import { resolvePassword, resolveReference } from '../local/references.js';
import { type Bmc, type Controller, failed } from './controller.js';
import { ipmiController } from './ipmi.js';
import { redfishController } from './redfish.js';

export type { PowerAction, PowerState };

const DEFAULT_TIMEOUT = '20s';
const POLL_MS = 500;

export interface PowerChange {
  before: PowerState;
  after: PowerState;
  /** What was asked of the BMC: nothing when the machine was as wanted, and `on` for a cycle of one that was off. */
  sent?: PowerAction;
}

async function resolveBmc({ metadata: { name: host }, spec }: Host): Promise<Bmc> {
  if (!spec.bmc || !URL.canParse(spec.bmc.url)) {
    throw new RefloatError({
      code: 'BMC_MISSING',
      host,
      message: spec.bmc ? `bmc.url is not a valid URL: ${spec.bmc.url}.` : 'The Host has no bmc.',
      remedy: 'Give it bmc.url, bmc.username and bmc.password.',
    });
  }
  const { password, ca, timeout = DEFAULT_TIMEOUT, ...plain } = spec.bmc;
  const pem = ca && (await resolveReference(ca, 'bmc.ca', host));
  if (pem !== undefined && parseCertificates(pem).length === 0) {
    const remedy = 'Point it at a PEM file, which begins with -----BEGIN CERTIFICATE-----.';
    throw new RefloatError({
      code: 'BMC_CERTIFICATE_UNTRUSTED',
      host,
      message: 'bmc.ca holds no certificate.',
      remedy,
    });
  }
  const secret = password ? await resolvePassword(password, 'bmc.password', host) : '';
  return { ...plain, host, password: secret, ca: pem, timeoutMs: toMilliseconds(timeout) };
}

async function withController<T>(
  host: Host,
  signal: AbortSignal | undefined,
  use: (controller: Controller, bmc: Bmc) => Promise<T>,
): Promise<T> {
  const bmc = await resolveBmc(host);
  const controller = (bmc.url.startsWith('ipmi:') ? ipmiController : redfishController)(bmc, signal);
  try {
    return await use(controller, bmc);
  } finally {
    await controller.close();
  }
}

/** Logs in to the host's BMC and asks. Changes nothing. */
export function readPower(host: Host, signal?: AbortSignal): Promise<PowerState> {
  return withController(host, signal, (controller) => controller.read());
}

/** Switches the power, with no shutdown, and waits until the BMC reports the new state. Checks no quorum. */
export function setPower(host: Host, action: PowerAction, signal?: AbortSignal): Promise<PowerChange> {
  return withController(host, signal, async (controller, bmc) => {
    const before = await controller.read();
    const wanted = action === 'off' ? 'off' : 'on';
    if (before === action) return { before, after: before };
    // Controllers refuse to cycle a machine that is off.
    const sent = action === 'cycle' && before === 'off' ? 'on' : action;
    await controller.send(sent);

    const deadline = Date.now() + 3 * bmc.timeoutMs;
    for (;;) {
      const after = await controller.read().catch((error: unknown): PowerState => {
        // A BMC that shares the machine's network port drops out as the power changes, and others are busy for a while.
        if (error instanceof RefloatError && error.transient) return 'unknown';
        throw error;
      });
      if (after === wanted) return { before, after, sent };
      if (Date.now() > deadline) throw failed(bmc, `accepted "power ${sent}", but the power is still ${after}`);
      await sleep(POLL_MS, undefined, { signal });
    }
  });
}
