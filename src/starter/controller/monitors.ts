import { unlessGone } from '../../activities/temporal/gone.js';
import { digestOf } from '../../model/digest.js';
import { MONITOR_WORKFLOW, type MonitorRequest } from '../../model/management/monitor.js';
import { refOf, type ClusterObject } from '../../model/management/objects.js';
import { workflowIdOf, type Runs } from './runs.js';

/** Keeps one monitor running for each cluster. A new one looks at once, so replacing it is how a look is asked for. */
export class Monitors {
  /** By workflow id, the digest of what each is known to run with. */
  private readonly running = new Map<string, string>();

  constructor(
    private readonly runs: Runs,
    readonly taskQueue: string,
    private readonly intervalMs: number,
  ) {}

  /** `inputs` is the digest of the documents and their Secrets. */
  async ensure(
    cluster: ClusterObject,
    wanted: Pick<MonitorRequest, 'documents' | 'after'>,
    inputs: string,
  ): Promise<void> {
    const { taskQueue, intervalMs } = this;
    const workflowId = workflowIdOf(cluster, 'monitor');
    const digest = digestOf([inputs, wanted.after, intervalMs, taskQueue]);
    if (!this.running.has(workflowId)) {
      const found = await this.runs
        .inTime(({ workflow }) => workflow.getHandle(workflowId).describe())
        .catch(unlessGone);
      if (found?.status.name === 'RUNNING') this.running.set(workflowId, String(found.memo?.digest));
    }
    if (this.running.get(workflowId) === digest) return;

    const request: MonitorRequest = {
      version: 1,
      resource: { ...refOf(cluster), uid: cluster.metadata.uid },
      ...wanted,
      intervalMs,
    };
    await this.runs.inTime(({ workflow }) =>
      workflow.start(MONITOR_WORKFLOW, {
        workflowId,
        taskQueue,
        args: [request],
        memo: { digest },
        workflowIdConflictPolicy: 'TERMINATE_EXISTING',
        staticSummary: `monitor of ${cluster.metadata.name}`,
        workflowTaskTimeout: '5s',
      }),
    );
    this.running.set(workflowId, digest);
  }

  async end(cluster: ClusterObject): Promise<void> {
    const workflowId = workflowIdOf(cluster, 'monitor');
    await this.runs
      .inTime(({ workflow }) => workflow.getHandle(workflowId).terminate('Its resource was deleted.'))
      .catch(unlessGone);
    this.running.delete(workflowId);
  }

  /** Another leader may have replaced them, or a person ended one. */
  forget(): void {
    this.running.clear();
  }
}
