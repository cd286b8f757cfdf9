import { messageOf, RefloatError, type Finding } from '../../../model/errors.js';
import { systemCode } from '../../snapshots/errors.js';

interface Call {
  what: string;
  bucket: string;
  endpoint?: string;
  settings: string;
}

const BAD_KEYS = /InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken|TokenRefreshRequired/;
const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;

export function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}

const nameOf = (error: unknown): string => (error instanceof Error ? error.name : '');

/** Google Cloud Storage says so with the status 400. */
export const isNotImplemented = (error: unknown): boolean =>
  statusOf(error) === 501 || nameOf(error) === 'NotImplemented';

/** For `catch`: turns "there is no such object or upload" into undefined. A missing bucket stays an error. */
export function ifAbsent(error: unknown): undefined {
  if (['NoSuchKey', 'NotFound', 'NoSuchUpload'].includes(nameOf(error))) return undefined;
  throw error;
}

function diagnose(error: unknown, { bucket, settings }: Call): [Finding['code'], cause: string, remedy: string] {
  const [name, status, code = ''] = [nameOf(error), statusOf(error), systemCode(error)];
  const said = `${name}: ${messageOf(error).split('\n')[0]?.replace(/\.$/, '')}`;
  if (name === 'CredentialsProviderError') {
    const remedy = `Set the keys in ${settings}, or give the worker AWS credentials.`;
    return ['STORE_CREDENTIALS_MISSING', 'no credentials were found', remedy];
  }
  if (name === 'NoSuchBucket') {
    return ['STORE_BUCKET_MISSING', `there is no bucket ${bucket}`, `Create it, or correct its name in ${settings}.`];
  }
  if (name === 'RequestTimeTooSkewed') {
    return ['STORE_REFUSED', "this machine's clock is too far from the server's", 'Set the clocks.'];
  }
  // These answers may repeat a key.
  if (BAD_KEYS.test(name)) {
    return ['STORE_REFUSED', `the credentials were refused (${name})`, `Check the keys and the region in ${settings}.`];
  }
  if (status === 507 || /Quota|StorageFull|InsufficientStorage/.test(name)) {
    return ['STORE_FULL', `there is no room left (${said})`, 'Free some space, as with `refloat snapshot delete`.'];
  }
  if (name === 'InvalidObjectState') {
    return ['STORE_REFUSED', 'it is archived', "Bring it back from the archive with the provider's tools."];
  }
  if (status === 401 || status === 403) {
    const remedy = `Check the keys in ${settings}, and that they may list, get, put and delete there.`;
    return ['STORE_REFUSED', `access was denied (${name})`, remedy];
  }
  if (UNTRUSTED.test(code)) {
    const remedy = `Give its CA in ${settings}, and an endpoint that the certificate names.`;
    return ['STORE_UNTRUSTED', `its certificate is not trusted (${messageOf(error)})`, remedy];
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL')) {
    return ['STORE_UNUSABLE', 'it does not speak TLS', `Check the endpoint's scheme and port in ${settings}.`];
  }
  if (status === undefined || status === 429 || (status >= 500 && status !== 501)) {
    const cause =
      status === undefined ? `it does not answer (${code || messageOf(error)})` : `it keeps failing (${said})`;
    return ['STORE_UNREACHABLE', cause, `Check the server, the network, and the endpoint in ${settings}.`];
  }
  const remedy = `Check the endpoint, the region and the server-side encryption in ${settings}.`;
  return ['STORE_UNUSABLE', `it answered ${status} (${said})`, remedy];
}

export function explainS3(error: unknown, call: Call): unknown {
  if (error instanceof RefloatError || nameOf(error) === 'AbortError') return error;
  const [code, cause, remedy] = diagnose(error, call);
  const message = `Refloat cannot ${call.what} at ${call.endpoint ?? 'AWS'}: ${cause}.`;
  return new RefloatError({ code, message, remedy });
}
