import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/common';
import type { HolderState, Permit } from '../../model/permit.js';
import { durable, type Activity } from './durable.js';

export interface TemporalActivities {
  askAfterHolder: Activity<Permit, HolderState>;
}

export const temporalActivities: TemporalActivities = {
  // A run id is unique across services, so a run that is found here is the holder.
  askAfterHolder: durable(async ({ workflowId, runId }) => {
    try {
      const { status } = await Context.current().client.workflow.getHandle(workflowId, runId).describe();
      return status.name === 'RUNNING' ? 'running' : 'ended';
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) Context.current().log.warn('Cannot ask after a holder', { error });
      return 'unknown';
    }
  }),
};
