import { LineCounter, parseAllDocuments } from 'yaml';
import { isRecord, valueAt } from '../documents/problem.js';
import type { KubeObject } from '../kube-object.js';

/** What others live in or need goes first, and what could refuse others goes last. The rest keep their author's order. */
const EARLY = ['Namespace', 'CustomResourceDefinition', 'ServiceAccount', 'Secret', 'ConfigMap', 'PriorityClass'];
const LATE = ['APIService', 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];

class ManifestFault extends Error {}

function objectsOf(value: unknown, line: number): KubeObject[] {
  if (isRecord(value) && String(value.kind).endsWith('List') && Array.isArray(value.items))
    return value.items.flatMap((item) => objectsOf(item, line));
  const lacking = ['apiVersion', 'kind', 'metadata.name'].find((field) => {
    const given = valueAt(value, field.split('.'));
    return typeof given !== 'string' || given === '';
  });
  if (lacking) throw new ManifestFault(`has an object with no ${lacking} at its line ${line}`);
  return [value as KubeObject];
}

/** As kubectl reads it, to which 0644 is octal. No fault quotes the text, which may hold a secret. */
export function objectsIn(text: string): KubeObject[] {
  const lineCounter = new LineCounter();
  const options = { version: '1.1', logLevel: 'silent', lineCounter, customTags: withoutTimes } as const;
  return parseAllDocuments(text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'), options).flatMap((document) => {
    const { line } = lineCounter.linePos(document.errors[0]?.pos[0] ?? document.contents?.range[0] ?? 0);
    let value: unknown;
    try {
      if (document.errors[0]) throw document.errors[0];
      value = JSON.parse(JSON.stringify(document.toJS()));
    } catch {
      throw new ManifestFault(`is not valid YAML at its line ${line}`);
    }
    return value === null ? [] : objectsOf(value, line);
  });
}

/** To Kubernetes 2024-01-01 and 12:30 are text. */
function withoutTimes<Tag>(tags: Tag[]): Tag[] {
  return tags.filter((one) => {
    const { tag, format } = one as { tag?: string; format?: string };
    return format !== 'TIME' && !tag?.endsWith(':timestamp');
  });
}

/** Why the text cannot be applied, to follow its name. */
export function manifestsFault(text: string): string | undefined {
  try {
    return objectsIn(text).length > 0 ? undefined : 'holds no object';
  } catch (error) {
    if (error instanceof ManifestFault) return error.message;
    throw error;
  }
}

export function inApplyOrder<One extends Pick<KubeObject, 'kind'>>(objects: One[]): One[] {
  const rankOf = ({ kind }: One): number =>
    EARLY.includes(kind) ? EARLY.indexOf(kind) - EARLY.length : LATE.indexOf(kind) + 1;
  return objects.toSorted((a, b) => rankOf(a) - rankOf(b));
}
