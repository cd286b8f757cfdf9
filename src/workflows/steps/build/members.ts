import { stillHasData } from '../../../model/build/founding.js';
import { hostOf, isInUse, type Scene } from '../../../model/build/scene.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import { checkIsOurs } from '../../../model/rollout/checks.js';
import { liveClusters } from '../../../model/survey.js';
import type { Operation } from '../../engine/operation.js';
import type { Change } from '../change.js';
import { planKubernetes } from '../nodes/plan.js';
import { planRollout } from '../rollout/plan.js';
import { planCreation, planRestOfCreation } from './create.js';
import { lookAtScene, requireFree } from './scene.js';

export interface MembersChange {
  change?: Change;
  creates: boolean;
}

function needs(option: string, cluster: string, instead: string): RefloatError {
  const message = `--${option} is for ${cluster}.`;
  return new RefloatError({ code: 'NOT_SUPPORTED', message, remedy: instead });
}

function requireOurs(scene: Scene): void {
  const members = scene.sites.filter(({ role }) => role === 'member').flatMap(({ member }) => member ?? []);
  refuseIfAny(checkIsOurs(scene, liveClusters(members, scene.record)[0]));
}

/** The part of `apply` that creates an EtcdCluster, or changes its members. Most specs ask for neither. */
export async function planMembers(operation: Operation<'apply'>): Promise<MembersChange> {
  const { cluster, name } = operation.target;
  const { heal, recreate } = operation.options;
  if (cluster.kind === 'Cluster' && cluster.spec.version && heal === undefined) return planKubernetes(operation);
  const spec = cluster.kind === 'EtcdCluster' ? cluster.spec : undefined;
  if (recreate && spec?.version === undefined)
    throw needs('recreate', 'a cluster with spec.version', 'Apply without it.');
  if (heal !== undefined && spec?.replicas === undefined)
    throw needs('heal', 'an EtcdCluster with spec.replicas', `Set that, or run \`refloat member replace ${heal}\`.`);
  if (heal !== undefined) operation.seat(heal);
  if ((spec?.version ?? spec?.replicas ?? spec?.extraArgs ?? heal) === undefined) return { creates: false };

  const scene = await lookAtScene(operation);
  const used = scene.sites.filter((site) => site.role !== 'spare' && isInUse(site));
  if (used.length === 0 && spec?.version !== undefined && heal === undefined)
    return { change: await planCreation(operation, scene), creates: true };

  await requireFree(operation, scene, scene.sites.map(hostOf));
  if (scene.record?.founding && !recreate) return { change: planRestOfCreation(operation, scene), creates: true };
  requireOurs(scene);
  if (recreate) throw new RefloatError(stillHasData(name, used.map(hostOf)));
  return { change: await planRollout(operation, scene), creates: false };
}
