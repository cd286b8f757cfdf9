import { z } from 'zod';
import { line } from './fields.js';
import { cronLine } from './schedule.js';

export const drillFields = {
  drill: z
    .strictObject({
      schedule: cronLine.optional().describe('When to drill the newest snapshot, as in backup.schedule.'),
      programs: line
        .optional()
        .describe('A folder on the worker with etcd, etcdctl and etcdutl. The default is to search PATH.'),
    })
    .optional()
    .describe('Proves snapshots by restoring them into a scratch etcd.'),
};
