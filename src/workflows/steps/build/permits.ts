import { failuresOf } from '../../engine/failures.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { HeldCluster } from '../../held-cluster.js';
import { notePermitLeft, takeFirstThenRest } from '../permit-rules.js';

/** The permits of an operation whose hosts are not all servers, and that may need more of them as it goes. */
export class Permits {
  private readonly asked = new Set<string>();

  constructor(
    private readonly held: HeldCluster,
    /** The operations whose permits may be taken over. */
    private readonly earlier: string[],
  ) {}

  async take(hosts: string[]): Promise<void> {
    const fresh = [...new Set(hosts)].filter((host) => !this.asked.has(host));
    await takeFirstThenRest(fresh, (host) => {
      this.asked.add(host);
      return this.held.planner(host).permit([...new Set(this.earlier)]);
    });
  }

  has(host: string): boolean {
    return this.asked.has(host);
  }

  async revoke(): Promise<void> {
    const { operation } = this.held;
    const revoke = async (host: string): Promise<void> => {
      const step = operation.quietly({ host, reconnectMs: BRIEF_PATIENCE_MS });
      if ((await failuresOf(step.revokePermit(operation.seat(host)))).length > 0) notePermitLeft(operation, host);
    };
    await Promise.all([...this.asked].map(revoke));
  }
}
