import { CancellationScope } from '@temporalio/workflow';
import type { DataRequest } from '../../../activities/hosted/data.js';
import { RefloatError } from '../../../model/errors.js';
import type { HostedRecord, HostedSeat, Site } from '../../../model/hosted/record.js';
import { siteOf } from '../../../model/hosted/target.js';
import { stalePlan } from '../../../model/operation.js';
import { busyFinding, mayTakeOver } from '../../../model/permit.js';
import type { HostedCluster, Target } from '../../../model/resources.js';
import { hasCode } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import { cleanUp } from '../clean-up.js';
import { notePermitLeft } from '../permit-rules.js';

/** One operation's view of a hosted cluster, and its hold on it. */
export class Tenancy {
  readonly cluster: HostedCluster;
  readonly site: Site;
  /** The EtcdCluster that it shares, if it does. */
  readonly etcd?: Target;
  /** As last read or written. There is none before the cluster is created. */
  found?: HostedRecord;
  private earlier?: string;

  constructor(readonly operation: Operation) {
    this.cluster = operation.target.hosted!;
    this.site = siteOf(this.cluster);
    this.etcd = operation.target.sharedEtcd;
  }

  get record(): HostedRecord {
    if (this.found) return this.found;
    const remedy = 'Wait for its HostedCluster to be Ready.';
    throw new RefloatError({
      code: 'HOSTED_NOT_READY',
      message: `${this.site.name} has not been created yet.`,
      remedy,
    });
  }

  get seat(): HostedSeat {
    return { operation: this.operation.id, site: this.site };
  }

  get data(): DataRequest {
    return { ...this.seat, etcd: this.etcd, record: this.record };
  }

  /** Reads the record, whoever holds the cluster. */
  async glance(): Promise<void> {
    this.found = (await this.operation.quietly().readHostedLedger(this.site)).record;
  }

  /** Whether the record is in its ConfigMap now. `found` stays what the plan was made from. */
  async isStored(): Promise<boolean> {
    return (await this.operation.quietly().readHostedLedger(this.site)).isStored;
  }

  /** Reads the record, and refuses if another operation holds the cluster. */
  async look(takeOver = false): Promise<void> {
    const { operation, site } = this;
    const { record, permit } = await operation.quietly().readHostedLedger(site);
    [this.found, this.earlier] = [record, permit?.operation];
    const holder = permit && (await operation.quietly().askAfterHolder(permit));
    if (holder && !mayTakeOver(holder, takeOver)) throw new RefloatError(busyFinding(site.name, permit, holder));
  }

  /** Runs `work` as the one operation that may change the cluster. `first` is the record of one that has none. */
  async hold<T>(first: HostedRecord, work: () => Promise<T>): Promise<T> {
    const { operation, site, earlier, found } = this;
    try {
      const record = await operation
        .quietly()
        .takeHostedPermit({ site, permit: operation.permit(), earlier, record: first });
      const outline = ({ clusterId, data }: HostedRecord): string => [clusterId, data.generation, data.version].join();
      if (outline(record) !== outline(found ?? first)) throw new RefloatError(stalePlan(`${site.name} has changed`));
      this.found = record;
      return await work();
    } catch (error) {
      if (hasCode(error, 'PERMIT_LOST'))
        operation.failure = { outcome: 'stopped', summary: 'It has lost its permit, and changed nothing since.' };
      throw error;
    } finally {
      const releasing = (): Promise<void> =>
        operation.quietly({ reconnectMs: BRIEF_PATIENCE_MS }).releaseHostedPermit(this.seat);
      if ((await cleanUp(releasing)).length > 0) notePermitLeft(operation, site.name);
    }
  }

  /** Writes the record, if that changes it. */
  async note(change: Partial<HostedRecord>): Promise<void> {
    const record = { ...this.record, ...change };
    if (JSON.stringify(record) === JSON.stringify(this.record)) return;
    this.found = record;
    await CancellationScope.nonCancellable(() => this.operation.quietly().writeHostedRecord({ ...this.seat, record }));
  }
}
