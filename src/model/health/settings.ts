import type { AnyCluster } from '../resources.js';
import { toMilliseconds } from '../units.js';

export interface HealthSettings {
  /** Whether `apply` schedules checks. */
  isOn: boolean;
  autoHeal: boolean;
  intervalMs: number;
  healAfterMs: number;
  healBackoffMs: number;
}

const DEFAULTS = { interval: '30s', healAfter: '5m', healBackoff: '10m' };

export function healthSettingsOf({ spec }: AnyCluster): HealthSettings {
  const given = 'healthCheck' in spec ? spec.healthCheck : undefined;
  const autoHeal = 'autoHeal' in spec && spec.autoHeal === true;
  const { interval, healAfter, healBackoff } = Object.assign({}, DEFAULTS, given);
  return {
    isOn: autoHeal || given !== undefined,
    autoHeal,
    intervalMs: toMilliseconds(interval),
    healAfterMs: toMilliseconds(healAfter),
    healBackoffMs: toMilliseconds(healBackoff),
  };
}
