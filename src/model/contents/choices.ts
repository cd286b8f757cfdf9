// What a partial restore does with each object, given how the cluster stands.
import { canonicalJson } from '../digest.js';
import type { Finding } from '../errors.js';
import { hasCondition } from '../kube-object.js';
import type { Resource } from './items.js';
import { typeOf, type DecodedObject } from './objects.js';
import { MARKS, portable } from './portable.js';

export interface Candidate {
  /** KIND/NAMESPACE/NAME. */
  name: string;
  plural: string;
  /** As the snapshot has it. */
  object: DecodedObject;
  /** Not chosen, but needed by something that was: a Namespace, a definition or a volume. */
  isDependency?: boolean;
  live?: DecodedObject;
}

export interface Choice extends Candidate {
  action: 'create' | 'overwrite' | 'keep' | 'skip';
  /** Of the last two, where it is not simply that the object exists. */
  reason?: string;
  /** For a claim: its volume is there, comes back from the snapshot, or was deleted with it. */
  volume?: 'existing' | 'restored' | 'lost';
}

export interface Intent {
  operation: string;
  overwrite: boolean;
}

const REMADE = 'made again by Kubernetes';
const NEVER_RESTORED = `CertificateSigningRequest CSINode CSIStorageCapacity Event IPAddress Lease LeaseCandidate Node
  ResourceSlice VolumeAttachment`.split(/\s+/);
/** Their specs cannot be changed, and replacing one would stop a pod or cut a volume loose. */
const NEVER_OVERWRITTEN = ['Pod', 'Job', 'PersistentVolume', 'PersistentVolumeClaim'];
/** Beside a live controller, an old one of these would start pods of an old version. */
const ONLY_WITH_CONTROLLER = ['ReplicaSet', 'ControllerRevision', 'Job'];
const CLAIM = 'PersistentVolumeClaim';

/** Known from the key alone, so that these need not be decoded. */
export function describesThePresent({ kind = '', folder }: Resource): boolean {
  return NEVER_RESTORED.includes(kind) && !folder.includes('.');
}

const controllerOf = ({ metadata }: DecodedObject): string | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller)?.uid;

function whySkipped(object: DecodedObject): string | undefined {
  const { name, namespace, deletionTimestamp, labels = {} } = object.metadata;
  const type = typeOf(object);
  if (deletionTimestamp) return 'already being deleted in the snapshot';
  const hasEnded = type === 'Pod' && ['Succeeded', 'Failed'].includes(object.status?.phase ?? '');
  if (hasEnded || (type === 'Job' && hasCondition(object, 'Complete', 'Failed')))
    return 'finished, and would run again';
  const isRemade =
    (['Pod', 'EndpointSlice'].includes(type) && controllerOf(object) !== undefined) ||
    (type === 'Endpoints' && labels['endpoints.kubernetes.io/managed-by'] !== undefined) ||
    (['Endpoints', 'EndpointSlice'].includes(type) && `${namespace}/${name}` === 'default/kubernetes') ||
    (type === 'ConfigMap' && name === 'kube-root-ca.crt');
  return isRemade ? REMADE : undefined;
}

/** An earlier attempt's work counts as this one's, so that a repeat chooses and reports the same. */
export function isDoneBy(operation: string, live: DecodedObject | undefined): boolean {
  return [MARKS.created, MARKS.overwritten].some((mark) => live?.metadata.annotations?.[mark] === operation);
}

function chooseAlone(candidate: Candidate, { operation, overwrite }: Intent, isInNewNamespace: boolean): Choice {
  const { object, live, isDependency } = candidate;
  const marks = live?.metadata.annotations ?? {};
  if (marks[MARKS.created] === operation) return { ...candidate, action: 'create' };
  if (marks[MARKS.overwritten] === operation) return { ...candidate, action: 'overwrite' };
  const reason = whySkipped(object);
  if (reason) return { ...candidate, action: 'skip', reason };
  if (!live || (isInNewNamespace && comesWithNamespace(object))) return { ...candidate, action: 'create' };
  if (live.metadata.deletionTimestamp) return { ...candidate, action: 'keep', reason: 'being deleted now' };
  if (!overwrite || isDependency || canonicalJson(portable(live)) === canonicalJson(portable(object)))
    return { ...candidate, action: 'keep' };
  if (NEVER_OVERWRITTEN.includes(typeOf(object))) return { ...candidate, action: 'keep', reason: 'never overwritten' };
  return { ...candidate, action: 'overwrite' };
}

/** Kubernetes makes a blank one with each namespace, which must not stand in the way of the saved one. */
export function comesWithNamespace(object: DecodedObject): boolean {
  return typeOf(object) === 'ServiceAccount' && object.metadata.name === 'default';
}

/** Its provisioner deletes the disk before the object, so the object would come back with nothing behind it. */
function wentWithItsClaim({ spec, metadata }: DecodedObject): boolean {
  const isProvisioned = metadata.annotations?.['pv.kubernetes.io/provisioned-by'] !== undefined;
  return isProvisioned && spec?.persistentVolumeReclaimPolicy === 'Delete';
}

