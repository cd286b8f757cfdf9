import { Gauge } from 'prom-client';
import type { StoreWatch } from './store-watch.js';

type Reading = NonNullable<StoreWatch['last']>;

const backupTime = ({ newestGood }: Reading): number | undefined => newestGood?.time;
const drillTime = ({ lastPassedDrill }: Reading): number | undefined =>
  lastPassedDrill && Date.parse(lastPassedDrill.at);

/** What has never happened is infinitely old, so that a rule on the age needs no second one for absence. */
const ageOf = (time: number | undefined): number =>
  time === undefined ? Infinity : Math.max(0, Date.now() - time) / 1000;
const secondsOf = (time = 0): number => time / 1000;

const FROM_A_READING: Record<string, [help: string, value: (reading: Reading) => number]> = {
  backup_timestamp_seconds: ['When the newest good snapshot was taken, or 0.', (one) => secondsOf(backupTime(one))],
  backup_age_seconds: ['The age of the newest good snapshot, or +Inf.', (one) => ageOf(backupTime(one))],
  backups_good: ['How many good snapshots the store has.', ({ goodCount }) => goodCount],
  drill_timestamp_seconds: ['When a drill last passed, or 0.', (one) => secondsOf(drillTime(one))],
  drill_age_seconds: ['The time since a drill last passed, or +Inf.', (one) => ageOf(drillTime(one))],
  drill_failed: ['1 if the last drill failed.', ({ lastDrill }) => Number(lastDrill?.passed === false)],
  store_read_timestamp_seconds: ['When the store was last read.', ({ readAt }) => secondsOf(readAt)],
};

/** Registers gauges that show whatever `watches` holds at the time of a scrape. */
export function backupMetrics(watches: Map<string, StoreWatch>): void {
  function add(name: string, help: string, valueOf: (watch: StoreWatch) => number | boolean | undefined): void {
    function collect(this: Gauge): void {
      this.reset();
      for (const [cluster, watch] of watches) {
        const value = valueOf(watch);
        if (value !== undefined) this.set({ cluster }, Number(value));
      }
    }
    new Gauge({ name: `refloat_${name}`, help, labelNames: ['cluster'], collect });
  }
  add('store_readable', '1 if the last reading of the store succeeded.', ({ isReadable }) => isReadable);
  add(
    'backup_complete_age_seconds',
    'The age of the newest good snapshot that lacks nothing for a rebuild, or +Inf. Only with encryption.',
    ({ last, cluster }) => cluster.spec.backup?.encryption && last && ageOf(last.newestComplete?.time),
  );
  for (const [name, [help, value]] of Object.entries(FROM_A_READING))
    add(name, help, ({ last }) => last && value(last));
}
