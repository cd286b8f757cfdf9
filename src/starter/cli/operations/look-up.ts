import type { WorkflowHandle } from '@temporalio/client';
import { existsSync } from 'node:fs';
import { findOperation, noSuchOperation, type Operation } from '../../operations/operation.js';
import { usesEmbedded } from '../../temporal/service.js';
import { embeddedPaths } from '../../temporal/settings.js';
import type { TemporalFlags } from '../options.js';
import { openSession, type Session } from './session.js';

/** The operation that an `ops` command is about. */
export interface Subject {
  session: Session;
  operation: Operation;
  handle: WorkflowHandle;
}

/** There is then no reason to start a server, let alone to download one. */
export function hasNeverRun(flags: TemporalFlags): boolean {
  return usesEmbedded(flags) && !existsSync(embeddedPaths.database);
}

export async function lookUp(
  id: string | undefined,
  flags: TemporalFlags,
  { orNewest = false } = {},
): Promise<Subject> {
  if (hasNeverRun(flags)) throw noSuchOperation(id);
  const session = await openSession(flags);
  const operation = await findOperation(session.client, id, { orNewest });
  return { session, operation, handle: session.client.workflow.getHandle(operation.workflowId, operation.runId) };
}
