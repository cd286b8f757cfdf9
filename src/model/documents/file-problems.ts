import { isPlugin, problemsInFile } from '../plugins/plugins.js';
import type { Document } from '../resources.js';
import type { Problem } from './problem.js';

const HOSTED: Problem = {
  code: 'NOT_SUPPORTED',
  path: ['kind'],
  message: 'a HostedCluster works only as a Kubernetes resource.',
  remedy: 'Give it to kubectl. Commands then reach it with -n NAMESPACE.',
};

/** What is well formed, and cannot work from a file. A problem's path starts with its document's index. */
export function fileProblems(documents: Document[]): Problem[] {
  return documents.flatMap((document, index) => {
    const problems = isPlugin(document)
      ? problemsInFile(document, documents)
      : document.kind === 'HostedCluster'
        ? [HOSTED]
        : [];
    return problems.map((problem) => ({ ...problem, path: [index, ...problem.path] }));
  });
}
