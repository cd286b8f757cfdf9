import type { z } from 'zod';
import { RefloatError } from '../../model/errors.js';
import { permitSchema, type Permit } from '../../model/permit.js';
import { recordSchema, type ClusterRecord } from '../../model/record.js';

export interface HostState {
  permit?: Permit;
  record?: ClusterRecord;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function parseStored<Schema extends z.ZodType>(
  schema: Schema,
  text: string,
  file: string,
  host?: string,
): z.output<Schema> {
  const value = parseJson(text);
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const version = (value as { version?: unknown } | undefined)?.version;
  const isNewer = typeof version === 'number' && version > 1;
  throw new RefloatError({
    code: 'STATE_UNREADABLE',
    host,
    message: `${file} ${isNewer ? `has format ${version}, from a newer Refloat` : 'is damaged'}.`,
    remedy: isNewer ? 'Upgrade Refloat here.' : 'If no operation is running, move the file away and try again.',
  });
}

/** Reads what journal.sh's `show` printed. */
export function parseHostState(output: string, stateDir: string, host: string): HostState {
  const section = (name: string): string =>
    output
      .split('\n')
      .flatMap((line) => (line.startsWith(`${name} `) ? [line.slice(name.length + 1)] : []))
      .join('\n');
  const [permit, record] = [section('permit'), section('record')];
  return {
    permit: permit ? parseStored(permitSchema, permit, `${stateDir}/permit`, host) : undefined,
    record: record ? parseStored(recordSchema, record, `${stateDir}/record.json`, host) : undefined,
  };
}
