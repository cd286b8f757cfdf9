import type { Operation } from '../../engine/operation.js';
import type { Change } from '../change.js';

export const planUpkeep: (operation: Operation<'apply'>) => Promise<Change | undefined> = () =>
  Promise.resolve(undefined);
