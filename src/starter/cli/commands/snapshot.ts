import type { Command } from 'commander';
import { withFile, withOutput } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { soughtArgument } from '../flags/filter.js';
import { snapshotArgument } from '../flags/snapshot.js';
import type { DeleteFlags } from './snapshot/delete.js';
import * as drill from './snapshot/drill-command.js';
import type { ListFlags } from './snapshot/list.js';
import * as look from './snapshot/look-commands.js';
import * as prune from './snapshot/prune-command.js';
import * as save from './snapshot/save-command.js';
import type { VerifyFlags } from './snapshot/verify.js';

/** Reads `[CLUSTER] SNAPSHOT`, where commander would give a lone word to the cluster. */
function clusterAndSnapshot(command: Command, byFlag?: string): [cluster: string | undefined, snapshot: string] {
  const words = byFlag === undefined ? command.args : [...command.args, byFlag];
  const snapshot = words.at(-1);
  if (snapshot === undefined) command.error('name a snapshot');
  if (words.length > 2) command.error('name the snapshot once, as an argument or with --snapshot');
  return [words.at(-2), snapshot];
}

export function register(program: Command): void {
  const snapshot = program.command('snapshot').description('save, check, prune and look inside snapshots');
  const local = (name: string, ...examples: string[]): Command =>
    withExamples(withOutput(withFile(snapshot.command(name))), ...examples);

  save.register(snapshot);

  local('list [cluster]', 'refloat snapshot list', 'refloat snapshot list main -o json')
    .description('show the snapshots in the store, and those that RKE2 or k3s took, newest first')
    .option(
      '--containing <object>',
      'only the newest that has KIND/[NAMESPACE/]NAME, a key, or FIELD=VALUE',
      soughtArgument,
    )
    .action(async (cluster: string | undefined, flags: ListFlags) => {
      const { list } = await import('./snapshot/list.js');
      await list(cluster, flags);
    });

  local('verify [cluster] [snapshot]', 'refloat snapshot verify latest', 'refloat snapshot verify ./etcd.db')
    .usage('[options] [cluster] <name|file|latest>')
    .description('check that a snapshot is whole, and show what it holds')
    .option('--snapshot <name|file|latest>', 'the snapshot, as `restore` takes it')
    .option('--allow-db-file', 'accept a db file from a data folder, which has no checksum')
    .action(async (_cluster, _snapshot, flags: VerifyFlags & { snapshot?: string }, command: Command) => {
      const [cluster, wanted] = clusterAndSnapshot(command, flags.snapshot);
      const { verify } = await import('./snapshot/verify.js');
      await verify(cluster, snapshotArgument(wanted), flags);
    });

  local('delete [cluster] [name]', 'refloat snapshot delete before-upgrade')
    .usage('[options] [cluster] <name>')
    .description('delete a stored snapshot')
    .option('-y, --yes', 'agree to the plan without being asked')
    .option('--dry-run', 'show the plan, and stop')
    .action(async (_cluster, _name, flags: DeleteFlags, command: Command) => {
      const named = clusterAndSnapshot(command);
      const { remove } = await import('./snapshot/delete.js');
      await remove(...named, flags);
    });

  prune.register(snapshot);
  drill.register(snapshot);
  look.register(snapshot);
}
