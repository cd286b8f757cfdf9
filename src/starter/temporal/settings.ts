import { readFileSync } from 'node:fs';
import { homePath } from '../processes/folders.js';

interface EmbeddedSettings {
  release: { version: string; url: string };
  retentionDays: number;
  /** How long the server outlives its last user. */
  idleSeconds: number;
  sqlitePragmas: Record<string, string>;
  dynamicConfig: Record<string, unknown>;
}

export const settings = JSON.parse(
  readFileSync(new URL('../../../temporal/embedded.json', import.meta.url), 'utf8'),
) as EmbeddedSettings;

export const DEFAULT_NAMESPACE = 'default';
export const LOOPBACK = '127.0.0.1';

export const embeddedPaths = {
  folder: homePath('temporal'),
  binary: homePath('temporal', 'temporal'),
  database: homePath('temporal', 'temporal.db'),
  log: homePath('temporal', 'server.log'),
  /** The server's process and ports. It outlives the server, so that the ports stay the same. */
  server: homePath('temporal', 'server.json'),
  /** Names the keeper that has the server ready, for as long as new users are welcome. */
  ready: homePath('temporal', 'ready.json'),
  keeper: homePath('temporal', 'keeper'),
  users: homePath('temporal', 'users'),
};
