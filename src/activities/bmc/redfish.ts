import { z } from 'zod';
import type { PowerAction, PowerState } from '../../model/hardware/power.js';
import { type Bmc, type Controller, failed } from './controller.js';
import type { exchange } from './https.js';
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

const collection = z.object({
  Members: z.array(link),
  'Members@odata.count': z.number().optional().catch(undefined),
  'Members@odata.nextLink': z.string().nullish(),
});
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

export function redfishController(bmc: Bmc, signal?: AbortSignal, send?: typeof exchange): Controller {
  const client = new RedfishClient(bmc, signal, send);
  let systemPath: string | undefined;

  /** A collection may come in pages of any size. This reads on until it has two members, or all. */
  async function firstMembers(path: string): Promise<string[]> {
    const members = new Set<string>();
    for (let next: string | null | undefined = path; next;) {
      const page: z.infer<typeof collection> = await client.get(next, collection);
      const before = members.size;
      for (const member of page.Members) members.add(member);
      const isEnough = members.size === before || members.size > 1 || page['Members@odata.count'] === 1;
      next = isEnough ? undefined : page['Members@odata.nextLink'];
    }
    return [...members];
  }

  /** Never a guess: the wrong one of several systems is somebody else's machine. */
  async function findSystem(): Promise<string> {
    const systems = await client.open();
    const { origin, pathname } = new URL(bmc.url);
    if (/^\/redfish\/v1\/[^/]+\/[^/]/.test(pathname)) return pathname;
    const [first, ...others] = await firstMembers(systems);
    if (first === undefined) throw failed(bmc, 'manages no system', 'Check bmc.url.');
    if (others.length === 0) return first;
    const remedy = `Name this host's in bmc.url, as in ${origin}${first}.`;
    throw failed(bmc, `manages several systems: ${[first, ...others].join(', ')}`, remedy);
  }

  async function readSystem(): Promise<z.infer<typeof computerSystem>> {
    systemPath ??= await findSystem();
    return client.get(systemPath, computerSystem);
  }

  /** Empty where the BMC does not say. */
  async function allowedTypes(reset: z.infer<typeof resetAction>): Promise<string[]> {
    const { 'ResetType@Redfish.AllowableValues': listed = [], '@Redfish.ActionInfo': info } = reset;
    if (listed.length > 0 || info === undefined) return listed;
    const { Parameters } = await client.get(info, actionInfo);
    return Parameters.find(({ Name }) => Name === 'ResetType')?.AllowableValues ?? [];
  }

  return {
    read: async () => STATES.get((await readSystem()).PowerState) ?? 'unknown',
    async send(action) {
      const remedy = "Use the BMC's own console, or give bmc.url as ipmi://HOST.";
      const reset = (await readSystem()).Actions?.['#ComputerSystem.Reset'];
      if (!reset) throw failed(bmc, 'offers no power control', remedy);
      const allowed = await allowedTypes(reset);
      const ResetType = RESET_TYPES[action].find((type) => allowed.length === 0 || allowed.includes(type));
      if (!ResetType) throw failed(bmc, `cannot power ${action}: it allows only ${allowed.join(', ')}`, remedy);
      const monitor = await client.post(reset.target, { ResetType });
      // The power is on both before and after a cycle, so only the task tells whether there was one.
      if (monitor && action === 'cycle') await client.awaitTask(monitor, '"power cycle"', 3 * bmc.timeoutMs);
    },
    close: () => client.close(),
  };
}
