import type { Gauge } from 'prom-client';
import { HEALTH_STATES } from '../../model/diagnosis.js';
import type { Verdict } from '../../model/health/alerts.js';
import { lagOf } from '../../model/health/members.js';
import { healthSettingsOf } from '../../model/health/settings.js';
import { soleCluster, type Sight } from '../../model/health/sight.js';
import { nameOf } from '../../model/spares.js';
import { fullNameOf } from '../../model/documents/selection.js';

/** By name: what it means, and its label besides `cluster`. */
const GAUGES = {
  health_check_timestamp_seconds: ['When the cluster was last checked.'],
  cluster_health: ['1 for the state that the cluster is in.', 'state'],
  health_problems: ['How many findings of this code the last check had.', 'code'],
  member_up: ['1 if the member was seen to serve.', 'host'],
  member_db_bytes: ["The size of the member's database.", 'host'],
  member_db_in_use_bytes: ['What a defragmentation would leave of it.', 'host'],
  member_quota_bytes: ['The size at which etcd refuses writes.', 'host'],
  member_lag_entries: ['The committed entries that the member has yet to apply.', 'host'],
  certificate_expiry_timestamp_seconds: ["When the first of the member's certificates expires.", 'host'],
} as const;

type Sample = [name: keyof typeof GAUGES, label: string, value: number | undefined];

function samplesOf(sight: Sight, { health, problems }: Verdict): Sample[] {
  const live = soleCluster(sight);
  const serving = live?.serving.map(({ host }) => host) ?? [];
  const hosts = sight.target.hosts.map(nameOf).filter((name) => !sight.apiOnly.some(({ host }) => host === name));
  return [
    ['health_check_timestamp_seconds', '', sight.now / 1000],
    ...HEALTH_STATES.map((state): Sample => ['cluster_health', state, Number(state === health)]),
    ...problems.map(({ code }): Sample => [
      'health_problems',
      code,
      problems.filter((one) => one.code === code).length,
    ]),
    ...hosts.map((host): Sample => ['member_up', host, Number(serving.includes(host))]),
    ...sight.members.flatMap((member): Sample[] => {
      const { host, status, settings, certificates } = member;
      const ends = certificates.map(({ notAfter }) => Date.parse(notAfter) / 1000);
      return [
        ['member_db_bytes', host, status?.dbBytes],
        ['member_db_in_use_bytes', host, status?.dbBytesInUse],
        ['member_quota_bytes', host, settings.quotaBytes],
        ['member_lag_entries', host, lagOf(member, live)],
        ['certificate_expiry_timestamp_seconds', host, ends.length > 0 ? Math.min(...ends) : undefined],
      ];
    }),
  ];
}

/** It stays longer, so that a rule can notice that the checks have stopped. */
const TIMESTAMP_LIFE_MS = 86_400_000;

const latest = new Map<string, { samples: Sample[]; at: number; lifeMs: number }>();
let registered: Promise<void> | undefined;

async function register(): Promise<void> {
  const client = await import('prom-client');
  for (const [name, [help, label]] of Object.entries(GAUGES)) {
    function collect(this: Gauge): void {
      this.reset();
      for (const [cluster, { samples, at, lifeMs }] of latest) {
        if (Date.now() - at > (name === 'health_check_timestamp_seconds' ? TIMESTAMP_LIFE_MS : lifeMs)) continue;
        for (const [, labelValue, value] of samples.filter(([of]) => of === name)) {
          if (value !== undefined) this.set({ cluster, ...(label && { [label]: labelValue }) }, value);
        }
      }
    }
    new client.Gauge({ name: `refloat_${name}`, help, labelNames: ['cluster', ...(label ? [label] : [])], collect });
  }
}

/** The figures lapse, since the next check may be another worker's. */
export async function publishHealth(sight: Sight, verdict: Verdict): Promise<void> {
  const lifeMs = 3 * healthSettingsOf(sight.target.cluster).intervalMs + 60_000;
  latest.set(fullNameOf(sight.target.cluster), { samples: samplesOf(sight, verdict), at: sight.now, lifeMs });
  await (registered ??= register());
}
