import type * as Sdk from '@aws-sdk/client-s3';
import { findingsOf, RefloatError } from '../../../model/errors.js';
import type { S3Spec } from '../../../model/spec/store.js';
import { parseCertificates } from '../../local/pem.js';
import { resolveReference } from '../../local/references.js';
import { persist } from '../../patience.js';
import { explainS3 } from './failures.js';
import { refuseIfConfined } from '../../local/trust.js';

const FIELD = 'spec.backup.store.s3';
const ATTEMPTS = 4;
/** A transfer under way is worth waiting for, as while a server restarts. */
const OUTAGE_MS = 60_000;
const CONNECT_MS = 4000;
/** How long a connection may carry nothing. */
export const SILENCE_MS = 30_000;

/** A bucket's settings with its secrets in hand. They never leave the activity. */
export interface Access extends Omit<S3Spec, 'accessKeyId' | 'secretAccessKey' | 'sessionToken' | 'ca'> {
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
  ca?: string;
  /** Only where RKE2 or k3s has been told so. */
  skipVerify?: boolean;
}

export async function accessOf({ accessKeyId, secretAccessKey, sessionToken, ca, ...rest }: S3Spec): Promise<Access> {
  const secret = async (reference: S3Spec['ca'], field: string): Promise<string | undefined> => {
    const value = reference && (await resolveReference(reference, `${FIELD}.${field}`)).trim();
    if (value === undefined || /^[!-~]+$/.test(value)) return value;
    throw unresolved(`${FIELD}.${field} is not one word.`, 'Give a file or variable that holds the key alone.');
  };
  const [id, key] = [await secret(accessKeyId, 'accessKeyId'), await secret(secretAccessKey, 'secretAccessKey')];
  const token = await secret(sessionToken, 'sessionToken');
  const authorities = ca && parseCertificates(await resolveReference(ca, `${FIELD}.ca`));
  if (authorities?.length === 0) throw unresolved(`${FIELD}.ca holds no certificate.`, 'Give the CA as PEM.');
  return {
    ...rest,
    credentials: id && key ? { accessKeyId: id, secretAccessKey: key, sessionToken: token } : undefined,
    ca: authorities?.join(''),
  };
}

function unresolved(message: string, remedy: string): RefloatError {
  return new RefloatError({ code: 'REFERENCE_UNRESOLVED', message, remedy });
}

async function connect(access: Access): Promise<Sdk.S3> {
  if (!access.credentials) refuseIfConfined('The bucket has no keys of its own', `Give ${FIELD} keys that may use it.`);
  // The SDK would tell every user of an older Node that it means to drop it.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const { S3 } = await import('@aws-sdk/client-s3');
  const ignore = (): void => undefined;
  // Idle connections are closed, since a worker makes a client for each activity.
  const agent = { keepAlive: true, maxSockets: 64, timeout: SILENCE_MS };
  const client = new S3({
    endpoint: access.endpoint,
    region: access.region ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || 'us-east-1'),
    followRegionRedirects: access.endpoint === undefined,
    forcePathStyle: access.pathStyle ?? access.endpoint !== undefined,
    credentials: access.credentials,
    maxAttempts: ATTEMPTS,
    defaultsMode: 'standard',
    // Many servers know nothing of the SDK's newer checksums.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // The SDK sends such requests through an agent of its own, which lacks the CA.
    expectContinueHeader: false,
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    requestHandler: {
      connectionTimeout: CONNECT_MS,
      socketTimeout: SILENCE_MS,
      httpAgent: agent,
      httpsAgent: { ...agent, ca: access.ca, rejectUnauthorized: !access.skipVerify },
    },
  });
  // A part's MD5 is signed, so neither side need hash it a second time for the signature.
  client.middlewareStack.add(
    (next, { commandName }) =>
      (call) => {
        const { headers } = call.request as { headers: Record<string, string> };
        if (commandName === 'UploadPartCommand') headers['x-amz-content-sha256'] = 'UNSIGNED-PAYLOAD';
        return next(call);
      },
    { step: 'build' },
  );
  return client;
}

/** Calls to one bucket. The SDK retries each, and what still fails is explained. */
export class Bucket {
  private client: Promise<Sdk.S3> | undefined;

  /** `settings` says where its settings come from, for remedies. */
  constructor(
    readonly spec: Pick<S3Spec, 'bucket' | 'endpoint' | 'serverSideEncryption' | 'kmsKeyId'>,
    private readonly access: () => Promise<Access> = () => accessOf(spec),
    private readonly settings = FIELD,
  ) {}

  /** What a request to make an object adds. */
  get encryption(): Pick<Sdk.PutObjectRequest, 'ServerSideEncryption' | 'SSEKMSKeyId'> {
    return { ServerSideEncryption: this.spec.serverSideEncryption, SSEKMSKeyId: this.spec.kmsKeyId };
  }

  /** `what` ends the sentence "Refloat cannot ...". */
  async call<T>(what: string, request: (s3: Sdk.S3, Bucket: string) => Promise<T>): Promise<T> {
    const client = await (this.client ??= this.access().then(connect));
    return request(client, this.spec.bucket).catch((error: unknown) => {
      throw this.explain(what, error);
    });
  }

  /** Repeats a call while the server is out of reach. */
  async throughOutage<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    let failure: unknown;
    const attempt = (): Promise<T> =>
      call().catch((error: unknown) => {
        const findings = findingsOf((failure = error));
        throw new RefloatError(findings, { transient: findings[0]?.code === 'STORE_UNREACHABLE' });
      });
    // As a transient error, it would make the whole activity begin again.
    return persist(attempt, OUTAGE_MS, signal).catch(() => Promise.reject(failure as Error));
  }

  explain(what: string, error: unknown): unknown {
    return explainS3(error, { what, settings: this.settings, ...this.spec });
  }
}
