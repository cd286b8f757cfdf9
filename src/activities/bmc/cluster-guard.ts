import { randomUUID } from 'node:crypto';
import { type Finding, findingsOf, refuseIfAny } from '../../model/errors.js';
import { heldFinding, type Impact, impactOf, permitsIn, POWER_HOLDER } from '../../model/hardware/power-plan.js';
import type { Permit } from '../../model/permit.js';
import { nameOf, type PooledTarget } from '../../model/spares.js';
import { serversOf, type Survey } from '../../model/survey.js';
import { surveyHosts, surveyOf } from '../hosts/survey.js';
import { whoAmI } from '../local/who.js';
import { Journal } from '../planner/journal.js';
import { SshPool } from '../ssh/pool.js';

interface Sight {
  target: PooledTarget;
  survey: Survey;
  impact: Impact;
}

/** Looks at the clusters on hosts that are to lose power, and keeps other operations off them meanwhile. */
export class ClusterGuard {
  private readonly pool = new SshPool();
  private readonly held: Journal[] = [];
  private sights: Sight[] = [];
  private readonly permit: Permit;

  constructor(
    private readonly targets: PooledTarget[],
    private readonly names: string[],
    private readonly takeOver: boolean,
  ) {
    const runId = randomUUID();
    const who = { startedBy: whoAmI(), startedAt: new Date().toISOString() };
    this.permit = { version: 1, operation: `power-${runId.slice(0, 8)}`, ...who, workflowId: POWER_HOLDER, runId };
  }

  /** Changes nothing. Refuses while another operation holds one of the clusters. */
  async look(signal?: AbortSignal): Promise<{ impacts: Impact[]; unseen: Finding[] }> {
    const looking = this.targets.map(async (target): Promise<Sight[]> => {
      const survey = await surveyHosts(this.pool, surveyOf(target), 0, signal);
      const impact = impactOf(target, survey, this.names);
      return impact ? [{ target, survey, impact }] : [];
    });
    this.sights = (await Promise.all(looking)).flat();
    const holders = this.others().filter(({ permit }) => !this.takeOver || permit.workflowId !== POWER_HOLDER);
    const byOperation = new Map(holders.map(({ host, permit }) => [permit.operation, heldFinding(host, permit)]));
    refuseIfAny([...byOperation.values()]);
    return {
      impacts: this.sights.map(({ impact }) => impact),
      unseen: this.sights.flatMap(({ survey }) => survey.failures),
    };
  }

  /**
   * Takes the permit on the servers that keep their power: one that loses it could not give the permit back. Any two
   * commands that each leave a quorum have such a server in common.
   */
  async hold(): Promise<void> {
    const earlier = [...new Set(this.others().map(({ permit }) => permit.operation))];
    for (const { target, survey } of this.sights) {
      for (const server of serversOf(survey).filter(({ host }) => !this.names.includes(host))) {
        const host = [...target.hosts, ...(target.pool?.unselected ?? [])].find((one) => nameOf(one) === server.host)!;
        const journal = new Journal(this.pool.shell(host), server.stateDir, this.permit.operation);
        this.held.push(journal);
        await journal.permit(this.permit, earlier);
      }
    }
  }

  /** Gives a finding for each permit that stays behind. */
  async release(): Promise<Finding[]> {
    const left = (error: unknown): Finding[] =>
      findingsOf(error).map((finding) => ({
        ...finding,
        remedy: `${this.permit.operation} may still hold this host: add --take-over to the next operation.`,
      }));
    const results = await Promise.all(this.held.splice(0).map((journal) => journal.revoke().then(() => [], left)));
    await this.pool.close();
    return results.flat();
  }

  private others(): { host: string; permit: Permit }[] {
    return this.sights
      .flatMap(({ survey }) => permitsIn(survey))
      .filter(({ permit }) => permit.operation !== this.permit.operation);
  }
}
