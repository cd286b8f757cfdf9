import { describeFinding, type Finding } from './errors.js';
import type { Verdict } from './health/alerts.js';
import type { Report } from './operation.js';
import type { Reference } from './resources.js';
import type { AlertsSpec } from './spec/alerts.js';
import { BY_SCHEDULE, SKIPPED } from './wanted-schedule.js';

/** What a webhook is sent. Chat services show `text`, and ignore the rest. */
export interface AlertBody extends Pick<Report, 'version' | 'cluster' | 'code' | 'hosts' | 'findings'> {
  event: 'operation' | 'health';
  at: string;
  text: string;
  [detail: string]: unknown;
}

export interface Alert {
  cluster: string;
  field: keyof AlertsSpec;
  url: Reference;
  /** A ping has none. */
  body?: AlertBody;
}

export interface Circumstances {
  startedBy: string;
  dryRun?: boolean;
  at: string;
}

/** What a worker counts. A run that stood back has neither succeeded nor failed. */
export interface OperationEnd extends Pick<Report, 'cluster' | 'kind'> {
  outcome: Report['outcome'] | 'skipped';
  durationMs: number;
}

const PINGS: Record<string, keyof AlertsSpec | undefined> = { snapshotSave: 'ping', snapshotDrill: 'drillPing' };
const ENDINGS = { failed: 'failed', stopped: 'stopped halfway', refused: 'was refused' };

/** A host's log may hold anything, and a webhook is often someone else's service. */
const withoutLogs = (findings: Finding[]): Finding[] =>
  findings.map(({ code, host, message, remedy }) => ({ code, host, message, remedy }));

export function alertAfter(
  report: Report,
  spec: AlertsSpec,
  { startedBy, dryRun, at }: Circumstances,
): Alert | undefined {
  const { cluster, operation, kind, outcome, code, summary, hosts, findings, next } = report;
  if (dryRun || outcome === 'planned' || code === SKIPPED) return undefined;
  if (outcome === 'done') {
    const field = PINGS[kind];
    const url = field && spec[field];
    return url && { cluster, field, url };
  }
  // A person who is refused reads why on the spot. A backup or a drill may be cron's, which looks like a person.
  const mayGoUnread = startedBy === BY_SCHEDULE || kind in PINGS;
  if (spec.webhook === undefined || (outcome === 'refused' && !mayGoUnread)) return undefined;
  const text = [`${cluster}: ${operation} ${ENDINGS[outcome]}. ${summary}`, ...findings.map(describeFinding)].join(
    '\n',
  );
  const details = { operation, kind, outcome, startedBy, summary, next };
  return {
    cluster,
    field: 'webhook',
    url: spec.webhook,
    body: {
      version: 1,
      event: 'operation',
      at,
      cluster,
      code,
      text,
      ...details,
      hosts,
      findings: withoutLogs(findings),
    },
  };
}

export function healthAlert(
  cluster: string,
  url: Reference,
  { health, problems, hosts }: Verdict & Pick<Report, 'hosts'>,
  at: string,
): Alert {
  const state = health === 'unknown' ? 'in an unknown state' : health;
  const text = [`${cluster} is ${state}.`, ...problems.map(describeFinding)].join('\n');
  const code = problems[0]?.code ?? 'OK';
  return {
    cluster,
    field: 'webhook',
    url,
    body: { version: 1, event: 'health', at, cluster, code, text, health, hosts, findings: withoutLogs(problems) },
  };
}
