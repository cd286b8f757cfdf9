import { parseAllDocuments, visit, type YAMLError } from 'yaml';
import { isRecord } from '../../model/documents/problem.js';
import { RefloatError } from '../../model/errors.js';
import { textOf } from './failures.js';
import type { HostFile } from './probe.js';

/** What Go's YAML 1.1 makes of a value with no quotes, written out again. */
function asGoReads(typed: string): string {
  if (/^(~|null|Null|NULL)$/.test(typed)) return '';
  if (/^(y|Y|yes|Yes|YES|on|On|ON|True|TRUE)$/.test(typed)) return 'true';
  if (/^(n|N|no|No|NO|off|Off|OFF|False|FALSE)$/.test(typed)) return 'false';
  return /^0[0-7]{1,21}$/.test(typed) ? String(BigInt(`0o${typed}`)) : typed;
}

/** yaml would otherwise quote the file in each error, which takes quadratic time where there are thousands. */
export const QUIETLY = { uniqueKeys: false, logLevel: 'error', prettyErrors: false } as const;

export function lineOf(error: unknown, text: string): number {
  return text.slice(0, (error as Partial<YAMLError>).pos?.[0] ?? 0).split('\n').length;
}

/** Go reads the first document, and never looks at the rest. */
function firstDocument(text: string): unknown {
  const [document] = parseAllDocuments(text, { schema: 'failsafe', merge: true, ...QUIETLY });
  if (document === undefined) return undefined;
  if (document.errors[0]) throw document.errors[0];
  visit(document, {
    Scalar(key, scalar) {
      if (key !== 'key' && scalar.type === 'PLAIN' && !scalar.tag) scalar.value = asGoReads(scalar.source ?? '');
    },
  });
  return document.toJS();
}

/** A host's YAML file of settings, with every value as text. */
export function settingsIn(file: HostFile): Record<string, unknown> {
  const invalid = (problem: string): RefloatError =>
    new RefloatError({
      code: 'CONFIG_INVALID',
      message: `${file.path} ${problem}.`,
      remedy: 'Correct it on the host.',
    });
  // Go ends a line at a lone CR too.
  const text = textOf(file).replace(/\r\n?/g, '\n');
  let settings: unknown;
  try {
    settings = firstDocument(text) || {};
  } catch (error) {
    // yaml's own message may quote a secret.
    throw invalid(`is not valid YAML at line ${lineOf(error, text)}`);
  }
  if (!isRecord(settings)) throw invalid('is not a mapping of settings');
  return settings;
}
