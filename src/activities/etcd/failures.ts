import { messageOf, RefloatError } from '../../model/errors.js';

/** The member that a failure is about. */
export interface Place {
  host: string;
  url: string;
}

const ACCESS_REFUSED =
  /user name is empty|permission denied|user (name )?not found|authentication failed|expired token|auth store is old/;
/** Refusals that etcd lifts by itself, and outcomes that are unknown. */
const WAIT_IT_OUT =
  /unhealthy cluster|in sync with leader|not enough started|timed out|no leader|leader changed|not leader|too many requests|future revision|server stopped|request cancelled|not capable/;
const SILENT = 'it is silent';
const TLS_TROUBLE = /certificate|\bSSL\b|\bTLS\b.*alert|ERR_TLS|ERR_SSL|CERT_|self.signed/i;

/** gRPC's message without its wrapping, or OpenSSL's without its source position. */
export function reasonOf(error: unknown): string {
  return messageOf(error)
    .replace(/^[0-9]+ [A-Z_]+: (etcdserver: |auth: )?/, '')
    .replace(/^No connection established\. Last error: (Error[^:]*: )?/, '')
    .replace(/^.*:SSL routines:[^:]*:([^:]+):.*$/s, '$1')
    .replace(/(\. Resolution note:.*|,name resolution.*|\s*\([0-9-]+T[^)]*\).*)$/s, '')
    .replace(/[.\s]+$/, '');
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof RefloatError && error.findings[0]?.code === code;
}

export function says(error: unknown, fragment: string): boolean {
  return error instanceof RefloatError && messageOf(error).includes(fragment);
}

export function isSilence(error: unknown): boolean {
  return hasCode(error, 'ETCD_DOWN') && says(error, SILENT);
}

export function etcdDown({ host, url }: Place, reason: string): RefloatError {
  return new RefloatError(
    {
      code: 'ETCD_DOWN',
      host,
      message: `etcd does not answer at ${url}: ${reason}.`,
      remedy: 'Check that it is running, and read its log. A member that has just started waits for a quorum.',
    },
    { transient: true },
  );
}

export function tlsFailed({ host, url }: Place, reason: string): RefloatError {
  return new RefloatError({
    code: 'ETCD_TLS_FAILED',
    host,
    message: `TLS to etcd at ${url} failed: ${reason}.`,
    remedy: "Renew what has expired, or give a working ca, cert and key in the cluster's spec.client.",
  });
}

export function authFailed({ host, url }: Place, reason: string): RefloatError {
  return new RefloatError({
    code: 'ETCD_AUTH_FAILED',
    host,
    message: `etcd at ${url} refuses access: ${reason}.`,
    remedy:
      "In the cluster's spec.client, give the username and password, or the cert and key, of a user with the root " +
      "role. After a restore, the users are the snapshot's.",
  });
}

export function etcdBusy({ host }: Place, action: string, reason: string): RefloatError {
  return new RefloatError(
    {
      code: 'ETCD_BUSY',
      host,
      message: `etcd cannot ${action} yet: ${reason}.`,
      remedy: 'Try again shortly. If it lasts, see with `refloat status` whether every member is up.',
    },
    { transient: true },
  );
}

export function etcdRefused({ host }: Place, action: string, reason: string): RefloatError {
  return new RefloatError({
    code: 'ETCD_REFUSED',
    host,
    message: `etcd refused to ${action}: ${reason}.`,
    remedy: 'See the members and their alarms with `refloat status`.',
  });
}

export interface CallContext {
  /** Completes "etcd refused to …". */
  action: string;
  /** The user, by password or by certificate. */
  user?: string;
  /** Why no client certificate was offered, when none was. */
  noCertificate?: string;
}

/** Sorts what a gRPC call threw. etcd3 drops the status code, but it begins the message. */
export function explainFailure(error: unknown, place: Place, context: CallContext): RefloatError {
  if (error instanceof RefloatError) return error;
  const message = messageOf(error);
  const reason = reasonOf(error);

  if (/^[0-9]+ [A-Z_]+: (etcdserver|auth|mvcc|membership): /.test(message)) {
    if (ACCESS_REFUSED.test(reason)) return authFailed(place, accessReason(reason, context.user));
    return (WAIT_IT_OUT.test(reason) ? etcdBusy : etcdRefused)(place, context.action, reason);
  }
  // Only a handshake counts. OpenSSL also has words for a connection that is cut later.
  const neverConnected = message.includes('No connection established') && !/disconnected|unexpected eof/.test(message);
  if (neverConnected && TLS_TROUBLE.test(message)) return tlsFailed(place, tlsReason(reason, context));
  if (/^[0-9]+ (UNIMPLEMENTED|INVALID_ARGUMENT)/.test(message)) return etcdRefused(place, context.action, reason);
  return etcdDown(place, /deadline exceeded/i.test(message) ? SILENT : `the connection broke (${reason})`);
}

function accessReason(reason: string, user: string | undefined): string {
  if (user === undefined || /name is empty/.test(reason)) return 'authentication is on, and no user was given';
  const who = JSON.stringify(user);
  if (/permission denied/.test(reason)) return `the user ${who} does not have the root role`;
  if (/not found/.test(reason)) return `it has no user ${who}`;
  return /authentication failed/.test(reason) ? `there is no user ${who} with that password` : reason;
}

function tlsReason(reason: string, { noCertificate }: CallContext): string {
  if (/wrong version number|packet length too long/.test(reason)) return 'it does not speak TLS there';
  if (!/alert/.test(reason)) return `its certificate cannot be trusted (${reason})`;
  return noCertificate === undefined
    ? `it does not accept the client certificate (${reason})`
    : `it wants a client certificate, and ${noCertificate}`;
}
