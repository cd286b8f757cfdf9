import { createHash, randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { systemCode } from '../snapshots/errors.js';

const MACHINE = createHash('sha256').update(hostname()).digest('hex').slice(0, 8);
const DRAFT_FILE = /^\.refloat-([0-9a-f]{8}-[0-9]+-[0-9a-f]{12})\.(?:db|json)\.part$/;
/** A save that is alive writes all the time. */
const ABANDONED_AFTER_MS = 3_600_000;

/** The drafts that this process has stopped writing, and could not remove. */
const givenUp = new Set<string>();

/** A draft is the hidden files of something not yet published. Its name says which process writes them. */
export const newDraft = (): string => `${MACHINE}-${process.pid}-${randomBytes(6).toString('hex')}`;

export const draftFile = (draft: string, kind: 'db' | 'json'): string => `.refloat-${draft}.${kind}.part`;

export const draftOf = (file: string): string | undefined => DRAFT_FILE.exec(file)?.[1];

export const giveUp = (draft: string): void => void givenUp.add(draft);

export function isAbandoned(draft: string, lastWritten: number): boolean {
  const [machine, pid] = draft.split('-');
  if (givenUp.has(draft) || (machine === MACHINE && hasEnded(Number(pid)))) return true;
  return Date.now() - lastWritten > ABANDONED_AFTER_MS;
}

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return systemCode(error) === 'ESRCH';
  }
}
