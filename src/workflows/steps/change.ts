import type { Finding } from '../../model/errors.js';
import type { Plan } from '../../model/operation.js';
import type { Conclusion } from '../engine/operation.js';

/** `failures` did not stop it, and fail the operation once its other parts are done. */
export type Done = Conclusion & { failures?: Finding[] };

/** One part of what `apply` has found to differ from the documents. Finding it changes nothing. */
export interface Change extends Omit<Plan, 'title'> {
  carryOut(): Promise<Done>;
}
