import { z } from 'zod';
import type { PowerAction, PowerState } from '../../model/hardware/power.js';
import { type Bmc, type Controller, failed } from './controller.js';
import { link, RedfishClient } from './redfish-client.js';

const STATES = new Map<unknown, PowerState>([
  ['On', 'on'],
  ['Off', 'off'],
  ['PoweringOn', 'turning-on'],
  ['PoweringOff', 'turning-off'],
  ['Paused', 'paused'],
]);

/** Best first. Few controllers allow them all. */
const RESET_TYPES: Record<PowerAction, string[]> = {
  on: ['On', 'ForceOn'],
  off: ['ForceOff'],
  cycle: ['PowerCycle', 'ForceRestart'],
};

const collection = z.object({ Members: z.array(link) });
const resetAction = z.object({
  target: z.string(),
  'ResetType@Redfish.AllowableValues': z.array(z.string()).optional(),
  '@Redfish.ActionInfo': z.string().optional(),
});
const computerSystem = z.object({
  PowerState: z.string().nullish(),
  Actions: z.object({ '#ComputerSystem.Reset': resetAction.optional() }).optional(),
});
const actionInfo = z.object({
  Parameters: z.array(z.object({ Name: z.string(), AllowableValues: z.array(z.string()).optional() })),
});

export function redfishController(bmc: Bmc, signal?: AbortSignal): Controller {
  const client = new RedfishClient(bmc, signal);
  let systemPath: string | undefined;

  /** Never a guess: the wrong one of several systems is somebody else's machine. */
  async function findSystem(): Promise<string> {
    const systems = await client.open();
    const { origin, pathname } = new URL(bmc.url);
    if (/^\/redfish\/v1\/[^/]+\/[^/]/.test(pathname)) return pathname;
    const [first, ...others] = (await client.get(systems, collection)).Members;
    if (first === undefined) throw failed(bmc, 'manages no system', 'Check bmc.url.');
    if (others.length === 0) return first;
    const remedy = `Name this host's in bmc.url, as in ${origin}${first}.`;
    throw failed(bmc, `manages several systems: ${[first, ...others].join(', ')}`, remedy);
  }

  async function readSystem(): Promise<z.infer<typeof computerSystem>> {
    systemPath ??= await findSystem();
    return client.get(systemPath, computerSystem);
  }

  async function allowedTypes(reset: z.infer<typeof resetAction>): Promise<string[] | undefined> {
    const { 'ResetType@Redfish.AllowableValues': listed, '@Redfish.ActionInfo': info } = reset;
    if (listed !== undefined || info === undefined) return listed;
    return (await client.get(info, actionInfo)).Parameters.find(({ Name }) => Name === 'ResetType')?.AllowableValues;
  }

  return {
    read: async () => STATES.get((await readSystem()).PowerState) ?? 'unknown',
    async send(action) {
      const remedy = "Use the BMC's own console, or give bmc.url as ipmi://HOST.";
      const reset = (await readSystem()).Actions?.['#ComputerSystem.Reset'];
      if (!reset) throw failed(bmc, 'offers no power control', remedy);
      const allowed = await allowedTypes(reset);
      const ResetType = RESET_TYPES[action].find((type) => allowed?.includes(type) ?? true);
      if (!ResetType) throw failed(bmc, `cannot power ${action}: it allows only ${allowed?.join(', ')}`, remedy);
      await client.post(reset.target, { ResetType });
    },
    close: () => client.close(),
  };
}
