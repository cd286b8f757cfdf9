import { hostsBesides } from '../../../model/documents/selection.js';
import { checkDocuments, resolveTarget } from '../../../model/documents/target.js';
import { clusterIfAny, FAULTS_OF_THE_LIST, listFor } from '../../../model/hardware/list-checks.js';
import type { OperationInput, OperationKind } from '../../../model/operation.js';
import type { Host } from '../../../model/resources.js';
import type { PooledTarget } from '../../../model/spares.js';

const KINDS_WITH_WORKERS: OperationKind[] = ['restore', 'undo', 'certsRenew', 'apply', 'deleteCluster'];

function leaverOf(kind: OperationKind, options: OperationInput['options']): string | undefined {
  return 'host' in options && (kind === 'memberRemove' || 'with' in options) ? options.host : undefined;
}

/** A host that is being removed is probably dead, as a spare may be, and is not waited for. */
const impatient = (host: Host): Host => ({
  ...host,
  spec: { ...host.spec, ssh: { ...host.spec.ssh, connectTimeout: '2s' } },
});

function hostsToLogInTo(kind: OperationKind, { cluster, documents, options }: OperationInput): Host[] {
  if (kind === 'hardwareCheck') {
    const listed = checkDocuments(documents, FAULTS_OF_THE_LIST);
    return listFor(clusterIfAny(listed, cluster), listed).hosts;
  }
  const without = ('without' in options && options.without) || [];
  const { hosts, workers, pool }: PooledTarget = resolveTarget(checkDocuments(documents), cluster);
  const mayBeDead = [leaverOf(kind, options), ...(pool?.candidates ?? [])];
  const servers = hosts.map((host) => (mayBeDead.includes(host.metadata.name) ? impatient(host) : host));
  return hostsBesides([...servers, ...(KINDS_WITH_WORKERS.includes(kind) ? workers : [])], without);
}

/** Asks about host keys and passphrases now, since a runner has no terminal. */
export async function prepareHosts(kind: OperationKind, input: OperationInput): Promise<void> {
  const { prepareSshAccess } = await import('../ssh-prompts.js');
  await prepareSshAccess(hostsToLogInTo(kind, input));
}
