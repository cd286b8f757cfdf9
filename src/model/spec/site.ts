import { z } from 'zod';
import { hostFolder, reference } from './fields.js';

/** What an encrypted backup keeps besides that which Refloat finds by itself. */
export const siteFields = {
  include: z
    .array(hostFolder)
    .optional()
    .describe('More files and folders on the servers, which an encrypted backup keeps and `restore --map` writes.'),
  authorityKeys: z
    .array(reference)
    .optional()
    .describe("Keys of the cluster's certificate authorities that no host has. An encrypted backup keeps them."),
};