function withVolume(claim: Choice, volume: Choice | undefined): Choice {
  const { name, namespace } = claim.object.metadata;
  if (volume?.action === 'create' && !(volume.isDependency && wentWithItsClaim(volume.object)))
    return { ...claim, volume: 'restored' };
  const live = volume?.live;
  if (!live || live.metadata.deletionTimestamp) return { ...claim, volume: 'lost' };
  const holder = live.spec?.claimRef;
  if (holder && (holder.name !== name || holder.namespace !== namespace)) {
    const reason = `its volume ${live.metadata.name} now belongs to ${holder.namespace}/${holder.name}`;
    return { ...claim, action: 'skip', reason };
  }
  const isGoing = wentWithItsClaim(live) && ['Released', 'Failed'].includes(live.status?.phase ?? '');
  return { ...claim, volume: isGoing ? 'lost' : 'existing' };
}

/** The names of the cluster-wide objects that must be there first. */
export function needsOf({ object, plural }: Pick<Candidate, 'object' | 'plural'>): { type: string; name: string }[] {
  const type = typeOf(object);
  const { namespace } = object.metadata;
  const volume = type === CLAIM ? object.spec?.volumeName : undefined;
  return [
    ...(namespace ? [{ type: 'Namespace', name: namespace }] : []),
    ...(type.includes('.') ? [{ type: 'CustomResourceDefinition', name: plural + type.slice(type.indexOf('.')) }] : []),
    ...(volume ? [{ type: 'PersistentVolume', name: volume }] : []),
  ];
}

export function choose(candidates: Candidate[], intent: Intent): Choice[] {
  const isNew = ({ live }: Candidate): boolean =>
    !live || live.metadata.annotations?.[MARKS.created] === intent.operation;
  const newNamespaces = new Set(
    candidates.flatMap((one) => (typeOf(one.object) === 'Namespace' && isNew(one) ? one.object.metadata.name : [])),
  );
  const alone = candidates.map((one) =>
    chooseAlone(one, intent, newNamespaces.has(one.object.metadata.namespace ?? '')),
  );
  const byName = new Map(alone.map((one) => [one.name, one]));
  const created = new Set(alone.flatMap(({ action, object }) => (action === 'create' ? object.metadata.uid : [])));

  const together = alone.map((one): Choice => {
    const type = typeOf(one.object);
    const controller = controllerOf(one.object);
    const isWritten = one.action === 'create' || one.action === 'overwrite';
    if (isWritten && ONLY_WITH_CONTROLLER.includes(type) && controller !== undefined && !created.has(controller))
      return one.live ? { ...one, action: 'keep' } : { ...one, action: 'skip', reason: 'left to its controller' };
    // Before Kubernetes 1.33 no label says that a controller keeps them.
    const service = type === 'Endpoints' ? byName.get(one.name.replace('Endpoints', 'Service')) : undefined;
    if (isWritten && service?.object.spec?.selector) return { ...one, action: 'skip', reason: REMADE };
    const volumeName = type === CLAIM && one.action === 'create' ? one.object.spec?.volumeName : undefined;
    return volumeName ? withVolume(one, byName.get(`PersistentVolume/${volumeName}`)) : one;
  });

  const needed = new Set(
    together
      .filter(({ action, isDependency }) => action === 'create' && !isDependency)
      .flatMap((one) => needsOf(one).filter(({ type }) => type !== 'PersistentVolume' || one.volume !== 'lost'))
      .map(({ type, name }) => `${type}/${name}`),
  );
  return together.filter(
    ({ isDependency, action, name }) => !isDependency || (action === 'create' && needed.has(name)),
  );
}

/** Nothing can be made in a namespace or of a kind that is on its way out, and what is still there is about to go. */
export function checkNoneIsGoing(candidates: Candidate[]): Finding[] {
  return candidates
    .filter(({ object }) => ['Namespace', 'CustomResourceDefinition'].includes(typeOf(object)))
    .filter(({ live }) => live?.metadata.deletionTimestamp)
    .map(({ name }) => ({
      code: 'STILL_TERMINATING',
      message: `${name} is still being deleted.`,
      remedy: 'Wait until it is gone, or see which finalizer holds it with `kubectl describe`. Then restore again.',
    }));
}

/** What is sent to the API server. Owners are linked afterwards, once all have their new uids. */
export function bodyOf({ object, volume, action }: Choice, operation: string, replaces?: DecodedObject): DecodedObject {
  const body = portable(object);
  if (volume === 'lost') delete body.spec?.volumeName;
  body.metadata.annotations = {
    ...body.metadata.annotations,
    [action === 'create' ? MARKS.created : MARKS.overwritten]: operation,
    ...(action === 'create' && object.metadata.ownerReferences?.length && { [MARKS.unlinked]: 'true' }),
  };
  if (!replaces) return body;
  const { uid, resourceVersion, ownerReferences, finalizers } = replaces.metadata;
  // A kind with no status subresource would lose its status.
  return {
    ...body,
    status: replaces.status,
    metadata: { ...body.metadata, uid, resourceVersion, ownerReferences, finalizers },
  };
}
