import type { Command } from 'commander';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type RewindFlags, withExamples, withRewindFlags, workflowOptions } from '../options.js';

interface RestoreFlags extends RewindFlags {
  snapshot?: string;
  fromMember?: string;
  allowOtherCluster?: boolean;
  allowDbFile?: boolean;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The workflow tells a file from a name in the store by its slash, and its worker may run in another folder. */
function locateSnapshot(snapshot: string): string {
  const isUrl = /^[a-z][a-z0-9]*:\/\//.test(snapshot);
  return !isUrl && (snapshot.includes('/') || isFile(snapshot)) ? resolve(snapshot) : snapshot;
}

export function register(program: Command): void {
  const command = program
    .command('restore')
    .description("replace the cluster's data with a snapshot, or with one member's data")
    .argument('[cluster]', 'needed when the file has several')
    .option('--snapshot <name|file|latest>', 'what to restore', locateSnapshot)
    .option('--from-member <host>', "restore this member's own data instead")
    .option('--allow-other-cluster', 'accept a snapshot of another cluster')
    .option('--allow-db-file', 'accept a db file copied from a data folder, which has no checksum');
  withExamples(
    withRewindFlags(command),
    'refloat restore --snapshot latest',
    'refloat restore --snapshot ./backup.db.gz --dry-run',
    'refloat restore --from-member etcd-1 --without etcd-3',
  ).action(async (cluster: string | undefined, flags: RestoreFlags) => {
    const { runOperation } = await import('../run-operation.js');
    await runOperation('restore', cluster, flags, workflowOptions(flags));
  });
}
