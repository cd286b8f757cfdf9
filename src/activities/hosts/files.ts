import { Readable } from 'node:stream';
import type { PlacedFile } from '../../model/host-file.js';
import type { Journal } from '../planner/journal.js';

const base64 = (text: string | Uint8Array): string => Buffer.from(text).toString('base64');

/** One line a file, which files.sh reads with the base utilities alone. Folders come before what is in them. */
export function bundleOf(files: PlacedFile[]): Buffer {
  const lines = files
    .toSorted((a, b) => (a.path < b.path ? -1 : 1))
    .map(({ kind = 'file', mode, owner = '-', path, content }) =>
      [kind, mode.toString(8), base64(owner), base64(path), base64(content)].join(' '),
    );
  return Buffer.from(lines.map((line) => `${line}\n`).join(''));
}

/** Uploads files as one private bundle, for `placeFiles`. */
export function uploadFiles(
  journal: Journal,
  { number, to }: { number: number; to: string },
  files: PlacedFile[],
): Promise<void> {
  const bundle = bundleOf(files);
  return journal.upload(number, to, bundle.length, '600', Readable.from([bundle]));
}
