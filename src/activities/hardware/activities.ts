import type { Look } from '../../distributions/host/hardware.js';
import { findingsOf, type Finding } from '../../model/errors.js';
import type { Answer } from '../../model/hardware/facts.js';
import type { Host } from '../../model/resources.js';
import { readPower } from '../bmc/power.js';
import type { SshPool } from '../ssh/pool.js';
import { inParallel } from '../store/in-parallel.js';
import { durable, type Activity } from '../temporal/durable.js';
import { findKubernetesPrograms, type ProgramsRequest } from './artifacts.js';
import { dialFromHosts, type DialRequest } from './dial.js';
import { gatherFacts, type Gathered } from './gather.js';

export interface BmcContact {
  host: string;
  power?: string;
  failures: Finding[];
}

export interface HardwareActivities {
  gatherHardware: Activity<Look[], Gathered>;
  dialFromHosts: Activity<DialRequest, Answer[]>;
  /** Gives what is missing, and fetches nothing. */
  findKubernetesPrograms: Activity<ProgramsRequest, Finding[]>;
  contactBmcs: Activity<Host[], BmcContact[]>;
}

async function contactBmc(host: Host, signal: AbortSignal): Promise<BmcContact> {
  const { name } = host.metadata;
  try {
    return { host: name, power: await readPower(host, signal), failures: [] };
  } catch (error) {
    signal.throwIfAborted();
    return { host: name, failures: findingsOf(error).map((finding) => ({ ...finding, host: name })) };
  }
}

export function hardwareActivities(pool: SshPool): HardwareActivities {
  return {
    gatherHardware: durable((looks, { limits, signal }) => gatherFacts(pool, looks, limits.reconnectMs, signal)),
    dialFromHosts: durable((request, { signal }) => dialFromHosts(pool, request, signal)),
    findKubernetesPrograms: durable((request, { signal }) => findKubernetesPrograms(request, signal)),
    contactBmcs: durable((hosts, { signal }) => inParallel(hosts, (host) => contactBmc(host, signal))),
  };
}
