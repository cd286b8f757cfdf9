// What a resource may not ask of the worker. Whoever writes resources is not the worker's administrator.
import { formatPath, placeProblems, valueAt, type Path, type Problem } from '../documents/problem.js';
import { mapWorkerPaths, referencesIn } from '../documents/references.js';
import { quoted } from '../documents/suggest.js';
import type { Finding } from '../errors.js';
import type { Document, Host } from '../resources.js';

export interface Confinement {
  /** Each namespace has a folder of its name below it. Without it, no resource may name a folder. */
  folderRoot?: string;
}

/** With what to do instead. The CRDs lack these fields. */
export const FILE_ONLY_FIELDS: Record<string, string> = {
  'spec.ssh.config': 'Give the settings under spec.ssh.',
  'spec.ssh.transport': 'Remove it.',
  'spec.backup.drill.programs': "Remove it: drills use the programs on the worker's PATH, or a host's.",
  'spec.network.cni.helm': 'Render the chart into a Secret, and name that in network.cni.manifests.',
};

const FOLDER_FIELDS = ['spec.backup.store.path', 'spec.artifacts.path', 'spec.images.archives'];

function refusal(path: Path, fault: string, remedy: string): Problem {
  return { code: 'NOT_ALLOWED_IN_RESOURCE', path, message: `${formatPath(path)} ${fault}.`, remedy };
}

export function folderOf({ folderRoot = '' }: Confinement, namespace: string): string {
  return `${folderRoot.replace(/\/+$/, '')}/${namespace}`;
}

/** Relative folders become their namespace's. */
export function withFolders(documents: Document[], folder: string): Document[] {
  return mapWorkerPaths(documents, (path) =>
    path.startsWith('/') ? path : [folder, ...path.split('/').filter((part) => part && part !== '.')].join('/'),
  );
}

function folderProblems(document: Document, namespace: string, confinement: Confinement): Problem[] {
  const own = folderOf(confinement, namespace);
  return FOLDER_FIELDS.map((field) => field.split('.')).flatMap((path) => {
    const folder = valueAt(document, path) as string | undefined;
    if (folder === undefined) return [];
    if (confinement.folderRoot === undefined) {
      const remedy = 'Use S3 or a URL. Or give the controller --folder-root, and the CLI REFLOAT_FOLDER_ROOT.';
      return refusal(path, 'names a folder, and none is allowed here', remedy);
    }
    if (`${folder}/`.startsWith(`${own}/`) && !folder.split('/').includes('..')) return [];
    return refusal(path, `is outside ${own}`, 'Give a relative path with no "..", such as backups.');
  });
}

function referenceProblems(document: Document, namespace: string): Problem[] {
  return referencesIn([document]).flatMap(({ path: [, ...path], reference: { secretRef } }) => {
    if (secretRef?.namespace === namespace || Object.hasOwn(FILE_ONLY_FIELDS, formatPath(path))) return [];
    return secretRef
      ? refusal(path, `is not a Secret of the namespace ${quoted(namespace)}`, 'Copy the Secret into it.')
      : refusal(path, "names the worker's own file or variable", 'Write { secretRef: { name: NAME, key: KEY } }.');
  });
}

/** Each of these would otherwise be taken from the worker's own account. */
function loginProblems({ spec: { ssh = {} } }: Host): Problem[] {
  const needed = (field: string, remedy: string): Problem => ({
    ...refusal(['spec', 'ssh', field], "is missing, and a resource cannot use the worker's own", remedy),
    code: 'FIELD_MISSING',
  });
  return [
    ...(ssh.user ? [] : [needed('user', 'Add it.')]),
    ...((ssh.privateKey ?? ssh.password) ? [] : [needed('privateKey', 'Add it, or a password, as a secretRef.')]),
    ...(ssh.knownHosts ? [] : [needed('knownHosts', 'Put the output of ssh-keyscan in a Secret, and name it.')]),
  ];
}

function problemsOf(document: Document, namespace: string, confinement: Confinement): Problem[] {
  const s3 = 'backup' in document.spec ? document.spec.backup?.store.s3 : undefined;
  const { chart, repo } = ('helm' in document.spec && document.spec.helm) || {};
  const isLocalChart = chart !== undefined && !/^(oci|https?):\/\//.test(repo ?? chart);
  const keyless = refusal(
    ['spec', 'backup', 'store', 's3'],
    "has no keys, and a resource cannot use the worker's own",
    'Add accessKeyId and secretAccessKey.',
  );
  return [
    ...Object.entries(FILE_ONLY_FIELDS)
      .filter(([field]) => valueAt(document, field.split('.')) !== undefined)
      .map(([field, remedy]) => refusal(field.split('.'), 'is only for files', remedy)),
    ...referenceProblems(document, namespace),
    ...folderProblems(document, namespace, confinement),
    ...(document.kind === 'Host' ? loginProblems(document) : []),
    ...(isLocalChart
      ? [refusal(['spec', 'helm', 'chart'], 'is a path', 'Give a URL, add spec.helm.repo, or use spec.helm.archive.')]
      : []),
    ...(s3 && !s3.accessKeyId ? [keyless] : []),
  ];
}

/** The documents must all be of one namespace, and use nothing but its Secrets and its folder. */
export function checkConfined(documents: Document[], confinement: Confinement): Finding[] {
  const namespace = documents[0]?.metadata.namespace ?? '';
  const astray = refusal(
    ['metadata', 'namespace'],
    'is not that of one Kubernetes namespace, whose resources alone this worker serves',
    'Give a file to `refloat worker`, on a task queue of its own.',
  );
  const problems = documents.flatMap((document) => {
    const belongs = /^[a-z0-9-]+$/.test(namespace) && document.metadata.namespace === namespace;
    return (belongs ? problemsOf(document, namespace, confinement) : [astray]).map((one) => ({ ...one, document }));
  });
  return placeProblems(problems, ({ document }) => `${document.kind} ${document.metadata.name}`);
}
