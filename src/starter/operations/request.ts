import type { WorkflowStartOptions } from '@temporalio/client';
import { canonicalJson } from '../../model/digest.js';
import type { OperationInput, OperationKind } from '../../model/operation.js';
import { shortDigest } from '../runner/registry.js';

/** These say how a request is carried out, and not what it asks for. */
const INCIDENTAL_OPTIONS = ['yes', 'takeOver', 'timeouts', 'startedBy'];

/** The same command gives the same id, and so finds its own open operation. */
export function workflowIdOf(kind: OperationKind, { cluster, documents, options }: OperationInput): string {
  const essentials = Object.entries(options)
    .filter(([name, value]) => !INCIDENTAL_OPTIONS.includes(name) && value !== false)
    .map(([name, value]) => [name, Array.isArray(value) ? [...new Set(value)].sort() : value] as const);
  const request = canonicalJson({ documents, options: Object.fromEntries(essentials) });
  return `${cluster?.slice(0, 63) ?? 'hosts'}-${kind}-${shortDigest(request)}`;
}

export function startOptionsOf(
  kind: OperationKind,
  input: OperationInput,
): Omit<WorkflowStartOptions, 'workflowId' | 'taskQueue'> {
  return {
    args: [input],
    staticSummary: `${kind} of ${input.cluster ?? 'hosts'}`,
    // A task that dies with its worker is lost for this long.
    workflowTaskTimeout: '5s',
  };
}
