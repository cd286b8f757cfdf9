import type { z } from 'zod';
import type { timeoutsSchema } from './spec/timeouts.js';
import { toMilliseconds } from './units.js';

type Settings = z.infer<typeof timeoutsSchema>;

/** In milliseconds. */
export type Timeouts = Record<keyof Settings, number>;

const DEFAULTS: Required<Settings> = {
  approval: '1h',
  reconnect: '5m',
  transfer: '2h',
  step: '30m',
  start: '5m',
  drain: '10m',
  preview: '5s',
  heartbeat: '10s',
};

/** Later settings win. */
export function resolveTimeouts(...settings: (Settings | undefined)[]): Timeouts {
  const merged = Object.assign({}, DEFAULTS, ...settings) as Required<Settings>;
  return Object.fromEntries(Object.entries(merged).map(([name, value]) => [name, toMilliseconds(value)])) as Timeouts;
}

/** Every activity's second argument. */
export interface Limits {
  host?: string;
  /** The timeout that bounds it, by name. */
  timeout: keyof Timeouts;
  timeoutMs: number;
  /** How long a host may stay out of reach. */
  reconnectMs: number;
}

/** The type of a Temporal failure whose details are a list of findings, and whether they were transient. */
export const FINDINGS_FAILURE = 'RefloatError';
