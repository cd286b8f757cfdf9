// Turns the resources of a namespace into the documents that a workflow takes.
import { digestOf } from '../digest.js';
import { inspectDocuments } from '../documents/inspect.js';
import { formatPath, placeProblems } from '../documents/problem.js';
import { referencesIn } from '../documents/references.js';
import { documentsOf, selectorsOf } from '../documents/selection.js';
import { quoted } from '../documents/suggest.js';
import { resolveTarget } from '../documents/target.js';
import type { Finding } from '../errors.js';
import { API_VERSION, type Document, type Reference } from '../resources.js';
import { DELETE_ANNOTATION } from '../spec/etcd-rollout.js';
import { checkConfined, folderOf, withFolders, type Confinement } from './confinement.js';
import { checkClaims, familyOf, hostsOf, yieldsToNamesake } from './family.js';
import type { ClusterObject, NamespaceView, Objects, PluginObject } from './objects.js';
import { LABELS } from './names.js';

export interface Assembly {
  /** Empty if there is any finding. */
  documents: Document[];
  /** Changes with the documents, and with the Secrets that they name. */
  digest: string;
  findings: Finding[];
  /** Missing Secrets that hold up an apply, and no snapshot or restore. */
  lacking: Finding[];
}

type Described = ClusterObject | PluginObject | Objects['Host'];

function only(entries: Record<string, string> = {}, keys: string[]): Record<string, string> | undefined {
  const kept = Object.entries(entries).filter(([key]) => keys.includes(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Labels and annotations that mean nothing to an operation are left out, so that changing them starts none. */
export function asDocument(object: Described, labelKeys: string[]): Document {
  const { name, namespace, labels, annotations } = object.metadata;
  const marks = object.kind === 'Host' && {
    labels: only(labels, labelKeys),
    annotations: only(annotations, [DELETE_ANNOTATION]),
  };
  const written = {
    apiVersion: API_VERSION,
    kind: object.kind,
    metadata: { name, namespace, ...marks },
    spec: object.spec,
  };
  const document = JSON.parse(JSON.stringify(written)) as Document;
  for (const { reference } of referencesIn([document]))
    if (reference.secretRef) reference.secretRef.namespace = namespace;
  return document;
}

export function namesSecret(object: Described, name: string): boolean {
  return referencesIn([object]).some(({ reference }) => reference.secretRef?.name === name);
}

export function checkSecret({ secretRef }: Reference, field: string, view: NamespaceView): Finding[] {
  const secret = secretRef && view.get('Secret', secretRef.name);
  if (secretRef === undefined || Object.hasOwn(secret?.data ?? {}, secretRef.key)) return [];
  const fault = secret ? `has no key ${quoted(secretRef.key)}` : 'does not exist';
  return [
    {
      code: 'SECRET_MISSING',
      message: `${field} names the Secret ${quoted(secretRef.name)}, which ${fault}.`,
      remedy: `${secret ? 'Add the key' : 'Create it in the same namespace'}, and this clears by itself.`,
    },
  ];
}

interface SecretUse {
  reference: Reference;
  document: Document;
  field: string;
  /** A snapshot or a restore needs it. */
  isVital: boolean;
}

function secretUsesIn(documents: Document[]): SecretUse[] {
  return referencesIn(documents).map(({ path: [index, ...path], reference }) => {
    const document = documents[index as number]!;
    const isVital = /^spec\.(ssh|client|backup\.store|backup\.encryption)\./.test(formatPath(path));
    return { reference, document, isVital, field: `${document.kind} ${document.metadata.name}: ${formatPath(path)}` };
  });
}

/** Hosts often share one Secret, so each key is looked at once. */
function distinctUses(uses: SecretUse[]): SecretUse[] {
  return [...new Map(uses.toReversed().map((use) => [JSON.stringify(use.reference), use])).values()].toReversed();
}

/** `labels` says which of the Hosts' to keep. */
export function assemble(
  cluster: ClusterObject,
  view: NamespaceView,
  confinement: Confinement,
  labels: 'selecting' | 'all' = 'selecting',
): Assembly {
  const { name, namespace } = cluster.metadata;
  const refused = (findings: Finding[]): Assembly => ({ documents: [], digest: '', findings, lacking: [] });
  const family = familyOf(cluster, view);
  if (yieldsToNamesake(cluster, view)) {
    const message = `A cluster of another kind is named ${quoted(name)} too.`;
    return refused([{ code: 'NAME_REPEATED', message, remedy: 'Give each its own name.' }]);
  }

  const hosts = [...new Set(family.flatMap((one) => hostsOf(one, view)))];
  const labelSets =
    labels === 'all'
      ? hosts.map(({ metadata }) => metadata.labels ?? {})
      : family.flatMap(selectorsOf).map(({ matchLabels }) => matchLabels);
  const labelKeys = labelSets
    .flatMap((set) => Object.keys(set))
    .filter((key) => labels !== 'all' || key !== LABELS.etcdReady);
  const objects = [...hosts.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)), ...family];
  const inspected = inspectDocuments(objects.map((object) => asDocument(object, labelKeys)));
  const placeOf = ({ kind, metadata }: Described = cluster): string => `${kind} ${metadata.name}`;
  if (inspected.problems.length > 0)
    return refused(placeProblems(inspected.problems, ({ path }) => placeOf(objects[path[0] as number])));

  const own = documentsOf(resolveTarget(inspected.documents, name), inspected.documents);
  const documents = withFolders(own, folderOf(confinement, namespace));
  const missingFor = (uses: SecretUse[]): Finding[] =>
    distinctUses(uses).flatMap(({ reference, field }) => checkSecret(reference, field, view));
  const uses = secretUsesIn(documents);
  const findings = [
    ...checkConfined(documents, confinement),
    ...checkClaims(cluster, view),
    ...missingFor(uses.filter(({ isVital }) => isVital)),
  ];
  if (findings.length > 0) return refused(findings);
  const lacking = missingFor(
    uses.filter(({ document }) => document.kind === 'Host' || document.metadata.name === name),
  );
  const contents = distinctUses(uses).map(
    ({ reference }) => view.get('Secret', reference.secretRef!.name)?.fingerprint,
  );
  return { documents, digest: digestOf([documents, contents]), findings, lacking };
}

/** For the documents of several clusters, which may share an etcd and its Hosts. */
export function withoutRepeats(all: Document[]): Document[] {
  return [...new Map(all.map((one) => [`${one.kind}/${one.metadata.name}`, one])).values()];
}
