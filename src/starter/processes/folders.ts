import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refloatHome } from '../../activities/local/home.js';
import { RefloatError, sentenceOf } from '../../model/errors.js';

export function homePath(...parts: string[]): string {
  return join(refloatHome(), ...parts);
}

export function unusableHome(folder: string, error: unknown): RefloatError {
  return new RefloatError({
    code: 'HOME_UNUSABLE',
    message: `Refloat cannot keep its local state in ${folder}: ${sentenceOf(error)}`,
    remedy: 'Set REFLOAT_HOME to a folder that you can write to.',
  });
}

export function makePrivateFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  } catch (error) {
    throw unusableHome(folder, error);
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** A file that is missing, or that a power cut left empty, holds nothing. */
export function readState<State>(file: string): State | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8')) as State;
  } catch {
    return undefined;
  }
}

export function writeState(file: string, state: object): void {
  writeFileSync(`${file}.new`, JSON.stringify(state), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

export function lastLines(file: string, count = 8): string[] {
  try {
    return readFileSync(file, 'utf8').split('\n').filter(Boolean).slice(-count);
  } catch {
    return [];
  }
}
