import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { diagnose } from '../../model/diagnosis.js';
import { describeHosts } from '../../model/describe.js';
import { judgeChange, type AlertState, type Verdict } from '../../model/health/alerts.js';
import { decideHeal, isShortOfMembers, type Heal, type HealDecision } from '../../model/health/heal.js';
import { overdue, trackOutages, type Tracked } from '../../model/health/outages.js';
import { healthSettingsOf, type HealthSettings } from '../../model/health/settings.js';
import { isBusy, type Sight } from '../../model/health/sight.js';
import type { Report } from '../../model/operation.js';
import type { PooledTarget } from '../../model/spares.js';
import { clusterStatus } from '../cluster-status.js';
import { publishHealth } from './gauges.js';
import { lastHeal } from './last-heal.js';
import type { Lookout } from './lookout.js';
import { fullNameOf } from '../../model/documents/selection.js';

/** A fifth of a worker's activity slots, so that operations always find one. */
const MOST_CHECKS_AT_ONCE = 20;
const HEARTBEAT_MS = 1000;
/** A hung disk must not hold back the alert. */
const WAY_OUT_MS = 45_000;

export type HealthReport = Verdict & Pick<Report, 'hosts'>;

/** What one check hands to the next. */
export interface Watch {
  alerts: AlertState;
  tracked?: Tracked;
}

export interface WatchRequest {
  target: PooledTarget;
  watch: Watch;
}

export interface HealthEvent {
  watch: Watch;
  news?: HealthReport;
  heal?: Heal;
}

function reportOn(sight: Sight): HealthReport {
  const { health, problems } = diagnose(sight, sight.failures, undefined);
  return { health, problems, hosts: describeHosts(sight) };
}

/** Who has the newest data takes reading stopped members' databases and the store, which no check does. */
async function withWayOut(report: HealthReport, target: PooledTarget): Promise<HealthReport> {
  if (!report.problems.some(({ code }) => code === 'NO_QUORUM')) return report;
  const status = await Promise.race([clusterStatus(target), sleep(WAY_OUT_MS, undefined, { ref: false })]);
  const offer = status?.problems.find(({ code }) => code === 'NO_QUORUM');
  return { ...report, problems: report.problems.map((one) => (one.code === offer?.code ? offer : one)) };
}

export async function checkOnce(lookout: Lookout, target: PooledTarget): Promise<HealthReport> {
  const sight = await lookout.look(target, false);
  const report = reportOn(sight);
  await publishHealth(sight, report);
  return withWayOut(report, target);
}

async function considerHealing(
  sight: Sight,
  written: PooledTarget,
  tracked: Tracked,
  settings: HealthSettings,
): Promise<HealDecision> {
  const due = overdue(tracked, settings);
  if (due.length === 0 && !(settings.autoHeal && isShortOfMembers(sight))) return { obstacles: [] };
  return decideHeal({ sight, written, due, latest: await lastHeal(fullNameOf(written.cluster)) }, settings);
}

async function check(lookout: Lookout, target: PooledTarget, before: Watch): Promise<HealthEvent & HealthReport> {
  const settings = healthSettingsOf(target.cluster);
  const sight = await lookout.look(target, settings.autoHeal);
  const tracked = trackOutages(before.tracked, sight, settings);
  const { heal, obstacles } = await considerHealing(sight, target, tracked, settings);

  const report = reportOn(sight);
  report.problems.push(...obstacles);
  await publishHealth(sight, report);
  const { alerts, isNews } = judgeChange(before.alerts, report, { now: sight.now, isBusy: isBusy(sight) });
  return { ...report, watch: { alerts, tracked }, heal, news: isNews ? await withWayOut(report, target) : undefined };
}

function checkAgain(message: string, nextRetryDelay?: number): ApplicationFailure {
  return ApplicationFailure.create({ type: 'NothingNew', message, nextRetryDelay, category: 'BENIGN' });
}

/**
 * Makes the activity that ends only when there is something to say or to do. Each attempt is one check, and fails if it
 * finds nothing new: Temporal then waits out the interval, and writes no history.
 */
export function watcher(lookout: Lookout): (request: WatchRequest) => Promise<HealthEvent> {
  let running = 0;
  return async ({ target, watch: first }) => {
    if (running >= MOST_CHECKS_AT_ONCE) throw checkAgain('The worker is busy.', 500 + Math.round(2000 * Math.random()));
    const context = Context.current();
    const before = (context.info.heartbeatDetails as Watch | undefined) ?? first;
    const beating = setInterval(() => context.heartbeat(before), HEARTBEAT_MS);
    running += 1;
    try {
      const { watch, news, heal, health } = await check(lookout, target, before);
      if (news || heal) return { watch, news, heal };
      context.heartbeat(watch);
      throw checkAgain(`${target.name} is ${health}.`);
    } finally {
      running -= 1;
      clearInterval(beating);
    }
  };
}
