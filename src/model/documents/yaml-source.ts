import { Composer, isAlias, isMap, isScalar, isSeq, LineCounter, Parser } from 'yaml';
import type { CST, ParsedNode, Scalar, YAMLError, YAMLMap, YAMLSeq } from 'yaml';
import { formatBytes } from '../units.js';
import { LIMITS } from './limits.js';
import { isRecord, type Path, type Problem } from './problem.js';
import { quoted } from './suggest.js';

/** A value with its place in the text. yaml's own `toJS` keeps no places, least of all through aliases and merges. */
interface Placed {
  value: unknown;
  offset: number;
  keyOffset?: number;
  children?: Map<string | number, Placed>;
  /** Roughly its length as JSON. */
  size: number;
}

export interface YamlSource {
  /** The documents, with lists of them flattened. Every scalar is text as typed, or null. */
  values: unknown[];
  /** What is wrong with the YAML itself. After a syntax error there are no `values`. */
  problems: Problem[];
  /** The place of one of `problems`, or of a problem whose path starts with an index of `values`. */
  locate(problem: Pick<Problem, 'path' | 'inKey'>): { line: number; col: number } | undefined;
}

type TextProblem = Problem & { offset: number };

class Unreadable extends Error {
  constructor(readonly problem: TextProblem) {
    super(problem.message);
  }
}

function syntaxProblem(offset: number, message: string, remedy: string): TextProblem {
  return { code: 'YAML_INVALID', path: [], offset, message, remedy };
}

function tooLarge(offset: number, message: string): Unreadable {
  return new Unreadable({ code: 'DOCUMENTS_TOO_LARGE', path: [], offset, message, remedy: 'Write it more plainly.' });
}

function explainError(text: string, { code, pos: [offset], message }: YAMLError): TextProblem {
  const lineStart = text.lastIndexOf('\n', offset - 1) + 1;
  const indent = /^\s*/.exec(text.slice(lineStart, lineStart + 200).split('\n')[0]!)![0];
  if (code === 'TAB_AS_INDENT' || indent.includes('\t')) {
    return syntaxProblem(offset, 'this line is indented with a tab.', 'YAML allows only spaces there.');
  }
  if (code === 'TAG_RESOLVE_FAILED') {
    return syntaxProblem(offset, 'a value that begins with "!" is a YAML tag.', 'Put it in quotes if it is text.');
  }
  if (code === 'RESOURCE_EXHAUSTION') return tooDeep(offset).problem;
  // What follows a colon in yaml's messages is quoted from the file, which may be a secret given by mistake.
  const finding = message.replace(/(?<=\w): .*/s, '');
  return syntaxProblem(offset, `${finding}.`, 'Check the indentation, quotes and brackets here and just above.');
}

const tooDeep = (offset: number): Unreadable => tooLarge(offset, `values are nested more than ${LIMITS.nesting} deep.`);

/** Turns syntax trees into placed values, within the size limits. */
class Reader {
  readonly repeatedKeys: TextProblem[] = [];
  private anchors = new Map<string, Placed>();
  private expanded = 0;

  constructor(private readonly lines: LineCounter) {}

  document(contents: ParsedNode | null): Placed {
    this.anchors = new Map();
    return this.read(contents, 0, 0);
  }

  private read(node: ParsedNode | null, near: number, depth: number): Placed {
    if (node === null) return { value: null, offset: near, size: 4 };
    const [offset] = node.range;
    if (depth > LIMITS.nesting) throw tooDeep(offset);
    if (isAlias(node)) return this.alias(node.source, offset);

    const placed = isMap(node) ? this.mapping(node, depth) : isSeq(node) ? this.list(node, depth) : scalar(node);
    if (node.anchor) this.anchors.set(node.anchor, placed);
    return placed;
  }

