import { quoted } from '../../model/documents/suggest.js';
import { assemble, type Assembly } from '../../model/management/assembly.js';
import { failsBy, type Verdict } from '../../model/management/conditions.js';
import { pausedBy } from '../../model/management/family.js';
import {
  hasPauseMark,
  isBeingDeleted,
  type ClusterObject,
  type RequestObject,
} from '../../model/management/objects.js';
import { pausedVerdict } from '../../model/management/readiness.js';
import type { Context } from './context.js';

/** The cluster that an EtcdSnapshot or an EtcdRestore is for. */
export interface RequestTarget extends Assembly {
  cluster?: ClusterObject;
  paused?: Verdict;
  /** Why nothing can be started. */
  held?: Verdict;
}

export function targetOf(context: Context, request: RequestObject): RequestTarget {
  const { kind, name } = request.spec.clusterRef;
  const view = context.resources.cache.view(request.metadata.namespace);
  const cluster = view.get(kind, name);
  const missing = {
    code: 'CLUSTER_UNKNOWN',
    message: `The ${kind} ${quoted(name)} ${cluster ? 'is being deleted' : 'does not exist'}.`,
    remedy: 'Create it in the same namespace, and this clears by itself.',
  } as const;
  if (cluster === undefined)
    return { documents: [], digest: '', findings: [missing], lacking: [], held: failsBy([missing]) };

  const assembly = assemble(cluster, view, context.confinement);
  const findings = isBeingDeleted(cluster) ? [missing] : assembly.findings;
  const pauser = hasPauseMark(request) ? request : pausedBy(cluster, view);
  const paused = pauser && pausedVerdict(pauser);
  return { ...assembly, findings, cluster, paused, held: findings.length > 0 ? failsBy(findings) : paused };
}
