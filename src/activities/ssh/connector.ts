import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectionLost, TurnedAway, unreachable } from './failures.js';
import { speedUpTunnels, type ConnectOptions, type Link, type Transport } from './link.js';
import { describeHop, resolveRoute, type Access, type Hop, type Route } from './route.js';

interface Jump<L> {
  link: Promise<L>;
  users: number;
}

/** Makes connections with one transport. All that go through the same jump host share one connection to it. */
export class Connector<L extends Link = Link> {
  private readonly jumps = new Map<string, Jump<L>>();
  private readonly links = new Set<L>();
  private readonly closing = new AbortController();

  constructor(
    private readonly transport: Transport<L>,
    private readonly stallMs: number,
  ) {
    setMaxListeners(Infinity, this.closing.signal);
  }

  /** Reads every file anew, so that a long-lived worker follows changes to them. */
  async connect(access: Access): Promise<{ link: Link; hop: Hop }> {
    this.closing.signal.throwIfAborted();
    const route = await resolveRoute(access, this.transport.readOptions);
    return { link: await this.follow(route), hop: route.hop };
  }

  async close(): Promise<void> {
    this.closing.abort(connectionLost('Refloat closed it'));
    await Promise.all([...this.links].reverse().map((link) => link.close()));
  }

  private async follow({ hop, via }: Route): Promise<L> {
    const jump = via && this.borrow(via);
    try {
      const link = await this.logIn(hop, await jump?.link);
      this.links.add(link);
      void link.closed.then(() => {
        this.links.delete(link);
        jump?.giveBack();
      });
      if (this.closing.signal.aborted) await link.close();
      else if (hop.isJump) await speedUpTunnels(link);
      return link;
    } catch (error) {
      jump?.giveBack();
      throw error;
    }
  }

  private async logIn(hop: Hop, via: L | undefined): Promise<L> {
    const options: ConnectOptions = { stallMs: this.stallMs, signal: this.closing.signal };
    const deadline = Date.now() + hop.timeoutMs;
    for (let pauseMs = 50; ; pauseMs = Math.min(2 * pauseMs, 500)) {
      try {
        return await this.transport.connect(hop, via, options);
      } catch (error) {
        this.closing.signal.throwIfAborted();
        if (!(error instanceof TurnedAway)) throw error;
        if (Date.now() > deadline) throw unreachable(describeHop(hop), 'it hangs up before any login');
        await sleep(pauseMs * (0.5 + Math.random()));
      }
    }
  }

  private borrow(route: Route): { link: Promise<L>; giveBack: () => void } {
    const key = JSON.stringify(route);
    const jump = this.jumps.get(key) ?? { link: this.follow(route), users: 0 };
    const forget = (): void => {
      if (this.jumps.get(key) === jump) this.jumps.delete(key);
    };
    if (jump.users++ === 0) {
      this.jumps.set(key, jump);
      jump.link.then((link) => link.closed).then(forget, forget);
    }
    const giveBack = (): void => {
      if (--jump.users > 0) return;
      forget();
      jump.link.then((link) => link.close()).catch(() => {});
    };
    return { link: jump.link, giveBack };
  }
}
