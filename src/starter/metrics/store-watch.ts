import { storeOf } from '../../activities/store/store-of.js';
import { assess, ofCluster, type Assurance } from '../../model/backups/freshness.js';
import { digestOf } from '../../model/digest.js';
import { messageOf } from '../../model/errors.js';
import type { AnyCluster } from '../../model/resources.js';

const PATIENCE_MS = 60_000;

/** A schedule knows Refloat's id for its cluster, and a file does not. */
export type WatchedCluster = AnyCluster & { clusterId?: string };

/** The last that was read of one cluster's store. Nothing that asks it ever waits for the store. */
export class StoreWatch {
  /** Undefined until the first reading has ended, or is overdue. */
  isReadable?: boolean;
  /** It outlasts a store that fails, so that its ages go on growing. */
  last?: Assurance & { readAt: number };

  private isReading = false;
  private isWantedAgain = false;

  constructor(
    public cluster: WatchedCluster,
    private readonly warn: (message: string) => void,
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  watches({ spec }: AnyCluster): boolean {
    return digestOf(spec.backup?.store) === digestOf(this.cluster.spec.backup?.store);
  }

  /** One reading at a time, since each that hangs on a mount holds a thread for good. */
  async refresh(): Promise<void> {
    this.isWantedAgain = true;
    if (this.isReading) return;
    this.isReading = true;
    this.isWantedAgain = false;
    const overdue = setTimeout(() => this.fail(`it has not answered in ${this.patienceMs / 1000} s.`), this.patienceMs);
    try {
      const entries = (await storeOf(this.cluster)?.entries()) ?? [];
      this.last = { ...assess(ofCluster(entries, this.cluster.clusterId), Date.now()), readAt: Date.now() };
      this.isReadable = true;
    } catch (error) {
      this.fail(messageOf(error));
    }
    clearTimeout(overdue);
    this.isReading = false;
    if (this.isWantedAgain) void this.refresh();
  }

  private fail(cause: string): void {
    if (this.isReadable !== false) this.warn(`The store of ${this.cluster.metadata.name} cannot be read: ${cause}`);
    this.isReadable = false;
  }
}
