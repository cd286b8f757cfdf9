const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 15_000;

interface Entry {
  timer?: NodeJS.Timeout;
  dueAt?: number;
  isRunning?: boolean;
  /** It was woken while it ran. */
  isStale?: boolean;
  failures: number;
}

/** Runs the work of each key when it is woken, never twice at once. Keys do not wait for each other. */
export class WorkQueue {
  private readonly entries = new Map<string, Entry>();

  constructor(
    private readonly work: (key: string) => Promise<void>,
    private readonly failed: (key: string, error: unknown, times: number) => void,
  ) {}

  /** Of several times, the earliest counts. */
  wake(key: string, delayMs = 0): void {
    const entry = this.entries.get(key) ?? { failures: 0 };
    this.entries.set(key, entry);
    const dueAt = Date.now() + delayMs;
    if (entry.dueAt !== undefined && entry.dueAt <= dueAt) return;
    clearTimeout(entry.timer);
    entry.dueAt = dueAt;
    entry.timer = setTimeout(() => void this.run(key, entry), delayMs);
  }

  private async run(key: string, entry: Entry): Promise<void> {
    entry.dueAt = undefined;
    entry.isStale = entry.isRunning;
    if (entry.isRunning) return;
    entry.isRunning = true;
    try {
      await this.work(key);
      entry.failures = 0;
    } catch (error) {
      this.wake(key, Math.min(FIRST_RETRY_MS * 2 ** entry.failures, LONGEST_RETRY_MS));
      this.failed(key, error, ++entry.failures);
    }
    entry.isRunning = false;
    if (entry.isStale) this.wake(key);
    else if (entry.dueAt === undefined) this.entries.delete(key);
  }
}
