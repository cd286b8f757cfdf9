import { ClusterGuard } from '../../../../activities/bmc/cluster-guard.js';
import { readPower, setPower, type PowerChange } from '../../../../activities/bmc/power.js';
import { loadDocuments } from '../../../../activities/local/documents.js';
import { type Finding, RefloatError, refuseIfAny } from '../../../../model/errors.js';
import { clustersOn, type Impact, outageFinding, sameMachines } from '../../../../model/hardware/power-plan.js';
import type { PowerAction, PowerState } from '../../../../model/hardware/power.js';
import type { Document, Host } from '../../../../model/resources.js';
import { nameOf } from '../../../../model/spares.js';
import { countOf, listOf } from '../../../../model/units.js';
import type { CommonFlags } from '../../flags/common.js';
import { emit, indent, note, table } from '../../output.js';
import { requireAgreement } from '../../prompt.js';
import { prepareSshAccess } from '../../ssh-prompts.js';
import { renderFindings } from '../../views/findings.js';
import { type Asked, askEach, hostsNamed } from './power-hosts.js';

export interface PowerFlags extends CommonFlags {
  yes?: boolean;
  dryRun?: boolean;
  allowOutage?: boolean;
  takeOver?: boolean;
}

interface Plan {
  action: PowerAction;
  hosts: { host: string; power: PowerState; step: PowerAction | 'none' }[];
  clusters: Impact[];
}

const STEP_TEXTS = {
  none: 'leave it',
  on: 'turn it on',
  off: 'cut its power, with no shutdown',
  cycle: 'cut its power, with no shutdown, and turn it on again',
};

/** The plan stays as judged: a host that was off is only ever turned on, whatever it has become since. */
function stepFor(action: PowerAction, power: PowerState): PowerAction | 'none' {
  if (power === action) return 'none';
  return power === 'off' ? 'on' : action;
}

function renderPlan({ action, hosts, clusters }: Plan): string {
  const steps = hosts.map(({ host, power, step }) => [host, `is ${power}`, STEP_TEXTS[step]]);
  const impacts = clusters.map(
    ({ cluster, outage, reason }) => `${outage ? 'OUTAGE of cluster' : 'Cluster'} ${cluster}: ${reason}.`,
  );
  return [`Power ${action} ${countOf(hosts.length, 'host')}`, indent(table(steps)), ...impacts].join('\n');
}

function showPlan(plan: Plan, flags: PowerFlags): void {
  emit(flags, { version: 1, outcome: 'planned', code: 'OK', plan }, `${renderPlan(plan)}\nNothing was switched.`);
}

function carryOut({ hosts: steps }: Plan, hosts: Host[]): Promise<Asked<PowerChange>[]> {
  return askEach(hosts, async (host) => {
    const { step, power } = steps.find((one) => one.host === nameOf(host))!;
    return step === 'none' ? { before: power, after: power } : setPower(host, step);
  });
}

function report(plan: Plan, results: Asked<PowerChange>[], others: Finding[], flags: PowerFlags): void {
  const findings = [...results.flatMap((result) => result.findings), ...others];
  const [problem] = findings;
  const hosts = results.map(({ host, answer }) => ({ host, power: answer?.after ?? 'unknown', sent: answer?.sent }));
  const rows = results.map(({ host, answer }) => [
    host,
    answer?.after ?? 'unknown',
    answer ? (answer.sent ?? 'nothing') : 'failed',
  ]);
  const outcome = { outcome: problem ? 'failed' : 'done', code: problem?.code ?? 'OK' };
  emit(flags, { version: 1, ...outcome, plan, hosts, findings }, table([['HOST', 'POWER', 'SENT'], ...rows]));
  if (problem) note(renderFindings(findings));
  process.exitCode = problem ? 1 : 0;
}

function stale(impact: Impact): Finding {
  const { message } = outageFinding(impact);
  return { code: 'PLAN_STALE', message: `The plan no longer holds. ${message}`, remedy: 'Run the command again.' };
}

/** Ctrl-C must not leave the permits behind, so it stops the command only until the first BMC is told. */
async function cutUnderGuard(guard: ClusterGuard, plan: Plan, hosts: Host[]): Promise<Asked<PowerChange>[]> {
  const cancel = new AbortController();
  const message = 'The command was stopped, and nothing was switched.';
  const stop = (): void => cancel.abort(new RefloatError({ code: 'CANCELLED', message, remedy: 'Run it again.' }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);

  await guard.hold();
  const announced = plan.clusters.flatMap(({ cluster, outage }) => (outage ? cluster : []));
  const { impacts } = await guard.look(cancel.signal);
  refuseIfAny(impacts.filter(({ cluster, outage }) => outage && !announced.includes(cluster)).map(stale));
  cancel.signal.throwIfAborted();
  return carryOut(plan, hosts);
}

async function cut(
  draft: Plan,
  hosts: Host[],
  losing: Host[],
  documents: Document[],
  flags: PowerFlags,
): Promise<void> {
  const names = sameMachines(losing, documents);
  const targets = clustersOn(names, documents);
  await prepareSshAccess(targets.flatMap((target) => target.hosts));
  const guard = new ClusterGuard(targets, names, flags.takeOver ?? false);
  let plan: Plan, results: Asked<PowerChange>[];
  try {
    const { impacts, unseen } = await guard.look();
    plan = { ...draft, clusters: impacts };
    const outages = impacts.filter(({ outage }) => outage);
    if (outages.length > 0 && !flags.allowOutage) throw new RefloatError([...outages.map(outageFinding), ...unseen]);
    if (flags.dryRun) {
      await guard.release();
      return showPlan(plan, flags);
    }
    note(renderPlan(plan));
    await requireAgreement(`Cut the power of ${listOf(losing.map(nameOf))}?`, flags);
    results = await cutUnderGuard(guard, plan, hosts);
  } catch (error) {
    for (const finding of await guard.release()) note(`Warning: ${renderFindings([finding])}`);
    throw error;
  }
  report(plan, results, await guard.release(), flags);
}

export async function switchPower(action: PowerAction, names: string[], flags: PowerFlags): Promise<void> {
  const documents = await loadDocuments(flags.file);
  const hosts = hostsNamed(names, documents);
  const read = await askEach(hosts, (host) => readPower(host));
  const failures = read.flatMap(({ findings }) => findings);
  const answered = read.filter(({ answer }) => answer !== undefined);
  // Turning on is safe host by host. Anything else is done to all or to none.
  if (action !== 'on' || answered.length === 0) refuseIfAny(failures);

  const steps = answered.map(({ host, answer: power = 'unknown' }) => ({ host, power, step: stepFor(action, power) }));
  const plan: Plan = { action, hosts: steps, clusters: [] };
  const hostsOf = (some: Plan['hosts']): Host[] =>
    hosts.filter((host) => some.some((one) => one.host === nameOf(host)));
  const losing = hostsOf(steps.filter(({ step }) => step === 'off' || step === 'cycle'));
  if (losing.length > 0) return cut(plan, hosts, losing, documents, flags);
  if (flags.dryRun) {
    refuseIfAny(failures);
    return showPlan(plan, flags);
  }
  if (action === 'cycle') {
    note(renderPlan(plan));
    await requireAgreement('Go on?', flags);
  }
  report(plan, await carryOut(plan, hostsOf(steps)), failures, flags);
}
