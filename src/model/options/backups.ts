import { z } from 'zod';
import { text } from '../spec/fields.js';
import { commonOptions } from './common.js';

export const backupOptions = {
  snapshotSave: z.strictObject({ ...commonOptions, name: text.optional() }),
};
