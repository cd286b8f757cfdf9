import { parseAllDocuments } from 'yaml';
import { isRecord } from '../documents/problem.js';

export type Configuration = Record<string, unknown>;

export const PATCHED_KINDS = ['Init', 'Join', 'Cluster', 'Upgrade', 'Kubelet', 'KubeProxy'].map(
  (name) => `${name}Configuration`,
);
/** Refloat has entries of its own in these lists. */
const APPENDED = ['extraArgs', 'kubeletExtraArgs', 'ignorePreflightErrors', 'certSANs'];

function documentsIn(text: string): unknown[] {
  return parseAllDocuments(text, { logLevel: 'silent' }).map((document): unknown => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() as unknown;
  });
}

/** Why a patch cannot be used, to follow its name. */
export function patchFault(text: string): string | undefined {
  try {
    const kinds = documentsIn(text).flatMap((one) => (one === null ? [] : [isRecord(one) ? one.kind : undefined]));
    const isKnown = kinds.length > 0 && kinds.every((kind) => PATCHED_KINDS.includes(kind as string));
    return isKnown ? undefined : `must have a kind of ${PATCHED_KINDS.join(', ')}`;
  } catch (error) {
    return `is not valid YAML at its line ${(error as { linePos?: [{ line: number }] }).linePos?.[0].line ?? 1}`;
  }
}

/** A JSON merge patch, but for the lists that are added to. */
function merged(base: unknown, patch: unknown, key = ''): unknown {
  if (Array.isArray(base) && Array.isArray(patch) && APPENDED.includes(key)) return [...(base as []), ...(patch as [])];
  if (!isRecord(patch)) return patch;
  const own = isRecord(base) ? base : {};
  const changed = Object.entries(patch).map(([name, value]) => [name, merged(own[name], value, name)] as const);
  const entries = Object.entries({ ...own, ...Object.fromEntries(changed) });
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

export function patched(configuration: Configuration, patches: string[] = []): Configuration {
  return patches
    .flatMap(documentsIn)
    .filter((patch) => isRecord(patch) && patch.kind === configuration.kind)
    .reduce<Configuration>((base, patch) => merged(base, patch) as Configuration, configuration);
}
