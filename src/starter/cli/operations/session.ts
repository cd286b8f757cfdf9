import type { Client } from '@temporalio/client';
import { findService, type Service } from '../../temporal/service.js';
import type { TemporalFlags } from '../options.js';
import { note } from '../output.js';

export interface Session {
  service: Service;
  client: Client;
}

/** The client's code loads while the server starts. */
export async function openSession(flags: TemporalFlags, starting = findService(flags, note)): Promise<Session> {
  const [service, { connectClient }] = await Promise.all([starting, import('../../temporal/client.js')]);
  return { service, client: await connectClient(service) };
}
