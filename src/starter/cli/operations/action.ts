import type { OperationKind } from '../../../model/operation.js';
import { workflowOptions, type ChangeFlags } from '../flags/common.js';

/** The action of a command that takes `[cluster]`, and whose own flags are its workflow's options. */
export function running(kind: OperationKind): (cluster: string | undefined, flags: ChangeFlags) => Promise<void> {
  return async (cluster, flags) => {
    const { runOperation } = await import('./run.js');
    await runOperation(kind, cluster, flags, workflowOptions(flags));
  };
}
