import { ScheduleNotFoundError, WorkflowNotFoundError } from '@temporalio/client';

/** For `catch`, where a workflow or a schedule that Temporal does not know is as good as none. */
export function unlessGone(error: unknown): undefined {
  if (error instanceof ScheduleNotFoundError || error instanceof WorkflowNotFoundError) return undefined;
  throw error;
}
