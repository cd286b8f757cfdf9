import type { Plan } from '../../model/operation.js';
import type { Conclusion } from '../engine/operation.js';

/** One part of what `apply` has found to differ from the documents. Finding it changes nothing. */
export interface Change extends Omit<Plan, 'title'> {
  carryOut(): Promise<Conclusion>;
}
