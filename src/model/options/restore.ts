import { z } from 'zod';
import { filterSchema } from '../contents/filter.js';
import { line, reference, text } from '../spec/fields.js';
import { changeOptions, workerBatch } from './common.js';

const rewindOptions = {
  ...changeOptions,
  /** A person's word that the hosts in `without` can serve no client. */
  fenced: z.boolean().optional(),
  /** A request that the hosts have already carried out is not run again. */
  requestId: text.max(200).optional(),
  /** The server token that the snapshot was taken with, when the hosts have another by now. */
  token: reference.optional(),
  allowOlderVersion: z.boolean().optional(),
  removeStaleNodes: z.boolean().optional(),
  killWorkerPods: z.boolean().optional(),
  workerBatch,
};

export const restoreOptions = {
  restore: z.strictObject({
    ...rewindOptions,
    /** A name in the store, `latest`, or a path on the worker. */
    snapshot: text.optional(),
    fromMember: text.optional(),
    allowOtherCluster: z.boolean().optional(),
    allowDbFile: z.boolean().optional(),
    /** Nor is the request run again if it was begun and rolled back. */
    once: z.boolean().optional(),
    /** Rebuilds on blank hosts. From a saved host's name or address to its new Host's, or from any other address to another. */
    map: z.record(line, line).optional(),
    /** Restores only these objects or keys, while the cluster serves. */
    only: filterSchema.optional(),
    overwrite: z.boolean().optional(),
    /** For objects that were encrypted with keys that the servers no longer have. */
    encryptionConfig: reference.optional(),
  }),
  undo: z.strictObject({ ...rewindOptions, operation: text.optional() }),
};
