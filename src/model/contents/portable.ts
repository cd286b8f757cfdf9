// Turns an object as it was stored into one that an API server takes as new.
import { copyOf, typeOf, type DecodedObject } from './objects.js';

const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
  // They name owners by uid, and the garbage collector deletes an object whose owners it cannot find.
  'ownerReferences',
];
const BINDING_NOTES = ['pv.kubernetes.io/bind-completed', 'pv.kubernetes.io/bound-by-controller'];
const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];
/** Many tools keep a copy of what they applied in an annotation, so a Secret's are hidden but for these. */
export const HARMLESS_NOTES = /^(kubernetes\.io\/service-account\.|(meta\.helm\.sh|cert-manager\.io|refloat\.dev)\/)/;

/** Annotations that a partial restore leaves. The last is removed once the object has its owners again. */
export const MARKS = {
  created: 'refloat.dev/restored-by',
  overwritten: 'refloat.dev/overwritten-by',
  unlinked: 'refloat.dev/awaits-owners',
};

function drop(from: object | undefined, ...fields: string[]): void {
  for (const field of fields) if (from) Reflect.deleteProperty(from, field);
}

/** What the server or a controller fills in, for each kind that has any. */
const CLEARERS: Record<string, ((object: DecodedObject) => void) | undefined> = {
  Service({ spec }) {
    if (spec?.clusterIP !== 'None') drop(spec, 'clusterIP', 'clusterIPs');
    drop(spec, 'healthCheckNodePort');
  },
  Pod: ({ spec }) => drop(spec, 'nodeName', 'priority', 'ephemeralContainers'),
  Job({ spec, metadata }) {
    if (spec?.manualSelector) return;
    drop(spec, 'selector');
    for (const labels of [metadata.labels, spec?.template?.metadata?.labels]) drop(labels, ...JOB_UID_LABELS);
  },
  PersistentVolumeClaim: ({ metadata }) =>
    drop(metadata.annotations, ...BINDING_NOTES, 'volume.kubernetes.io/selected-node'),
  PersistentVolume({ spec, metadata }) {
    // The claim's name alone keeps the volume for it.
    drop(spec?.claimRef, 'uid', 'resourceVersion');
    drop(metadata.annotations, ...BINDING_NOTES);
  },
  Secret(secret) {
    if (secret.type !== 'kubernetes.io/service-account-token') return;
    // The old token names the old account's uid, so a new one is issued.
    drop(secret.data, 'token', 'ca.crt');
    drop(secret.metadata.annotations, 'kubernetes.io/service-account.uid');
  },
};

export function portable(stored: DecodedObject): DecodedObject {
  const object = copyOf(stored);
  drop(object, 'status');
  drop(object.metadata, ...SERVER_METADATA);
  drop(object.metadata.annotations, ...Object.values(MARKS));
  CLEARERS[typeOf(object)]?.(object);
  if (Object.keys(object.metadata.annotations ?? {}).length === 0) drop(object.metadata, 'annotations');
  return object;
}

/** It is not base64, so that applying a hidden Secret fails, and does not wipe the real one. */
export const HIDDEN = '<hidden>';

export function withSecretsHidden(object: DecodedObject): DecodedObject {
  if (typeOf(object) !== 'Secret') return object;
  const secret = copyOf(object);
  for (const name of Object.keys(secret.data ?? {})) secret.data![name] = HIDDEN;
  const { annotations = {} } = secret.metadata;
  for (const name of Object.keys(annotations).filter((one) => !HARMLESS_NOTES.test(one))) annotations[name] = HIDDEN;
  return secret;
}

/** Whether a plain key is known to hold a secret: another API server's Secret, or the keys of RKE2 or k3s. */
export function isSecretKey(key: string): boolean {
  return key.includes('/secrets/') || key.startsWith('/bootstrap/');
}
