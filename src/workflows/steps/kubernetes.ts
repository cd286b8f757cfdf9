import type { ApiContact } from '../../model/contact.js';
import type { Server } from '../../model/survey.js';
import { allOf } from '../engine/failures.js';
import type { Operation } from '../engine/operation.js';
import type { HeldCluster } from '../held-cluster.js';
import { untilStarted } from './start-members.js';

/** Nothing for a server with no API. */
export function apiContact(operation: Operation, { host, kubernetes }: Server): ApiContact | undefined {
  const api = kubernetes?.settings.api;
  return api && { ...operation.seat(host), api };
}

/** Waits until each of these servers that has an API server is ready, and can read a Secret. */
export async function awaitApis({ operation }: HeldCluster, servers: Server[]): Promise<void> {
  const waitMs = operation.timeouts.start;
  await allOf(
    servers.flatMap((server) => {
      const contact = apiContact(operation, server);
      if (contact === undefined) return [];
      const step = operation.step('wait for the API server', { host: server.host, ...untilStarted(operation) });
      return step.awaitApi({ ...contact, log: operation.distribution.apiLog?.(server), waitMs });
    }),
  );
}
