import { formatAge, listOf } from '../units.js';
import type { Examined, HostFacts } from './facts.js';
import { errorIf, mismatch, type HardwareFinding } from './findings.js';
import type { Rules } from './rules.js';

/** kubeadm dates its certificates back by this much. */
const CERTIFICATE_SLACK_MS = 5 * 60_000;

type Bounds = HostFacts['clockAhead'];

/** The part of the difference that no delay on the network could explain. */
function surelyAhead(clock: Bounds, of: Bounds): number {
  return Math.max(clock.least - of.most, 0) + Math.min(clock.most - of.least, 0);
}

function describeSkew(ms: number): string {
  const amount = Math.abs(ms) < 120_000 ? `${(Math.abs(ms) / 1000).toFixed(1)} s` : formatAge(Math.abs(ms));
  return `${amount} ${ms > 0 ? 'ahead' : 'behind'}`;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

export function checkClocks(all: Examined[], { maxClockSkewMs }: Rules): HardwareFinding[] {
  const worker = { least: 0, most: 0 };
  // The worker's clock settles a tie, as between two hosts.
  const clocks = [...all.map(({ facts }) => facts.clockAhead), ...(all.length % 2 === 0 ? [worker] : [])];
  const usual = { least: median(clocks.map(({ least }) => least)), most: median(clocks.map(({ most }) => most)) };
  const limits = [
    { of: worker, whose: "the worker's", ms: Math.max(CERTIFICATE_SLACK_MS, maxClockSkewMs), severity: 'error' },
    { of: usual, whose: "the others'", ms: maxClockSkewMs, severity: 'warning' },
  ] as const;
  return all.flatMap(({ facts: { host, clockAhead } }) => {
    const broken = limits.find(({ of, ms }) => Math.abs(surelyAhead(clockAhead, of)) > ms);
    if (!broken) return [];
    return mismatch({
      code: 'CLOCK_SKEW',
      check: 'clock',
      severity: broken.severity,
      host,
      subject: 'Clock',
      expected: `a clock within ${broken.ms / 1000} s of ${broken.whose}`,
      found: describeSkew(surelyAhead(clockAhead, broken.of)),
      remedy: 'Keep the clocks in step, as with chrony or systemd-timesyncd.',
    });
  });
}

/** Each item that has the key of another, with those others. */
export function sharing<Item>(items: Item[], keyOf: (item: Item) => string | undefined): [Item, Item[]][] {
  const groups = new Map<string | undefined, Item[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  groups.delete(undefined);
  return items
    .map((item): [Item, Item[]] => [item, (groups.get(keyOf(item)) ?? []).filter((other) => other !== item)])
    .filter(([, others]) => others.length > 0);
}

/** Clones of one image share these. Nodes make addresses from the machine id, while etcd reads neither. */
export function checkIdentities(all: Examined[]): HardwareFinding[] {
  const names = (others: Examined[]): string => `the same as ${listOf(others.map(({ facts }) => facts.host))}`;
  const about = { code: 'MACHINE_ID_REPEATED', check: 'machineId', subject: 'Identity' } as const;
  const isNode = ({ role }: Examined): boolean => role === 'controlPlane' || role === 'worker';
  return [
    ...sharing(all, ({ facts }) => facts.machineId).map(([one, others]) =>
      mismatch({
        ...about,
        severity: errorIf(isNode(one) && others.some(isNode)),
        host: one.facts.host,
        expected: 'a machine id of its own',
        found: names(others),
        remedy: 'Empty /etc/machine-id, run `systemd-machine-id-setup`, and reboot.',
      }),
    ),
    ...sharing(all.filter(isNode), ({ facts }) => facts.productUuid).map(([one, others]) =>
      mismatch({
        ...about,
        severity: 'warning',
        host: one.facts.host,
        expected: 'a product_uuid of its own',
        found: names(others),
        remedy: 'Give each virtual machine its own UUID, if a storage or cloud driver goes by it.',
      }),
    ),
  ];
}
