import { allOf, failuresOf } from '../../engine/failures.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { HeldCluster } from '../../held-cluster.js';

/** The permits of an operation whose hosts are not all servers, and that may need more of them as it goes. */
export class Permits {
  private readonly asked = new Set<string>();

  constructor(
    private readonly held: HeldCluster,
    /** The operations whose permits may be taken over. */
    private readonly earlier: string[],
  ) {}

  /** Rivals all ask the first host first, so one of them gets every permit and the others none. */
  async take(hosts: string[]): Promise<void> {
    const fresh = [...new Set(hosts)].filter((host) => !this.asked.has(host));
    for (const wave of [fresh.slice(0, 1), fresh.slice(1)]) {
      for (const host of wave) this.asked.add(host);
      await allOf(wave.map((host) => this.held.planner(host).permit([...new Set(this.earlier)])));
    }
  }

  has(host: string): boolean {
    return this.asked.has(host);
  }

  async revoke(): Promise<void> {
    const { operation } = this.held;
    const revoke = async (host: string): Promise<void> => {
      const step = operation.quietly({ host, reconnectMs: BRIEF_PATIENCE_MS });
      if ((await failuresOf(step.revokePermit(operation.seat(host)))).length > 0)
        operation.next.push(`${host} may still have this operation's permit. The next operation takes it over.`);
    };
    await Promise.all([...this.asked].map(revoke));
  }
}
