import { copyFile, realpath, writeFile, rename, stat, constants } from 'node:fs/promises';
import { isMap, isScalar, isSeq, parseAllDocuments, type Node } from 'yaml';
import { readDocumentFile } from '../../../activities/local/document-file.js';
import { loadDocuments } from '../../../activities/local/documents.js';
import { hostsIn } from '../../../model/documents/selection.js';
import { checkAgainst } from '../../../model/documents/target.js';
import { sentenceOf } from '../../../model/errors.js';
import type { OptionsOf, Report } from '../../../model/operation.js';
import { addressSchema, type Document } from '../../../model/resources.js';
import { isCalled, moveDocuments } from '../../../model/site/moves.js';
import type { OperationFlags } from '../flags/common.js';
import { note } from '../output.js';
import { runOperation } from './run.js';

type Change = { kind: string; name: string; path: string[]; value: string };

function changesOf(before: Document[], after: Document[]): Change[] {
  const placeOf = (one?: Document): string | undefined =>
    one?.kind === 'Host' ? one.spec.address : one?.kind === 'Cluster' ? one.spec.controlPlane.endpoint : undefined;
  return after.flatMap((document) => {
    const { kind, metadata } = document;
    const value = placeOf(document);
    const was = placeOf(before.find((one) => one.kind === kind && one.metadata.name === metadata.name));
    const path = kind === 'Host' ? ['spec', 'address'] : ['spec', 'controlPlane', 'endpoint'];
    return value === undefined || value === was ? [] : { kind, name: metadata.name, path, value };
  });
}

/** Only the values themselves are replaced, so comments and layout stay as they were typed. */
export function withChanges(text: string, changes: Change[]): string {
  const roots = parseAllDocuments(text, { schema: 'failsafe' }).flatMap(({ contents }) =>
    isSeq(contents) ? contents.items : [contents],
  );
  const edits = changes.flatMap(({ kind, name, path, value }) => {
    const root = roots.find(
      (one) => isMap(one) && (one.get('kind') as unknown) === kind && one.getIn(['metadata', 'name']) === name,
    );
    const node = isMap(root) ? (root.getIn(path, true) as Node | undefined) : undefined;
    const typed = /^[\w.-]+$/.test(value) && /\..*\./.test(value) ? value : JSON.stringify(value);
    return isScalar(node) && node.range
      ? { range: node.range, typed: node.type === 'PLAIN' ? typed : JSON.stringify(value) }
      : [];
  });
  return edits
    .toSorted((a, b) => b.range[0] - a.range[0])
    .reduce((edited, { range: [from, to], typed }) => edited.slice(0, from) + typed + edited.slice(to), text);
}

/** Says what it did, or what is left for a person to change. */
async function updateFile(file: string, operation: string, before: Document[], moved: Document[]): Promise<void> {
  const changes = changesOf(before, moved);
  if (changes.length > 0) {
    const path = await realpath(file);
    const [kept, draft] = [`${path}.before-${operation}`, `${path}.${operation}.part`];
    await copyFile(path, kept, constants.COPYFILE_EXCL);
    await writeFile(draft, withChanges(await readDocumentFile(path), changes), { mode: (await stat(path)).mode });
    await rename(draft, path);
    note(`${file} now has the new addresses. What it was is in ${kept}.`);
  }
  const now = await loadDocuments(file);
  const stale = now.filter((one) => !moved.some((other) => JSON.stringify(other) === JSON.stringify(one)));
  if (stale.length > 0) {
    const names = stale.map(({ kind, metadata }) => `${kind} ${metadata.name}`).join(', ');
    note(
      `Bring ${file} up to date: remove each replaced Host, give its labels to its successor, and change any old address. See ${names}.`,
    );
  }
}

/** A stop with one of these says nothing of how far the operation has come, or whether it will roll back. */
const ENDING_UNKNOWN = [
  'OPERATION_DETACHED',
  'OPERATION_UNWATCHED',
  'RUNNER_DIED',
  'OPERATION_ABANDONED',
  'UNEXPECTED',
];

/** After a stop, too, the cluster is on the new hosts. */
export function hasMoved(report: Pick<Report, 'outcome' | 'code'> | undefined): boolean | undefined {
  if (report === undefined || ENDING_UNKNOWN.includes(report.code)) return undefined;
  return report.outcome === 'done' || report.outcome === 'stopped';
}

/** Runs `restore --map`, on the file's documents as they are to be, and then makes the file say so. */
export async function rebuild(
  cluster: string | undefined,
  flags: OperationFlags,
  options: OptionsOf<'restore'> & { map: Record<string, string> },
): Promise<void> {
  const before = await loadDocuments(flags.file);
  for (const place of Object.values(options.map)) {
    if (!hostsIn(before).some((host) => isCalled(host, place))) checkAgainst(addressSchema, place, `--map …=${place}`);
  }
  const moved = moveDocuments(before, options.map);
  const report = await runOperation('restore', cluster, flags, options, { reshape: () => moved });
  const isMoved = hasMoved(report);
  if (isMoved === undefined)
    note(`If the cluster ends up on the new hosts, give the Hosts in ${flags.file} their new addresses.`);
  if (!report || !isMoved) return;
  await updateFile(flags.file, report.operation, before, moved).catch((error: unknown) =>
    note(`${flags.file} could not be updated: ${sentenceOf(error)} Give its Hosts their new addresses.`),
  );
}
