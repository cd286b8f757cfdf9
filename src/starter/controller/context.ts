import type { Resources } from '../../activities/management/resources.js';
import type { Confinement } from '../../model/management/confinement.js';
import type { Monitors } from './monitors.js';
import type { Runs } from './runs.js';
import type { Turns } from './turns.js';

/** What every reconciler works with. */
export interface Context {
  resources: Resources;
  runs: Runs;
  turns: Turns;
  monitors: Monitors;
  confinement: Confinement;
  identity: string;
  /** The first wait before a refused operation is tried again. */
  backoffMs: number;
  /** Asked again just before a workflow is started, since a reconciliation may have waited long. */
  mayAct: (namespace: string) => boolean;
  wake: (key: string, delayMs?: number) => void;
  warn: (message: string) => void;
}
