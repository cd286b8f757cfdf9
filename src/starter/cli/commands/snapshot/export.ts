import { isUtf8 } from 'node:buffer';
import { stringify } from 'yaml';
import type { Rules } from '../../../../activities/backups/encryption/configuration.js';
import { entriesOf, itemOf } from '../../../../activities/snapshots/entries.js';
import { withGuardedFolder } from '../../../../activities/contents/guarded.js';
import { describeSeal, ObjectReader, unreadFindings } from '../../../../activities/contents/object-reader.js';
import { select, type Stored } from '../../../../activities/contents/select.js';
import { Sieve } from '../../../../model/contents/filter.js';
import { kindOf, type Item } from '../../../../model/contents/items.js';
import { byDependency } from '../../../../model/contents/order.js';
import { HIDDEN, isSecretKey, portable, withSecretsHidden } from '../../../../model/contents/portable.js';
import { refuseIfAny } from '../../../../model/errors.js';
import { countOf, formatBytes } from '../../../../model/units.js';
import { emit, note, table } from '../../output.js';
import { catalogFor, configurationsIn, readerSettings, type LookFlags } from './looking.js';
import { open, type Opened } from './obtain.js';

export interface ExportFlags extends LookFlags {
  output: 'text' | 'json' | 'yaml';
  keys?: boolean;
}

interface Row {
  key: string;
  kind?: string;
  namespace?: string;
  name?: string;
  bytes: number;
  /** With which key it is encrypted at rest. */
  encrypted?: string;
}

async function rowsIn(snapshot: Opened, flags: ExportFlags): Promise<Row[]> {
  const catalog = catalogFor(flags, snapshot.facts);
  const sieve = new Sieve(flags.only ?? {});
  const found: (Item & Pick<Row, 'bytes' | 'encrypted'>)[] = [];
  await entriesOf(snapshot.plainPath)((entry) => {
    const item = itemOf(catalog, entry);
    const { value } = entry;
    if (sieve.passes(item)) found.push({ ...item, bytes: value.length, encrypted: describeSeal(value) });
  });
  refuseIfAny(sieve.unmatched(snapshot.name));
  return found
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ key, object, bytes, encrypted }) => ({
      key,
      ...(object && { kind: kindOf(object.resource), namespace: object.namespace, name: object.name }),
      bytes,
      encrypted,
    }));
}

function renderRows(rows: Row[], asKeys: boolean): string {
  const objects = asKeys ? [] : rows.filter(({ kind }) => kind !== undefined);
  const keys = asKeys ? rows : rows.filter(({ kind }) => kind === undefined);
  const section = (some: Row[], heads: string[], cellsOf: (row: Row) => string[]): string[] => {
    const sealed = some.some(({ encrypted }) => encrypted) ? ['ENCRYPTED WITH'] : [];
    const body = some.map((row) => [...cellsOf(row), formatBytes(row.bytes), row.encrypted ?? '']);
    return some.length === 0 ? [] : [table([[...heads, 'SIZE', ...sealed], ...body])];
  };
  objects.sort((a, b) => Number(a.kind! > b.kind!) - Number(a.kind! < b.kind!));
  const sections = [
    ...section(objects, ['KIND', 'NAMESPACE', 'NAME'], ({ kind, namespace, name }) => [kind!, namespace ?? '-', name!]),
    ...section(keys, ['KEY'], ({ key }) => [key]),
  ];
  return sections.join('\n\n') || 'It holds no keys.';
}

function pairOf({ key, value, item }: Stored, showsSecrets: boolean): object {
  const field = (name: string, bytes: Buffer): object =>
    isUtf8(bytes) ? { [name]: bytes.toString() } : { [`${name}Base64`]: bytes.toString('base64') };
  const isHidden = isSecretKey(item.key) && !showsSecrets;
  return { ...field('key', key), ...(isHidden ? { value: HIDDEN } : field('value', value)) };
}

async function documentsIn(snapshot: Opened, configurations: Rules[], flags: ExportFlags): Promise<object[]> {
  const { showSecrets = false } = flags;
  const sieve = new Sieve(flags.only ?? {});
  const chosen = await select(entriesOf(snapshot.plainPath), catalogFor(flags, snapshot.facts), (item) =>
    sieve.passes(item),
  );
  refuseIfAny(sieve.unmatched(snapshot.name));

  const stored = flags.keys ? [] : chosen.filter(({ item }) => item.object);
  if (stored.length === 0) {
    if (!showSecrets && chosen.some(({ item }) => isSecretKey(item.key))) noteHidden();
    return chosen.map((one) => pairOf(one, showSecrets));
  }
  const others = chosen.length - stored.length;
  if (others > 0)
    note(`Left out, as kubectl would not take them: ${countOf(others, 'plain key')}. Print them with --keys.`);

  const settings = readerSettings(configurations, snapshot);
  const readings = await ObjectReader.with(settings, (reader) => reader.readAll(stored));
  refuseIfAny(unreadFindings(readings));
  const objects = byDependency(readings.flatMap(({ object }) => (object ? { object } : []))).map(({ object }) =>
    portable(object),
  );
  if (showSecrets) return objects;
  const shown = objects.map(withSecretsHidden);
  if (shown.some((object, index) => object !== objects[index])) noteHidden();
  return shown;
}

function noteHidden(): void {
  note('The values of Secrets are hidden, so they cannot be applied. Print them with --show-secrets.');
}

/** Escaped, where other output has them stripped: a terminal must not act on them, and the data must stay whole. */
const UNPRINTABLE = /[\u007F-\u009F\u2028\u2029\u202A-\u202E\u2066-\u2069\uFEFF\uFFFE\uFFFF]/g;

function yamlOf(document: object): string {
  // kubectl reads YAML 1.1, in which "no" and "010" must be quoted.
  const text = stringify(document, { lineWidth: 0, version: '1.1', aliasDuplicateObjects: false });
  if (text.search(UNPRINTABLE) === -1) return text;
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(document, undefined, 2).replace(UNPRINTABLE, escape)}\n`;
}

export async function exportSnapshot(cluster: string | undefined, wanted: string, flags: ExportFlags): Promise<void> {
  const configurations = await configurationsIn(flags);
  await withGuardedFolder(async (scratchDir) => {
    const snapshot = await open(cluster, wanted, scratchDir, flags);
    for (const warning of snapshot.warnings ?? []) note(`Warning: ${warning}`);
    const { output } = flags;
    if (output === 'yaml') {
      const documents = await documentsIn(snapshot, configurations, flags);
      return void process.stdout.write(documents.map((document) => `---\n${yamlOf(document)}`).join(''));
    }
    const items = await rowsIn(snapshot, flags);
    const result = { version: 1, outcome: 'done', code: 'OK', snapshot: snapshot.name, items };
    emit({ output }, result, output === 'text' ? renderRows(items, flags.keys ?? false) : '');
  });
}
