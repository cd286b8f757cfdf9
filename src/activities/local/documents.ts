import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileProblems } from '../../model/documents/file-problems.js';
import { inspectDocuments, sizeProblem } from '../../model/documents/inspect.js';
import { placeProblems, type Problem } from '../../model/documents/problem.js';
import { mapWorkerPaths } from '../../model/documents/references.js';
import { resolveTarget } from '../../model/documents/target.js';
import { readYaml, type YamlSource } from '../../model/documents/yaml-source.js';
import { RefloatError, refuseIfAny, type Finding } from '../../model/errors.js';
import type { Document, Target } from '../../model/resources.js';
import { readDocumentFile } from './document-file.js';
import { resourceSource, type ResourceSource } from './resource-source.js';

export interface LoadedFile {
  documents: Document[];
  /** Gives problems in `documents` their file, line and column. */
  place: (problems: Problem[]) => Finding[];
}

/** A path as typed in a file in `folder`, made absolute. */
export function absolutePath(folder: string, path: string): string {
  return path === '~' || path.startsWith('~/') ? join(homedir(), path.slice(1)) : resolve(folder, path);
}

function placeInFile(file: string, source: YamlSource, problems: Problem[]): Finding[] {
  const located = problems
    .map((problem) => ({ ...problem, line: 0, col: 0, ...source.locate(problem) }))
    .sort((a, b) => a.line - b.line || a.col - b.col);
  return placeProblems(located, ({ line, col }) => (line > 0 ? `${file}:${line}:${col}` : file));
}

async function loadNamespace(source: ResourceSource): Promise<LoadedFile> {
  const { loadResources } = await import('../management/source.js');
  const { documents, passedOver, namespace } = await loadResources(source);
  for (const reason of passedOver)
    process.stderr.write(`A cluster is passed over. ${reason.replace(/\p{Cc}/gu, ' ')}\n`);
  return { documents, place: (problems) => placeProblems(problems, () => `namespace ${namespace}`) };
}

/** `tolerated` are the codes of inconsistencies that the caller reports itself. */
export async function loadFile(file: string, tolerated?: string[]): Promise<LoadedFile> {
  const cluster = resourceSource();
  if (cluster) return loadNamespace(cluster);
  const source = readYaml(await readDocumentFile(file));
  const place = (problems: Problem[]): Finding[] => placeInFile(file, source, problems);

  const inspected = inspectDocuments(source.values, tolerated);
  refuseIfAny(place([...source.problems, ...inspected.problems]));
  refuseIfAny(place(fileProblems(inspected.documents)));
  if (inspected.documents.length === 0) {
    throw new RefloatError({
      code: 'FILE_EMPTY',
      message: `${file} holds no documents.`,
      remedy: 'Write them with `refloat init USER@HOST --force`, or name another file with -f.',
    });
  }

  const documents = mapWorkerPaths(inspected.documents, (path) => absolutePath(dirname(file), path));
  const tooLarge = sizeProblem(documents);
  if (tooLarge) throw new RefloatError(place([tooLarge]));
  return { documents, place };
}

/** The file's documents, checked, with every path on the worker made absolute. */
export async function loadDocuments(file: string): Promise<Document[]> {
  return (await loadFile(file)).documents;
}

export async function loadTarget(file: string, clusterName?: string): Promise<Target> {
  return resolveTarget(await loadDocuments(file), clusterName);
}
