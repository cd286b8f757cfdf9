import { Context } from '@temporalio/activity';
import { ApplicationFailure, WorkflowNotFoundError } from '@temporalio/common';
import { HEAL_MEMO, healWorkflowId, type Heal, type LastHeal } from '../../model/health/heal.js';

/** Temporal remembers the cluster's latest heal, whichever worker or run began it. */
export async function lastHeal(cluster: string): Promise<LastHeal | undefined> {
  const { workflow } = Context.current().client;
  try {
    const { workflowId, runId, status, closeTime, memo } = await workflow.getHandle(healWorkflowId(cluster)).describe();
    const heal = memo?.[HEAL_MEMO] as Heal;
    if (closeTime === undefined) return heal;
    const ended = (code: string): LastHeal => ({ ...heal, ended: { at: closeTime.getTime(), code } });
    if (status.name === 'COMPLETED') return ended('OK');
    const { cause } = (await workflow.result(workflowId, runId).catch((error: unknown) => error)) as Error;
    return ended((cause instanceof ApplicationFailure && cause.type) || 'OPERATION_ABANDONED');
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}
