import { parse, type YAMLError } from 'yaml';
import { isRecord } from '../../model/documents/problem.js';
import { RefloatError } from '../../model/errors.js';
import { textOf } from './failures.js';
import type { HostFile } from './probe.js';

/** A host's YAML file of settings, with every value as the text that was typed. */
export function settingsIn(file: HostFile): Record<string, unknown> {
  const invalid = (problem: string): RefloatError =>
    new RefloatError({
      code: 'CONFIG_INVALID',
      message: `${file.path} ${problem}.`,
      remedy: 'Correct it on the host.',
    });
  const text = textOf(file);
  let settings: unknown;
  try {
    settings = parse(text, { schema: 'failsafe', merge: true, uniqueKeys: false, logLevel: 'error' }) || {};
  } catch (error) {
    // yaml's own message quotes the file, which may hold a secret.
    throw invalid(`is not valid YAML at line ${(error as YAMLError).linePos?.[0].line ?? 1}`);
  }
  if (!isRecord(settings)) throw invalid('is not a mapping of settings');
  return settings;
}
