import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

export const read = (path) => readFileSync(path, 'utf8');
export const readIfPresent = (path) => (existsSync(path) ? read(path) : undefined);
export const remove = (path) => rmSync(path, { recursive: true, force: true });
export const unixTime = () => Math.floor(Date.now() / 1000);

export function write(path, content, mode = 0o600) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, content, { mode });
}

export function link(target, path) {
  rmSync(path, { force: true });
  symlinkSync(target, path);
}
