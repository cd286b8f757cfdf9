import { z } from 'zod';
import { line, reference } from './fields.js';

const s3Spec = z
  .strictObject({
    bucket: z
      .string()
      .regex(/^[A-Za-z0-9][\w.-]{1,254}$/, "must be a bucket's name alone, with no s3:// and no slash")
      .describe('The bucket, which must exist.'),
    prefix: line
      .refine((prefix) => !/(^|\/)\.\.?(\/|$)/.test(prefix), 'must have no "." or ".." between its slashes')
      .optional()
      .describe('A folder in the bucket. Each cluster gets a folder of its own below it.'),
    endpoint: z
      .string()
      .regex(/^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/, 'must be a URL with no user, such as https://s3.example.com:9000')
      .optional()
      .describe("The S3 server's URL. Default: AWS."),
    region: z
      .string()
      .regex(/^[A-Za-z0-9][A-Za-z0-9-]*$/, 'must be a region such as eu-west-1')
      .optional()
      .describe('Default: $AWS_REGION, or us-east-1.'),
    accessKeyId: reference.optional().describe("Default: the worker's usual AWS credentials."),
    secretAccessKey: reference.optional().describe('The secret of accessKeyId.'),
    sessionToken: reference.optional().describe('For temporary keys.'),
    ca: reference.optional().describe("The CA of the endpoint's certificate, as PEM. Default: the public ones."),
    pathStyle: z
      .boolean()
      .optional()
      .describe('Name the bucket in the path, not in the host name. Default: true if there is an endpoint.'),
    serverSideEncryption: z.enum(['AES256', 'aws:kms']).optional().describe('Have the server encrypt what it keeps.'),
    kmsKeyId: line.optional().describe("The key for aws:kms. Default: the server's own."),
  })
  .refine((s3) => !s3.accessKeyId === !s3.secretAccessKey, 'must have both accessKeyId and secretAccessKey, or neither')
  .refine((s3) => !s3.sessionToken || s3.accessKeyId, 'must have accessKeyId beside sessionToken')
  .refine(
    (s3) => !s3.kmsKeyId || s3.serverSideEncryption === 'aws:kms',
    'must have serverSideEncryption: aws:kms beside kmsKeyId',
  );

const storeSpec = z
  .strictObject({
    path: line.optional().describe('A folder on the worker, relative to this file.'),
    s3: s3Spec.optional().describe('A bucket on AWS, or on another server that speaks S3.'),
  })
  .refine(({ path, s3 }) => (path === undefined) !== (s3 === undefined), 'must have exactly one of path and s3');

const encryptionSpec = z
  .strictObject({
    identity: reference.optional().describe('Private keys from age-keygen. Each of them opens every new backup.'),
    recipients: z
      .array(z.string().regex(/^age1[a-z0-9]{58,}$/, 'must be a public key, which begins with age1'))
      .min(1)
      .optional()
      .describe('Public keys to encrypt to as well. With these alone, the worker cannot read its backups.'),
  })
  .refine(({ identity, recipients }) => identity ?? recipients, 'must have identity, recipients or both');

/** Where and in what form snapshots are kept. */
export const storeFields = {
  store: storeSpec.describe('Where snapshots are kept.'),
  compression: z.enum(['gzip', 'none']).optional().describe('How new snapshots are compressed. Default: none.'),
  encryption: encryptionSpec.optional().describe('Encrypt new snapshots with age before they leave the worker.'),
};

export type S3Spec = z.infer<typeof s3Spec>;
export type StoreSpec = z.infer<typeof storeSpec>;
export type EncryptionSpec = z.infer<typeof encryptionSpec>;
export type Storage = z.infer<z.ZodObject<typeof storeFields>>;
