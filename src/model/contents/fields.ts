import { canonicalJson } from '../digest.js';
import { isRecord } from '../documents/problem.js';
import { HARMLESS_NOTES, HIDDEN } from './portable.js';

/** A side is absent where it lacks the field. */
export interface FieldChange {
  path: string;
  /** What is there now. */
  from?: unknown;
  /** What the snapshot has. */
  to?: unknown;
}

/** They change with every write, and say nothing that the other fields do not. */
const NOISE = ['metadata.resourceVersion', 'metadata.managedFields', 'metadata.generation'];

function pathTo(path: string, field: string): string {
  if (!/^[A-Za-z_][\w-]*$/.test(field)) return `${path}[${JSON.stringify(field)}]`;
  return path === '' ? field : `${path}.${field}`;
}

/** The innermost fields that differ between two JSON values. */
export function fieldChanges(from: unknown, to: unknown, path = ''): FieldChange[] {
  if (NOISE.includes(path)) return [];
  if (Array.isArray(from) && Array.isArray(to)) {
    const indexes = Array.from({ length: Math.max(from.length, to.length) }, (_, index) => index);
    return indexes.flatMap((index) => fieldChanges(from[index], to[index], `${path}[${index}]`));
  }
  const [before, after] = [from === undefined ? {} : from, to === undefined ? {} : to];
  if (isRecord(before) && isRecord(after)) {
    const fields = [...new Set([...Object.keys(before), ...Object.keys(after)])].sort();
    const own = (record: Record<string, unknown>, field: string): unknown =>
      Object.hasOwn(record, field) ? record[field] : undefined;
    if (fields.length > 0)
      return fields.flatMap((field) => fieldChanges(own(before, field), own(after, field), pathTo(path, field)));
  }
  return canonicalJson(from) === canonicalJson(to) ? [] : [{ path, from, to }];
}

export function hidden({ path, from, to }: FieldChange): FieldChange {
  return { path, from: from === undefined ? from : HIDDEN, to: to === undefined ? to : HIDDEN };
}

/** For a Secret: which of its values differ, and not how. */
export function hiddenIfSecret(change: FieldChange): FieldChange {
  const [, note] = /^metadata\.annotations(?:\.|\[")(.*)/s.exec(change.path) ?? [];
  return /^data\b/.test(change.path) || (note !== undefined && !HARMLESS_NOTES.test(note)) ? hidden(change) : change;
}
