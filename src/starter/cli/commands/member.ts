import type { Command } from 'commander';
import { withChangeFlags, workflowOptions, type ChangeFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { notBlank } from '../flags/values.js';

function addVerb(member: Command, verb: string, kind: 'memberReplace' | 'memberRemove', host: string): Command {
  const command = member
    .command(verb)
    .usage('[options] [cluster] <host>')
    .argument('[cluster]', 'needed when the file has several')
    .argument('[host]', host);
  return command.action(async (first: string | undefined, second: string | undefined, flags: ChangeFlags) => {
    const [cluster, host] = second === undefined ? [undefined, first] : [first, second];
    if (host === undefined) return command.error("missing required argument 'host'");
    const { runOperation } = await import('../operations/run.js');
    await runOperation(kind, cluster, flags, { ...workflowOptions(flags), host });
  });
}

export function register(program: Command): void {
  const member = program.command('member').description("change the cluster's members");

  const replace = addVerb(member, 'replace', 'memberReplace', "the Host's name")
    .description('join a host to the cluster afresh, or another one in its place')
    .option('--with <host>', 'remove the host, which may be dead, and join this one', notBlank)
    .option('--ignore-preflight-errors <names>', "kubeadm: the checks that a blank host's join may fail", (names) =>
      names.split(','),
    );
  withExamples(
    withChangeFlags(replace),
    'refloat member replace etcd-3',
    'refloat member replace main etcd-3 --with etcd-4',
  );

  const remove = addVerb(
    member,
    'remove',
    'memberRemove',
    "a Host, or else a member's name, id or address",
  ).description('take a server out of the cluster for good, dead or alive');
  withExamples(withChangeFlags(remove), 'refloat member remove etcd-3', 'refloat member remove 8e9e05c52164694d');
}
