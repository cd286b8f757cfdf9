import type { OperationInput, OperationKind } from '../../model/operation.js';
import { shortDigest } from '../runner/registry.js';

/** These say how a request is carried out, and not what it asks for. */
const INCIDENTAL_OPTIONS = ['yes', 'takeOver', 'timeouts', 'startedBy'];

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The same command gives the same id, and so finds its own open operation. */
export function workflowIdOf(kind: OperationKind, { cluster, documents, options }: OperationInput): string {
  const essentials = Object.entries(options)
    .filter(([name, value]) => !INCIDENTAL_OPTIONS.includes(name) && value !== false)
    .map(([name, value]) => [name, Array.isArray(value) ? [...new Set(value)].sort() : value] as const);
  const request = JSON.stringify({ documents, options: Object.fromEntries(essentials) }, sortKeys);
  return `${cluster?.slice(0, 63)}-${kind}-${shortDigest(request)}`;
}
