import type { Command } from 'commander';
import { type ChangeFlags, withChangeFlags, withExamples, workflowOptions } from '../options.js';

export function register(program: Command): void {
  const replace = program
    .command('member')
    .description("change the cluster's members")
    .command('replace')
    .description("set a host's data aside, and join it to the cluster afresh")
    .usage('[options] [cluster] <host>')
    .argument('[cluster]', 'needed when the file has several')
    .argument('[host]', "the Host's name");
  withExamples(withChangeFlags(replace), 'refloat member replace etcd-3', 'refloat member replace main etcd-3').action(
    async (first: string | undefined, second: string | undefined, flags: ChangeFlags) => {
      const [cluster, host] = second === undefined ? [undefined, first] : [first, second];
      if (host === undefined) return replace.error("missing required argument 'host'");
      const { runOperation } = await import('../run-operation.js');
      await runOperation('memberReplace', cluster, flags, { ...workflowOptions(flags), host });
    },
  );
}
