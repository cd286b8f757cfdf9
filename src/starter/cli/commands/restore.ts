import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import type { Filter } from '../../../model/contents/filter.js';
import { rewindOptions, withRewindFlags, type RewindFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { addToFilter, FILTER_HELP } from '../flags/filter.js';
import { snapshotArgument } from '../flags/snapshot.js';
import { notBlank } from '../flags/values.js';

interface RestoreFlags extends RewindFlags {
  snapshot?: string;
  fromMember?: string;
  allowOtherCluster?: boolean;
  allowDbFile?: boolean;
  map?: Record<string, string>;
  only?: Filter;
  encryptionConfig?: string;
}

function addToMap(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, old, now] = /^\s*\[?([^=]*?)\]?\s*=\s*\[?([^=]*?)\]?\s*$/.exec(pair) ?? [];
  if (!old || !now) throw new InvalidArgumentError('Write it as OLD=NEW, as in etcd-1=10.0.1.11, once for each host.');
  if (Object.hasOwn(earlier, old)) throw new InvalidArgumentError(`${old} is mapped already.`);
  return { ...earlier, [old]: now };
}

export function register(program: Command): void {
  const command = program
    .command('restore')
    .description("replace the cluster's data with a snapshot, or with one member's data")
    .argument('[cluster]', 'needed when the file has several')
    .option('--snapshot <name|file|latest>', 'what to restore', snapshotArgument)
    .option('--from-member <host>', "restore this member's own data instead")
    .option('--only <field=value>', `bring back only what is missing, with no outage: ${FILTER_HELP}`, addToFilter)
    .option('--overwrite', 'with --only: also put back what exists and has changed')
    .option('--encryption-config <file>', 'with --only: encryption keys that the servers no longer have', notBlank)
    .option('--map <old=new>', 'rebuild on a blank host, at this address or Host (repeatable)', addToMap)
    .option('--allow-other-cluster', 'accept a snapshot of another cluster')
    .option('--allow-db-file', 'accept a db file copied from a data folder, which has no checksum');
  withExamples(
    withRewindFlags(command),
    'refloat restore --snapshot latest',
    'refloat restore --snapshot ./backup.db.gz --dry-run',
    'refloat restore --snapshot latest --only namespace=shop',
    'refloat restore --from-member etcd-1 --without etcd-3',
    'refloat restore --snapshot latest --map etcd-1=10.0.1.11 --map etcd-2=10.0.1.12 --map etcd-3=10.0.1.13',
  ).action(async (cluster: string | undefined, flags: RestoreFlags) => {
    const { map, encryptionConfig: file } = flags;
    const options = {
      ...rewindOptions(flags),
      ...(file !== undefined && { encryptionConfig: { file: resolve(file) } }),
    };
    if (map && !flags.only)
      return (await import('../operations/rebuild.js')).rebuild(cluster, flags, { ...options, map });
    const { runOperation } = await import('../operations/run.js');
    await runOperation('restore', cluster, flags, options);
  });
}
