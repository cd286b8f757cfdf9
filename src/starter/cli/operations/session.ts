import type { Client } from '@temporalio/client';
import { RefloatError } from '../../../model/errors.js';
import type { Service } from '../../temporal/service.js';

export interface Session {
  service: Service;
  client: Client;
}

/** Connects to Temporal, and explains whatever Temporal fails at meanwhile. Its client loads while the server starts. */
export async function withSession<Result>(
  starting: Promise<Service>,
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const [service, temporal] = await Promise.all([starting, import('../../temporal/client.js')]);
  try {
    return await use({ service, client: await temporal.connectClient(service) });
  } catch (error) {
    const isTemporals = !(error instanceof RefloatError) && temporal.grpcErrorOf(error);
    throw isTemporals ? temporal.explainTemporalError(error, service) : error;
  }
}
