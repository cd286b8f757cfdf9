import { documentSchemas, type Document } from '../resources.js';
import { formatBytes } from '../units.js';
import { inconsistencies } from './consistency.js';
import { jsonBytes, LIMITS } from './limits.js';
import { formatPath, isRecord, valueAt, type Problem } from './problem.js';
import { conform, explainIssues } from './schema.js';
import { nearest, quoted, suggestOneOf } from './suggest.js';

const KINDS = Object.keys(documentSchemas);

const RESOURCES_ONLY = new Map([
  ['EtcdSnapshot', 'refloat snapshot save'],
  ['EtcdRestore', 'refloat restore'],
]);
const UNSUPPORTED_CLUSTER_FIELDS = new Map([['spec.hostSelector.matchExpressions', 'select hosts with matchLabels.']]);

function kindProblem(raw: unknown): Problem {
  if (!isRecord(raw)) {
    return {
      code: 'FIELD_INVALID',
      path: [],
      message: 'this is not a Refloat document.',
      remedy: 'A document is a mapping of apiVersion, kind, metadata and spec.',
    };
  }
  const { kind } = raw;
  const path = ['kind'];
  if (typeof kind !== 'string') {
    const misspelt = Object.keys(raw).find((key) => key !== 'kind' && nearest(key, path));
    const remedy = misspelt
      ? `Change ${quoted(misspelt)} to "kind".`
      : `Add one, such as kind: Host. The kinds are ${KINDS.join(', ')}.`;
    return {
      code: 'FIELD_MISSING',
      path: [misspelt ?? 'kind'],
      inKey: true,
      message: 'the document has no kind.',
      remedy,
    };
  }
  if (RESOURCES_ONLY.has(kind)) {
    const remedy = `Remove the document, and run \`${RESOURCES_ONLY.get(kind)}\`, or give it to kubectl.`;
    return { code: 'NOT_SUPPORTED', path, message: `an ${kind} works only as a Kubernetes resource.`, remedy };
  }
  return { code: 'KIND_UNKNOWN', path, message: `${quoted(kind)} is not a kind.`, remedy: suggestOneOf(kind, KINDS) };
}

function asUnsupported(problem: Problem): Problem {
  const field = formatPath(problem.path);
  const instead = UNSUPPORTED_CLUSTER_FIELDS.get(formatPath(problem.path.filter((step) => typeof step === 'string')));
  if (instead === undefined || problem.code !== 'FIELD_UNKNOWN') return problem;
  return {
    ...problem,
    code: 'NOT_SUPPORTED',
    message: `this version does not support ${field}.`,
    remedy: `Remove it: ${instead}`,
  };
}

function inspectOne(raw: unknown): { document?: Document; problems: Problem[] } {
  const kind = valueAt(raw, ['kind']);
  if (!KINDS.includes(kind as string)) return { problems: [kindProblem(raw)] };

  const schema = documentSchemas[kind as Document['kind']];
  const value = conform(schema, raw);
  const { data, error } = schema.safeParse(value);
  const problems = explainIssues(schema, value, error?.issues ?? []);
  return { document: data, problems: kind === 'Host' ? problems : problems.map(asUnsupported) };
}

export function sizeProblem(raw: unknown[]): Problem | undefined {
  const count = (kind: string): number => raw.filter((document) => valueAt(document, ['kind']) === kind).length;
  const excess = [
    count('Host') > LIMITS.hosts && `${LIMITS.hosts} Hosts`,
    count('EtcdCluster') + count('Cluster') + count('HostedCluster') > LIMITS.clusters && `${LIMITS.clusters} clusters`,
    jsonBytes(raw) > LIMITS.expandedBytes && `${formatBytes(LIMITS.expandedBytes)} as JSON`,
  ].find(Boolean);
  if (!excess) return undefined;
  const message = `the documents exceed the limit of ${excess}.`;
  return { code: 'DOCUMENTS_TOO_LARGE', path: [], message, remedy: 'Give each cluster a file of its own.' };
}

/** The well-formed documents, and every problem. A problem's path starts with its document's index. */
export function inspectDocuments(
  raw: unknown[],
  tolerated: string[] = [],
): { documents: Document[]; problems: Problem[] } {
  const tooLarge = sizeProblem(raw);
  if (tooLarge) return { documents: [], problems: [tooLarge] };

  const results = raw.map(inspectOne);
  const documents = results.flatMap(({ document }) => document ?? []);
  const malformed = results.flatMap(({ problems }, index) =>
    problems.map((problem) => ({ ...problem, path: [index, ...problem.path] })),
  );
  const inconsistent = inconsistencies(documents)
    .filter(({ code }) => !tolerated.includes(code))
    // The Host that a selector misses may be one of the malformed.
    .filter(({ code }) => malformed.length === 0 || code !== 'SELECTOR_EMPTY')
    .map(({ document, ...problem }) => ({
      ...problem,
      path: [results.findIndex((result) => result.document === document), ...problem.path],
    }));
  return { documents, problems: [...malformed, ...inconsistent] };
}
