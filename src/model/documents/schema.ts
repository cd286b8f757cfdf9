import { z } from 'zod';
import { formatPath, isRecord, valueAt, type Path, type Problem } from './problem.js';
import { nearest, quoted, suggestOneOf } from './suggest.js';

type Schema = z.core.$ZodType;
type Issue = z.core.$ZodIssue;

function unwrap(schema: Schema | undefined): Schema | undefined {
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodNullable;
  return wraps ? unwrap(schema.unwrap()) : schema;
}

function fieldsOf(schema: Schema | undefined): string[] {
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}

function childOf(schema: Schema | undefined, step: string | number): Schema | undefined {
  if (schema instanceof z.ZodArray) return unwrap(schema.element);
  if (schema instanceof z.ZodRecord) return unwrap(schema.valueType);
  if (!(schema instanceof z.ZodObject) || !Object.hasOwn(schema.shape, step)) return undefined;
  return unwrap(schema.shape[step] as Schema);
}

const schemaAt = (root: Schema, path: Path): Schema | undefined => path.reduce(childOf, unwrap(root));

const WHOLE = /^(0|-?[1-9][0-9]*)$/;
const FRACTION = /^-?[0-9]*\.[0-9]+$/;
const takesFractions = (schema: Schema | undefined): boolean => schema instanceof z.ZodNumber && !schema.isInt;

/** Reads a value as the schema means it: digits are a number where one is wanted, and an empty field is left out. */
export function conform(schema: Schema | undefined, value: unknown): unknown {
  if (schema instanceof z.ZodNumber && typeof value === 'string') {
    if (WHOLE.test(value) || (takesFractions(schema) && FRACTION.test(value))) return Number(value);
  }
  if (schema instanceof z.ZodBoolean && typeof value === 'string' && /^(true|false)$/i.test(value)) {
    return value.toLowerCase() === 'true';
  }
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, index) => conform(childOf(schema, index), item));
  }
  if (!(schema instanceof z.ZodObject) || !isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key, field]) => (field ?? null) !== null || childOf(schema, key) === undefined)
      .map(([key, field]) => [key, conform(childOf(schema, key), field)]),
  );
}

/** Where a field of this name does belong, one level in or any level out: the marks of wrong indentation. */
function homeOf(root: Schema, path: Path, key: string): Path | undefined {
  const outer = path.map((_, index) => path.slice(0, path.length - 1 - index));
  const inner = fieldsOf(schemaAt(root, path)).map((field) => [...path, field]);
  return [...outer, ...inner].find((home) => fieldsOf(schemaAt(root, home)).includes(key));
}

function unknownField(root: Schema, path: Path, key: string): Problem {
  const home = homeOf(root, path, key);
  const place = home?.length ? `under ${formatPath(home)}` : 'at the top level';
  return {
    code: 'FIELD_UNKNOWN',
    path: [...path, key],
    inKey: true,
    message: `${quoted(key)} is not a field${path.length > 0 ? ` of ${formatPath(path)}` : ' here'}.`,
    remedy: home ? `It belongs ${place}: check its indentation.` : suggestOneOf(key, fieldsOf(schemaAt(root, path))),
  };
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of fields',
  record: 'a mapping of names to text',
};

/** What is wrong and what to do. A value may be a secret in the wrong place, so none is repeated. */
function complaint(issue: Issue, schema: Schema | undefined, value: unknown): [string, string] {
  const correct = 'Correct the value.';
  switch (issue.code) {
    case 'invalid_type': {
      const fields = fieldsOf(schema);
      if (fields.includes('secretRef')) return ['must be a reference', 'Write { file: PATH } or { env: NAME }.'];
      const wanted = `must be ${takesFractions(schema) ? 'a number' : (TYPE_NAMES[issue.expected] ?? issue.expected)}`;
      if (value === null) return [`${wanted}, and is empty`, 'Give it a value.'];
      if (fields.length > 0) return [wanted, `Its fields are: ${fields.join(', ')}.`];
      if (issue.expected === 'array') return [wanted, 'Put its items in [ ], even if there is only one.'];
      return [wanted, issue.expected === 'string' && typeof value !== 'object' ? 'Put it in quotes.' : correct];
    }
    case 'invalid_value':
      return ['has an unknown value', suggestOneOf(typeof value === 'string' ? value : '', issue.values.map(String))];
    case 'too_small':
      return [issue.origin === 'number' ? `must be at least ${issue.minimum}` : 'must not be empty', correct];
    case 'too_big':
      return [`must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}`, correct];
    case 'invalid_key':
      return ['has a name that is blank or holds a control character', 'Rename it.'];
    case 'custom':
      return [issue.message, (issue.params?.remedy as string | undefined) ?? correct];
    default:
      return [issue.message.startsWith('Invalid') ? `is wrong (${issue.message})` : issue.message, correct];
  }
}

function explain(root: Schema, whole: unknown, issue: Issue): Problem[] {
  const path = issue.path as Path;
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownField(root, path, key));

  const subject = formatPath(path) || 'it';
  const value = valueAt(whole, path);
  if (value === undefined) {
    return [{ code: 'FIELD_MISSING', path, inKey: true, message: `${subject} is missing.`, remedy: 'Add it.' }];
  }
  const [fault, remedy] = complaint(issue, schemaAt(root, path), value);
  return [{ code: 'FIELD_INVALID', path, message: `${subject} ${fault}.`, remedy }];
}

/** zod's issues in plain words, with one problem for each slip. */
export function explainIssues(root: Schema, value: unknown, issues: Issue[]): Problem[] {
  const reported = new Set<string>();
  for (const issue of issues) {
    if (issue.code !== 'unrecognized_keys') continue;
    // A misspelt field also leaves the right one missing, and breaks the rules of its mapping.
    const path = issue.path as Path;
    const meant = issue.keys.flatMap((key) => nearest(key, fieldsOf(schemaAt(root, path))) ?? []);
    const absent = meant.map((key) => [...path, key]).filter((field) => valueAt(value, field) === undefined);
    for (const echo of [path, ...absent]) reported.add(formatPath(echo));
  }
  return issues
    .flatMap((issue) => explain(root, value, issue))
    .filter(({ path }) => !reported.has(formatPath(path)) && reported.add(formatPath(path)));
}
