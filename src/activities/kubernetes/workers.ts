import { distributionOf } from '../../distributions/index.js';
import { findingsOf } from '../../model/errors.js';
import type { Instruction, StepResult } from '../../model/instruction.js';
import type { Layout, WorkerOutcome } from '../../model/kubernetes.js';
import type { Permit } from '../../model/permit.js';
import type { Host } from '../../model/resources.js';
import { stateDirOf } from '../../model/survey.js';
import { tokenToUse, type TokenChoice } from '../../model/token.js';
import { hasCode } from '../etcd/failures.js';
import { expecting } from '../hosts/discovery.js';
import { acceptedTokens, placeToken, secretsOn } from '../hosts/tokens.js';
import { isTransient, persist } from '../patience.js';
import { journalOf } from '../planner/activities.js';
import { lastLines } from '../planner/instruction-script.js';
import type { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';

const STEP_KEY = '001-restart-the-worker';
/** For a connection that drops once it was made, as when the pods' network is taken down. */
const RECONNECT_MS = 30_000;

export interface RestartRequest {
  permit: Permit;
  layout: Layout;
  workers: Host[];
  /** A server whose permit stands for the operation's right to go on. */
  server: Host;
  killPods: boolean;
  token?: TokenChoice;
}

/** Gives the step to run in place of a plain restart. The worker's permit is held by then. */
type OwnRestart = (host: Host, journal: Journal) => Promise<Instruction>;

function outcomeOf(result: StepResult | undefined): Pick<WorkerOutcome, 'state' | 'problem'> {
  const log = lastLines(result?.output ?? '');
  if (result?.state === 'exited' && result.code === 0) {
    return { state: log.includes('left stopped') ? 'left stopped' : 'restarted' };
  }
  return { state: 'failed', problem: `${log.slice(-2).join('; ') || 'Its restart was cut short'}.` };
}

/** Takes a worker's permit, runs the step that `prepare` gives once at most, and gives the permit up. */
export async function runAsWorkerStep(
  journal: Journal,
  permit: Permit,
  signal: AbortSignal,
  prepare: () => Promise<Instruction>,
): Promise<Pick<WorkerOutcome, 'state' | 'problem'>> {
  async function attempt(): Promise<StepResult | undefined> {
    try {
      // Whoever holds the servers has fenced every earlier operation.
      const earlier = (await journal.show()).permit?.operation;
      await journal.permit(permit, earlier === undefined || earlier === permit.operation ? [] : [earlier]);
    } catch (error) {
      // An earlier attempt has been through this host, and has given its permit up.
      if (hasCode(error, 'PERMIT_LOST')) return journal.report(STEP_KEY);
      throw error;
    }
    try {
      const result = await journal.run(STEP_KEY, await prepare());
      await journal.revoke();
      return result;
    } catch (error) {
      if (!isTransient(error) && !signal.aborted) await journal.revoke();
      throw error;
    }
  }
  return outcomeOf(await persist(attempt, RECONNECT_MS, signal));
}

/** A worker that fails is an outcome, and never an error. */
export function eachWorker(
  workers: Host[],
  signal: AbortSignal,
  work: (host: Host) => Promise<WorkerOutcome>,
): Promise<WorkerOutcome[]> {
  return Promise.all(
    workers.map((host) =>
      work(host).catch((error: unknown): WorkerOutcome => {
        signal.throwIfAborted();
        return { host: host.metadata.name, state: 'failed', problem: findingsOf(error)[0]?.message };
      }),
    ),
  );
}

async function restartOne(
  pool: SshPool,
  request: RestartRequest & { accepted?: [string, ...string[]] },
  host: Host,
  signal: AbortSignal,
  own?: OwnRestart,
): Promise<WorkerOutcome> {
  const { permit, layout, killPods, accepted } = request;
  const workers = distributionOf(layout).workers!;
  const journal = journalOf(pool, { operation: permit.operation, host }, signal);
  const settings = await expecting(pool.shell(host), layout, (probe) => workers.discover(probe));

  let keepsToken: true | undefined;

  /** Only where the token that the agent has would be refused, or an earlier restore's is no longer needed. */
  async function handOverToken(): Promise<boolean> {
    if (accepted === undefined) return false;
    const secrets = await secretsOn(pool, layout, host, 'worker');
    const wanted = tokenToUse(secrets.ownToken, accepted);
    keepsToken = wanted.keep || undefined;
    if (secrets.configuredToken === undefined || secrets.configuredToken === wanted.token) return false;
    await placeToken({ journal, host, number: 1, layout }, secrets, accepted);
    return true;
  }

  const outcome = await runAsWorkerStep(
    journal,
    permit,
    signal,
    async () =>
      (await own?.(host, journal)) ??
      workers.restart(settings, stateDirOf(host), { killPods, newToken: await handOverToken() }),
  );
  return { host: host.metadata.name, nodeName: settings.nodeName, ...outcome, keepsToken };
}

/** Restarts one batch, each worker once. */
export async function restartWorkers(
  pool: SshPool,
  request: RestartRequest,
  signal: AbortSignal,
  own?: OwnRestart,
): Promise<WorkerOutcome[]> {
  await journalOf(pool, { operation: request.permit.operation, host: request.server }, signal).confirm();
  const batch = { ...request, accepted: request.token && (await acceptedTokens(pool, request.token, 'worker')) };
  return eachWorker(request.workers, signal, (host) => restartOne(pool, batch, host, signal, own));
}
