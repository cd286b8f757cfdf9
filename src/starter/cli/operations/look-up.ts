import { existsSync } from 'node:fs';
import type { WorkflowHandle } from '@temporalio/client';
import { findOperation, noSuchOperation, type Operation } from '../../operations/operation.js';
import { findService, usesEmbedded } from '../../temporal/service.js';
import { embeddedPaths } from '../../temporal/settings.js';
import type { CommonFlags, TemporalFlags } from '../flags/common.js';
import { note } from '../output.js';
import { type Session, withSession } from './session.js';

export interface OpsFlags extends CommonFlags, TemporalFlags {
  all?: boolean;
  yes?: boolean;
  detach?: boolean;
}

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

export async function withOperation(
  id: string | undefined,
  flags: OpsFlags,
  act: (subject: Subject, flags: OpsFlags) => Promise<void>,
  { orNewest = false } = {},
): Promise<void> {
  if (hasNeverRun(flags)) throw noSuchOperation(id);
  await withSession(findService(flags, note), async (session) => {
    const operation = await findOperation(session.client, id, { orNewest });
    const handle = session.client.workflow.getHandle(operation.workflowId, operation.runId);
    await act({ session, operation, handle }, flags);
  });
}
