import { typeOf, type DecodedObject } from './objects.js';

const OTHERS = '*';

/** What an object needs comes before it. Whatever could refuse the others, or call a service that is not back, is last. */
const STAGES = [
  'CustomResourceDefinition Namespace',
  'StorageClass PriorityClass RuntimeClass IngressClass CSIDriver PersistentVolume',
  'ServiceAccount Role ClusterRole ConfigMap NetworkPolicy',
  'Secret RoleBinding ClusterRoleBinding PersistentVolumeClaim Service',
  'Endpoints EndpointSlice ControllerRevision ReplicaSet ReplicationController Job Pod',
  'Deployment StatefulSet DaemonSet CronJob',
  OTHERS,
  'LimitRange ResourceQuota APIService',
  'MutatingWebhookConfiguration ValidatingWebhookConfiguration MutatingAdmissionPolicyBinding ValidatingAdmissionPolicyBinding',
].map((types) => types.split(' '));

function stageOf(object: DecodedObject): number {
  const among = (type: string): number => STAGES.findIndex((types) => types.includes(type));
  const own = among(typeOf(object));
  return own === -1 ? among(OTHERS) : own;
}

/** Its controller would make a blank claim or a new password in place of one that is missing. */
export function fillsGaps(object: DecodedObject): boolean {
  const stage = STAGES[stageOf(object)]!;
  return ['Pod', 'Deployment', OTHERS].some((type) => stage.includes(type));
}

/**
 * Waves of objects, each of which may be created at once. Within a stage, what is owned comes before its owner: an owner
 * that came first would have its controller make new ones, such as a Secret with another password.
 */
export function inWaves<Holder extends { object: DecodedObject }>(holders: Holder[]): Holder[][] {
  const byUid = new Map(holders.map(({ object }) => [object.metadata.uid, object]));
  const depths = new Map<DecodedObject, number>();
  const depthOf = (object: DecodedObject): number => {
    if (!depths.has(object)) {
      // Owners may form a ring.
      depths.set(object, 0);
      const owners = (object.metadata.ownerReferences ?? []).flatMap(({ uid }) => byUid.get(uid) ?? []);
      depths.set(object, Math.max(0, ...owners.map((owner) => depthOf(owner) + 1)));
    }
    return depths.get(object)!;
  };

  const ranked = holders.map((holder) => ({ holder, stage: stageOf(holder.object), depth: depthOf(holder.object) }));
  ranked.sort((a, b) => a.stage - b.stage || b.depth - a.depth);
  const waves: Holder[][] = [];
  ranked.forEach(({ holder, stage, depth }, index) => {
    const before = ranked[index - 1];
    if (before?.stage === stage && before.depth === depth) waves.at(-1)!.push(holder);
    else waves.push([holder]);
  });
  return waves;
}

export function byDependency<Holder extends { object: DecodedObject }>(holders: Holder[]): Holder[] {
  return inWaves(holders).flat();
}
