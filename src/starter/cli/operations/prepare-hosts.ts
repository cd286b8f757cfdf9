import { hostsBesides } from '../../../model/documents/selection.js';
import { checkDocuments, resolveTarget } from '../../../model/documents/target.js';
import type { OperationInput, OperationKind } from '../../../model/operation.js';

const KINDS_WITH_WORKERS: OperationKind[] = ['restore', 'undo'];

/** Asks about host keys and passphrases now, since a runner has no terminal. */
export async function prepareHosts(
  kind: OperationKind,
  { cluster, documents, options }: OperationInput,
): Promise<void> {
  const { prepareSshAccess } = await import('../ssh-prompts.js');
  const without = ('without' in options && options.without) || [];
  const { hosts, workers } = resolveTarget(checkDocuments(documents), cluster);
  await prepareSshAccess(hostsBesides([...hosts, ...(KINDS_WITH_WORKERS.includes(kind) ? workers : [])], without));
}