  private alias(name: string, offset: number): Placed {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      const remedy =
        'An anchor ends at "---": share one by making the documents items of one list. Quote text that begins with "*".';
      throw new Unreadable(syntaxProblem(offset, 'this alias has no anchor above it in its document.', remedy));
    }
    this.expanded += anchored.size;
    if (this.expanded > LIMITS.expandedBytes) {
      throw tooLarge(offset, `aliases expand to more than ${formatBytes(LIMITS.expandedBytes)}.`);
    }
    return anchored;
  }

  private list({ items, range: [offset] }: YAMLSeq.Parsed, depth: number): Placed {
    const children = items.map((item) => this.read(item, offset, depth + 1));
    const size = children.reduce((sum, child) => sum + child.size, 2);
    return { value: children.map(({ value }) => value), offset, children: new Map(children.entries()), size };
  }

  private mapping({ items, range: [offset] }: YAMLMap.Parsed, depth: number): Placed {
    const own = new Map<string, Placed>();
    const merged: Placed[] = [];
    for (const pair of items) {
      const key = this.read(pair.key, offset, depth + 1);
      const child = { ...this.read(pair.value, key.offset, depth + 1), keyOffset: key.offset };
      const name = isScalar(pair.key) ? pair.key.source : key.value;
      if (typeof name !== 'string' || name === '__proto__') {
        const remedy = 'Use a plain name. A template such as {{ … }} must be filled in first.';
        throw new Unreadable(syntaxProblem(key.offset, 'this cannot be the name of a field.', remedy));
      }
      if (name === '<<') merged.push(...mergeSources(child));
      else if (own.has(name)) this.repeat(name, key.offset, own.get(name)!);
      else own.set(name, child);
    }
    // A mapping's own keys win, then those of the first mapping merged in.
    for (const [name, child] of merged.flatMap(({ children }) => [...children!])) {
      if (!own.has(String(name))) own.set(String(name), child);
    }
    const size = [...own].reduce((sum, [name, child]) => sum + name.length + 3 + child.size, 2);
    return {
      value: Object.fromEntries([...own].map(([name, { value }]) => [name, value])),
      offset,
      children: own,
      size,
    };
  }

  private repeat(name: string, offset: number, first: Placed): void {
    this.repeatedKeys.push({
      code: 'FIELD_REPEATED',
      path: [],
      offset,
      message: `${quoted(name)} is already set on line ${this.lines.linePos(first.keyOffset!).line}.`,
      remedy: name === 'apiVersion' || name === 'kind' ? 'Put a line of "---" between documents.' : 'Keep only one.',
    });
  }
}

function scalar({ value, source, range: [offset] }: Scalar.Parsed): Placed {
  if (source.includes('\uFFFD')) {
    throw new Unreadable(syntaxProblem(offset, 'this text is not valid UTF-8.', 'Save the file as UTF-8.'));
  }
  return { value: value === null ? null : source, offset, size: source.length + 3 };
}

function mergeSources(merge: Placed): Placed[] {
  const sources = Array.isArray(merge.value) ? [...merge.children!.values()] : [merge];
  if (sources.every(({ value }) => isRecord(value))) return sources;
  throw new Unreadable(syntaxProblem(merge.keyOffset!, '"<<" can merge only mappings.', 'Give it the alias of one.'));
}

/** A document may be a plain list of documents, or a `kind: List` as kubectl prints one. */
function flatten(placed: Placed): Placed[] {
  const list = placed.children?.get('kind')?.value === 'List' ? placed.children.get('items') : placed;
  if (list && Array.isArray(list.value)) return [...list.children!.values()].flatMap(flatten);
  return placed.value === null ? [] : [placed];
}

/** The place of the value at `path`, or of the nearest key above it when it is missing. */
function offsetOf(placed: Placed, [step, ...rest]: Path, inKey = false): number {
  const child = step === undefined ? undefined : placed.children?.get(step);
  if (child) return offsetOf(child, rest, inKey);
  return inKey || step !== undefined ? (placed.keyOffset ?? placed.offset) : placed.offset;
}

/** Undoes what editors, `cat` and copying from a web page add. Every line keeps its number. */
function tidy(saved: string): string {
  return saved
    .replace(/\r\n?/g, '\n')
    .replace(/^\uFEFF+|^```\w*$/gm, '')
    .replace(/^[ \u00A0-]*(?:[\w./-]+:[ \u00A0]+)?/gm, (opening) => opening.replaceAll('\u00A0', ' '));
}

/** Stops at the first token that fits nowhere, since an error for each takes seconds in a file that is not YAML. */
function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  try {
    for (const token of parser.parse(text)) {
      yield token;
      if (token.type === 'error') return;
    }
  } catch (error) {
    // The parser calls itself once for each level that it leaves.
    if (!(error instanceof RangeError)) throw error;
    const message = `Values are nested more than ${LIMITS.nesting} deep`;
    yield { type: 'error', offset: parser.offset - 1, source: '', message };
  }
}

export function readYaml(saved: string): YamlSource {
  const text = tidy(saved);
  const lines = new LineCounter();
  const parsed = [...new Composer({ uniqueKeys: false }).compose(tokensOf(text, lines), true)];
  const reader = new Reader(lines);

  // After one syntax error, the others in its document are mostly echoes.
  const broken = parsed.flatMap(({ errors, warnings }) => {
    const error = errors[0] ?? warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    return error ? [explainError(text, error)] : [];
  });
  let documents: Placed[] = [];
  try {
    if (broken.length === 0) documents = parsed.flatMap(({ contents }) => flatten(reader.document(contents)));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    broken.push(error.problem);
  }

  return {
    values: documents.map(({ value }) => value),
    problems: [...broken, ...reader.repeatedKeys],
    locate(problem) {
      if ('offset' in problem) return lines.linePos(problem.offset as number);
      const [index, ...path] = problem.path;
      const document = documents[index as number];
      return document && lines.linePos(offsetOf(document, path, problem.inKey));
    },
  };
}
