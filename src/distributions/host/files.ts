import type { Instruction } from '../../model/instruction.js';
import { scripted } from './scripted.js';

/** Files that one operation puts on one host together. `name` is a word that tells its sets apart. */
export interface FileSet {
  stateDir: string;
  operation: string;
  name: string;
}

const folderOf = ({ stateDir, operation, name }: FileSet): string => `${stateDir}/files/${operation}/${name}`;

/** For a step of its own that includes the script `host/files`. */
export const fileSetEnv = (set: FileSet): Record<string, string> => ({ FILE_SET: folderOf(set) });

const step = (title: string, verb: string, set: FileSet): Instruction =>
  scripted(title, ['host/files'], [verb], fileSetEnv(set));

/** Where `uploadFiles` puts the set. */
export const bundlePath = (set: FileSet): string => `${folderOf(set)}/bundle`;

/** What `placeFiles` replaced is there, under its full path. */
export const oldFilesFolder = (set: FileSet): string => `${folderOf(set)}/old`;

/** Replaces each file by a rename, after copying the one that was there under `old/`. It removes the bundle. */
export const placeFiles = (title: string, set: FileSet): Instruction => step(title, 'place_files', set);

/** Harmless when `placeFiles` never ran, or ran in part. */
export const putFilesBack = (title: string, set: FileSet): Instruction => step(title, 'unplace_files', set);

/** Removes a bundle that was never placed, and never what was set aside. */
export const discardFiles = (set: FileSet): Instruction => step('remove the uploaded files', 'discard_bundle', set);
