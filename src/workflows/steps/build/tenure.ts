import { CancellationScope } from '@temporalio/workflow';
import { hostOf, membersIn, siteOf, type Scene } from '../../../model/build/scene.js';
import type { Fit } from '../../../model/build/setup.js';
import type { Work } from '../../../distributions/etcd/build/steps.js';
import { checkSameCluster } from '../../../model/checks/stale.js';
import type { Observation, Wanted } from '../../../model/checks/verdict.js';
import type { Watched } from '../../../model/contact.js';
import { describeEtcd } from '../../../model/describe.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import type { Report } from '../../../model/operation.js';
import type { ClusterRecord } from '../../../model/record.js';
import { withNote, type Note } from '../../../model/rollout/ledger.js';
import { setAsidePath, stateDirOf, type Member, type Server } from '../../../model/survey.js';
import { failuresOf, hasCode } from '../../engine/failures.js';
import type { Conclusion } from '../../engine/operation.js';
import { HeldCluster } from '../../held-cluster.js';
import { Permits } from './permits.js';
import { lookAgain, type Again, type Building } from './scene.js';

/** An operation's hold on hosts that come and go as members, and that may have no etcd at all. */
export class Tenure {
  readonly held: HeldCluster;
  /** Where each host that was cleared has its earlier data. */
  readonly setAside = new Map<string, string>();

  constructor(
    readonly operation: Building,
    public scene: Scene,
    /** Members first, since rivals all ask the first of them first. */
    readonly hosts: string[],
    record: ClusterRecord,
  ) {
    const { target, worker } = operation;
    const seen = { target, members: membersIn(scene), apiOnly: [], without: [], record };
    this.held = new HeldCluster(operation, { ...seen, worker, now: Date.now() });
  }

  async look(again: Partial<Again> = {}): Promise<void> {
    this.scene = await lookAgain(this.operation, this.scene, { hosts: this.hosts, ...again });
    const { record = this.held.record } = this.scene;
    this.held.situation = { ...this.held.situation, members: membersIn(this.scene), record };
  }

  /** The etcd on a host, which must have answered at the last look. */
  member(host: string): Member {
    const site = siteOf(this.scene, host);
    refuseIfAny(site?.failures ?? []);
    if (site?.member) return site.member;
    const remedy = "Check that this Host's etcd overrides agree with how etcd is set up there.";
    throw new RefloatError({ code: 'ETCD_NOT_FOUND', host, message: 'Its etcd is not found.', remedy });
  }

  work(fit: Fit): Work {
    return { operation: this.operation.id, stateDir: stateDirOf(this.operation.seat(fit.host).host), fit };
  }

  watched(member: Member): Watched {
    return { ...this.operation.contact(member), pulse: { instruction: this.operation.distribution.pulse(member) } };
  }

  /** Unlike a restore's wait, it starts nothing again: a member that stops on new settings has failed on them. */
  awaitUp(title: string, members: Member[], wanted: Wanted): Promise<Observation[]> {
    const { timeouts } = this.operation;
    return this.operation
      .step(title, { timeout: 'start', timeoutMs: timeouts.start + timeouts.step })
      .awaitMembers({ members: members.map((member) => this.watched(member)), wanted, waitMs: timeouts.start });
  }

  /** Writes the record on these hosts, and in the store. */
  async note(change: Pick<Note, 'etcdClusterId' | 'ready' | 'leftOut' | 'founding'>, hosts: string[]): Promise<void> {
    const { held, operation } = this;
    const kind = operation.kind === 'apply' ? 'apply' : 'delete';
    const note = { ...change, operation: operation.id, name: operation.target.name, at: new Date().toISOString() };
    const servers = hosts.map((host) => ({ host, address: '', stateDir: '' }));
    const failures = await held.attemptRecord(withNote(held.record, { ...note, kind }, held.members), servers);
    this.scene = { ...this.scene, record: held.record };
    refuseIfAny(failures);
  }

  noteSetAside(member: Member, slot: string): void {
    if (member.facts.data) this.setAside.set(member.host, setAsidePath(member, slot));
  }

  /** How each host stood at the last look. */
  states(): Report['hosts'] {
    return this.scene.sites.map((site) => {
      const { member, failures, setup } = site;
      const kept = this.setAside.get(hostOf(site));
      const isFree = member === undefined || (!member.facts.data && !member.status && !member.facts.unitRunning);
      const now = failures[0] ? `unknown (${failures[0].code})` : setup ? 'free' : 'not contacted';
      const state = isFree ? now : `${describeEtcd(member)}, on ${member.status?.version ?? member.settings.version}`;
      return { host: hostOf(site), state: kept ? `${state}; earlier data is in ${kept}` : state };
    });
  }

  /** Runs `work` with every permit, also of the API servers in `users`. It begins with a fresh look, against which `work` must check its plan. */
  async run(work: () => Promise<Conclusion>, users: Server[] = []): Promise<Conclusion> {
    const { operation } = this;
    const seen = [...this.scene.sites.map(({ setup }) => setup), ...users];
    const permits = new Permits(
      this.held,
      seen.flatMap((one) => one?.permit?.operation ?? []),
    );
    try {
      operation.phase('take permits');
      await permits.take([...this.hosts, ...users.map(({ host }) => host)]);
      const planned = membersIn(this.scene);
      await this.look({ title: 'check that the plan still holds', inspect: this.hosts });
      refuseIfAny(checkSameCluster(planned, membersIn(this.scene)));
      return await work();
    } catch (error) {
      await CancellationScope.nonCancellable(() => this.explainFailure(error));
      throw error;
    } finally {
      await CancellationScope.nonCancellable(() => permits.revoke());
    }
  }

  private async explainFailure(error: unknown): Promise<void> {
    const { operation } = this;
    if (operation.failure.outcome === 'refused') return;
    if (hasCode(error, 'PERMIT_LOST'))
      operation.failure = { outcome: 'stopped', summary: 'It has lost its permit, and changed nothing since.' };
    await failuresOf(this.look({ title: 'see how the hosts are left' }).then(() => (operation.hosts = this.states())));
  }
}
