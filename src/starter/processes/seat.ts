import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { whoAmI } from '../../activities/local/who.js';
import { makePrivateFolder, namesIn } from './folders.js';
import { identify, isAlive, type ProcessId } from './identity.js';

export interface Holder extends ProcessId {
  who: string;
}

/**
 * A role that one living process holds at a time, until it ends in any way.
 *
 * Each claim is a numbered symbolic link that describes its holder, and the highest number counts. Taking over from
 * the dead means creating the next number, which only one contender can do, so no stale lock is ever broken in a race.
 */
export class Seat {
  constructor(readonly folder: string) {}

  holder(): Holder | undefined {
    return this.livingHolderOf(this.latest());
  }

  /** Returns whoever holds the seat afterwards. */
  claim(pid = process.pid): Holder {
    const claimant = { ...identify(pid), who: whoAmI() };
    for (;;) {
      const latest = this.latest();
      const holder = this.livingHolderOf(latest);
      if (holder) return holder;
      makePrivateFolder(this.folder);
      try {
        symlinkSync(JSON.stringify(claimant), this.pathOf(latest + 1));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'EEXIST') continue;
        throw error;
      }
      // A slow contender may have created a number that was used and cleared away in the meantime.
      if (this.latest() !== latest + 1) continue;
      rmSync(this.pathOf(latest), { force: true });
      return claimant;
    }
  }

  private latest(): number {
    return Math.max(0, ...namesIn(this.folder).map(Number).filter(Number.isInteger));
  }

  private pathOf(claim: number): string {
    return join(this.folder, String(claim));
  }

  private livingHolderOf(claim: number): Holder | undefined {
    try {
      const holder = JSON.parse(readlinkSync(this.pathOf(claim))) as Holder;
      return isAlive(holder) ? holder : undefined;
    } catch {
      return undefined;
    }
  }
}
