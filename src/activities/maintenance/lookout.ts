import { RefloatError } from '../../model/errors.js';
import { silentSeats, soleCluster, type Sight } from '../../model/health/sight.js';
import type { Host } from '../../model/resources.js';
import { membersOnly, nameOf, poolRequestOf, type PooledTarget } from '../../model/spares.js';
import { chooseRecord, type Member, type Survey } from '../../model/survey.js';
import { withMember } from '../etcd/member-client.js';
import { connectedPeers } from '../etcd/peers.js';
import { surveyHosts, surveyOf } from '../hosts/survey.js';
import { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';

/** How long settings, certificates and spares are taken to stay as they were. */
const SURVEY_KEPT_MS = 600_000;
const COMMAND_MS = 20_000;

/** A host whose disk hangs still answers SSH, and must not keep the others from being seen. */
function withDeadlines(shell: HostShell): HostShell {
  return {
    ...shell,
    run: (script, options) => {
      const signal = AbortSignal.timeout(COMMAND_MS);
      return shell.run(script, { ...options, signal }).catch((error: unknown) => {
        if (!signal.aborted) throw error;
        const message = `A look at it did not end within ${COMMAND_MS / 1000} s.`;
        throw new RefloatError({ code: 'STEP_TIMED_OUT', message, remedy: 'Check its disks and its load.' });
      });
    },
  };
}

function isWhole({ members, failures }: Survey): boolean {
  const live = soleCluster({ members, record: chooseRecord(members, undefined) });
  return live?.serving.length === members.length && silentSeats(live).length === 0 && failures.length === 0;
}

/** Any operation or restart that could have changed more than the status shows here too. */
function outlineOf({ permit, record, status }: Member): string {
  return JSON.stringify([permit?.operation, record?.generation, status?.hasQuorum, status?.version, status?.members]);
}

/** Looks at clusters again and again. While one stays whole, it only asks each member for its status and its permit. */
export class Lookout {
  private readonly surveys = new Map<string, Survey>();

  constructor(private readonly pool: SshPool) {}

  /** With `askPeers`, a member that does not serve is also looked for by the others. */
  async look(written: PooledTarget, askPeers: boolean): Promise<Sight> {
    const key = JSON.stringify(written);
    const known = this.surveys.get(key);
    const survey = (known && (await this.refresh(written, known))) ?? (await this.survey(written, key));
    const { members, apiOnly, failures, spares } = survey;
    const target = membersOnly(written, survey);
    const seen = { target, members, apiOnly, without: [], record: chooseRecord(members, undefined) };

    const live = soleCluster(seen);
    const witnesses = askPeers && live && silentSeats(live).length > 0 ? live.serving : [];
    const views = witnesses.map(async (member) => {
      const peers = await connectedPeers(this.shellOf(target, member), member.settings.client, target.client);
      return [member.host, peers] as const;
    });
    const links = Object.fromEntries(await Promise.all(views));
    return { ...seen, failures, spares, links, now: Date.now() };
  }

  private async survey(target: PooledTarget, key: string): Promise<Survey> {
    const shells = { shell: (host: Host) => withDeadlines(this.pool.shell(host)) };
    this.surveys.delete(key);
    // A spare that is merely slow must not pass for dead, or a more drastic fix would be chosen.
    const request = { ...surveyOf(target), pool: poolRequestOf(target, [], { thorough: true }) };
    const survey = await surveyHosts(shells as SshPool, request);
    if (isWhole(survey)) {
      const kept = new WeakRef(survey);
      this.surveys.set(key, survey);
      setTimeout(() => this.surveys.get(key) === kept.deref() && this.surveys.delete(key), SURVEY_KEPT_MS).unref();
    }
    return survey;
  }

  /** Nothing when more has changed than that. */
  private async refresh(written: PooledTarget, known: Survey): Promise<Survey | undefined> {
    const target = membersOnly(written, known);
    const asking = known.members.map(async (before): Promise<Member | undefined> => {
      const shell = this.shellOf(target, before);
      const [state, status] = await Promise.all([
        new Journal(shell, before.stateDir, '').show(),
        withMember(shell, before.settings.client, target.client, (member) => member.status()),
      ]);
      const member = { ...before, ...state, status };
      return outlineOf(member) === outlineOf(before) ? member : undefined;
    });
    const members = await Promise.all(asking.map((one) => one.catch(() => undefined)));
    return members.every((member) => member !== undefined) ? { ...known, members } : undefined;
  }

  private shellOf({ hosts }: PooledTarget, { host }: Member): HostShell {
    return withDeadlines(this.pool.shell(hosts.find((one) => nameOf(one) === host)!));
  }
}
