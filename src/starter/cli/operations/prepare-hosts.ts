import { checkDocuments, resolveTarget } from '../../../model/documents/target.js';
import type { OperationInput } from '../../../model/operation.js';

/** Asks about host keys and passphrases now, since a runner has no terminal. */
export async function prepareHosts({ cluster, documents, options }: OperationInput): Promise<void> {
  const { prepareSshAccess } = await import('../ssh-prompts.js');
  const without = ('without' in options && options.without) || [];
  const { hosts } = resolveTarget(checkDocuments(documents), cluster);
  await prepareSshAccess(hosts.filter(({ metadata }) => !without.includes(metadata.name)));
}
