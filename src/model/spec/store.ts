import { z } from 'zod';
import { line } from './fields.js';

/** Where and in what form snapshots are kept. */
export const storeFields = {
  store: z
    .strictObject({ path: line.describe('A folder on the worker, relative to this file.') })
    .describe('Where snapshots are kept.'),
};
