import type { Finding } from '../errors.js';
import type { Document } from '../resources.js';
import { LIMITS } from './limits.js';

export type Path = (string | number)[];

/** A finding about one place in a value. Whoever read the value from a file can turn `path` into a line. */
export interface Problem extends Finding {
  path: Path;
  /** The fault lies in the field's name, not in its value. */
  inKey?: boolean;
}

/** A problem whose path starts within its document. */
export type DocumentProblem = Problem & { document: Document };

export function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step)).join('');
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, step) => (value as Record<string, unknown> | undefined)?.[step], root);
}

/** The problems as findings, each message led by its place. */
export function placeProblems<P extends Problem>(problems: P[], placeOf: (problem: P) => string): Finding[] {
  const shown = problems.slice(0, LIMITS.problemsShown).map((problem) => ({
    code: problem.code,
    message: `${placeOf(problem)}: ${problem.message}`,
    remedy: problem.remedy,
  }));
  if (shown.length === problems.length) return shown;
  const message = `${problems.length - shown.length} more are not shown.`;
  return [...shown, { code: 'MORE_PROBLEMS', message, remedy: 'Correct these, and check again.' }];
}
