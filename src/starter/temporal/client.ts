import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
} from '@temporalio/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, RefloatError } from '../../model/errors.js';
import { whoAmI } from '../../activities/local/who.js';
import type { Service } from './service.js';
import { embeddedPaths } from './settings.js';

const NOT_FOUND = 5;
/** Cancelled, unknown, deadline exceeded, resource exhausted, aborted, internal and unavailable. */
const OUTAGE_CODES = [1, 2, 4, 8, 10, 13, 14];
const ANSWER_LIMIT_MS = { embedded: 30_000, outside: 8000 };

export function grpcErrorOf(error: unknown): { code: number; details: string } | undefined {
  if (isGrpcServiceError(error)) return error;
  return error instanceof Error ? grpcErrorOf(error.cause) : undefined;
}

export function isOutage(error: unknown): boolean {
  return OUTAGE_CODES.includes(grpcErrorOf(error)?.code ?? 0);
}

/** Repeats a call until Temporal is there to answer it. */
export async function throughOutages<Result>(call: () => Promise<Result>, onOutage?: () => void): Promise<Result> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!isOutage(error)) throw error;
      onOutage?.();
      await sleep(250);
    }
  }
}

export function explainTemporalError(error: unknown, { connection, namespace, isEmbedded }: Service): RefloatError {
  const { code, details = messageOf(error) } = grpcErrorOf(error) ?? {};
  const reason = details.replace(/\s*Resolution note:\s*$/, '').replace(/[.\s]+$/, '');
  const orLocal = 'or add --local to use the embedded server.';
  const seeLog = `See ${embeddedPaths.log}, and try again.`;
  if (code === NOT_FOUND) {
    return new RefloatError({
      code: 'TEMPORAL_NAMESPACE_MISSING',
      message: `Temporal at ${connection.address} has no namespace ${namespace}.`,
      remedy: `Create it, correct TEMPORAL_NAMESPACE, ${orLocal}`,
    });
  }
  if (code !== undefined && !isOutage(error)) {
    return new RefloatError({
      code: 'TEMPORAL_REFUSED',
      message: `Temporal at ${connection.address} refused the request: ${reason}.`,
      remedy: isEmbedded ? seeLog : `Check TEMPORAL_API_KEY and the client certificate, ${orLocal}`,
    });
  }
  return new RefloatError({
    code: 'TEMPORAL_UNREACHABLE',
    message: `Temporal at ${connection.address} does not answer: ${reason}.`,
    remedy: isEmbedded ? seeLog : `Check TEMPORAL_ADDRESS and the TEMPORAL_TLS variables, ${orLocal}`,
  });
}

/** Connects, and proves that the namespace can be used. */
export async function connectClient(service: Service): Promise<Client> {
  const { namespace, isEmbedded } = service;
  const limit = ANSWER_LIMIT_MS[isEmbedded ? 'embedded' : 'outside'];
  try {
    const connection = Connection.lazy({
      ...service.connection,
      connectTimeout: limit,
      interceptors: [makeGrpcRetryInterceptor(defaultGrpcRetryOptions({ maxAttempts: isEmbedded ? 6 : 3 }))],
      channelArgs: {
        'grpc.initial_reconnect_backoff_ms': 200,
        'grpc.max_reconnect_backoff_ms': 1000,
        'grpc.enable_http_proxy': isEmbedded ? 0 : 1,
      },
    });
    await connection.withDeadline(Date.now() + limit, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
    return new Client({ connection, namespace, identity: whoAmI() });
  } catch (error) {
    throw explainTemporalError(error, service);
  }
}
