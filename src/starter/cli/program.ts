import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import * as apply from './commands/apply.js';
import * as certs from './commands/certs.js';
import * as completion from './commands/completion.js';
import * as controller from './commands/controller.js';
import * as crds from './commands/crds.js';
import * as credentials from './commands/credentials.js';
import * as defrag from './commands/defrag.js';
import * as remove from './commands/delete.js';
import * as doctor from './commands/doctor.js';
import * as exporting from './commands/export.js';
import * as hardware from './commands/hardware.js';
import * as init from './commands/init.js';
import * as kubeconfig from './commands/kubeconfig.js';
import * as member from './commands/member.js';
import * as ops from './commands/ops.js';
import * as restore from './commands/restore.js';
import * as schema from './commands/schema.js';
import * as snapshot from './commands/snapshot.js';
import * as start from './commands/start.js';
import * as status from './commands/status.js';
import * as ui from './commands/ui.js';
import * as undo from './commands/undo.js';
import * as validate from './commands/validate.js';
import * as worker from './commands/worker.js';
import { fileOption, outputOption } from './flags/common.js';
import { withSubcommandExamples } from './flags/examples.js';
import { offerResources } from './flags/resources.js';

const COMMANDS = [
  init,
  validate,
  status,
  snapshot,
  restore,
  undo,
  start,
  apply,
  remove,
  member,
  defrag,
  certs,
  kubeconfig,
  credentials,
  hardware,
  ops,
  worker,
  controller,
  crds,
  exporting,
  ui,
  doctor,
  schema,
  completion,
];

const EXAMPLES = `
Examples:
  refloat init ops@10.0.0.11            discover a cluster and write refloat.yaml
  refloat status                        see how it stands
  refloat snapshot save                 take a snapshot
  refloat restore --snapshot latest     show the plan, ask, and restore
  refloat undo                          go back to before that restore

Exit codes:
  0  done
  1  failed, with the cluster in a known safe state
  2  refused, with nothing touched
  3  stopped, and needs a person`;

export function createProgram(): Command {
  const manifest = readFileSync(new URL('../../../package.json', import.meta.url), 'utf8');
  const { version, description } = JSON.parse(manifest) as { version: string; description: string };
  const program = new Command('refloat')
    .description(description)
    .version(version)
    .addHelpText('after', EXAMPLES)
    .addOption(fileOption())
    .addOption(outputOption())
    // Otherwise the top level would take a subcommand's value that begins with -f or -o for its own flag.
    .enablePositionalOptions()
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
  for (const command of COMMANDS) command.register(program);
  program.commands.forEach(withSubcommandExamples);
  offerResources(program);
  acceptCommonFlagsAnywhere(program);
  return program;
}

function acceptCommonFlagsAnywhere(parent: Command): void {
  for (const command of parent.commands) {
    for (const option of [fileOption(), outputOption()]) {
      if (!command.options.some(({ long }) => long === option.long)) command.addOption(option.hideHelp());
    }
    acceptCommonFlagsAnywhere(command);
  }
  parent.hook('preSubcommand', (_, command) => {
    for (const name of ['file', 'output']) {
      if (parent.getOptionValueSource(name) !== 'cli') continue;
      command.setOptionValueWithSource(name, parent.getOptionValue(name), 'cli');
    }
  });
}
