import type { Session } from './session.js';

interface Waiter {
  resolve(session: Session): void;
  reject(error: unknown): void;
}

const MAX_SESSIONS = 64;

/**
 * Lends a host's sessions to callers, in order. While anyone waits, more are started, so long calls cannot starve short
 * ones. They start one at a time, which keeps under sshd's MaxStartups and tries a wrong password only once.
 */
export class SessionQueue {
  private readonly idle = new Map<Session, NodeJS.Timeout>();
  private readonly waiters = new Set<Waiter>();
  private lent = 0;
  private starting = false;

  constructor(
    private readonly start: () => Promise<Session>,
    private readonly idleMs: number,
  ) {}

  /** The session must be given back, closed or not. */
  borrow(signal: AbortSignal): Promise<Session> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const waiter = { resolve, reject };
      signal.addEventListener('abort', () => {
        this.waiters.delete(waiter);
        reject(signal.reason as Error);
      });
      this.waiters.add(waiter);
      this.serve();
    });
  }

  giveBack(session: Session): void {
    this.lent--;
    this.shelve(session);
  }

  private shelve(session: Session): void {
    if (session.usable) this.idle.set(session, setTimeout(() => this.take(session).close(), this.idleMs).unref());
    else session.close();
    this.serve();
  }

  private take(session: Session): Session {
    clearTimeout(this.idle.get(session));
    this.idle.delete(session);
    return session;
  }

  private serve(): void {
    for (const session of this.idle.keys()) if (!session.usable) this.take(session).close();
    for (const waiter of this.waiters) {
      // The newest, so that those left over from a burst run out their time.
      const session = [...this.idle.keys()].at(-1);
      if (!session) return this.grow();
      this.waiters.delete(waiter);
      this.lent++;
      waiter.resolve(this.take(session));
    }
  }

  private grow(): void {
    if (this.starting || this.lent >= MAX_SESSIONS) return;
    this.starting = true;
    this.start().then(
      (session) => {
        this.starting = false;
        this.shelve(session);
      },
      (error: unknown) => {
        this.starting = false;
        for (const waiter of this.waiters) waiter.reject(error);
        this.waiters.clear();
      },
    );
  }
}
