import { ask } from '../prompt.js';
import { createProgress, type Progress } from '../views/progress.js';

/** Shares the terminal between progress and questions. What happens during a question is shown after it. */
export class Screen {
  private readonly progress = createProgress();
  private heldBack?: ((progress: Progress) => void)[];
  private isClosed = false;

  get intervalMs(): number {
    return this.progress.intervalMs;
  }

  get isAsking(): boolean {
    return this.heldBack !== undefined;
  }

  show(draw: (progress: Progress) => void): void {
    if (this.heldBack) this.heldBack.push(draw);
    else if (!this.isClosed) draw(this.progress);
  }

  say(text: string): void {
    this.show((progress) => progress.say(text));
  }

  async ask(question: string, signal: AbortSignal): Promise<string | undefined> {
    this.progress.clear();
    this.heldBack = [];
    const answer = await ask(question, { signal });
    this.catchUp();
    return answer?.trim().toLowerCase();
  }

  close(): void {
    this.catchUp();
    this.progress.clear();
    this.isClosed = true;
  }

  private catchUp(): void {
    const missed = this.heldBack ?? [];
    this.heldBack = undefined;
    for (const draw of missed) this.show(draw);
  }
}
