import type { Command } from 'commander';
import { withLocal, withOutput } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import type * as Control from '../operations/control.js';
import type { OpsFlags } from '../operations/look-up.js';

const ID = ['[id]', 'an operation id or a workflow id; not needed when only one operation is open'] as const;

const EXAMPLE_ID = 'restore-20260314-091500-4f2a9c';

export function register(program: Command): void {
  const ops = withExamples(
    program.command('ops').description('see and steer operations'),
    'refloat ops list',
    'refloat ops watch',
    'refloat ops resume',
  );
  const command = (name: string, description: string, example = EXAMPLE_ID): Command =>
    withExamples(
      withLocal(withOutput(ops.command(name).description(description))),
      `refloat ops ${name}`,
      `refloat ops ${name} ${example}`,
    );
  const control = (name: keyof typeof Control, description: string): Command =>
    command(name, description)
      .argument(...ID)
      .action(async (id: string | undefined, flags: OpsFlags) => {
        const { withOperation } = await import('../operations/look-up.js');
        await withOperation(id, flags, (await import('../operations/control.js'))[name]);
      });

  command('list', "list the open operations, the newest closed ones, and each schedule's last run", '--all -o json')
    .option('--all', 'list every operation that Temporal remembers')
    .action(async (flags: OpsFlags) => (await import('../operations/inspect.js')).list(flags));
  command('show', "show an operation's plan, steps and report")
    .argument(...ID)
    .action(async (id: string | undefined, flags: OpsFlags) => {
      const { withOperation } = await import('../operations/look-up.js');
      await withOperation(id, flags, (await import('../operations/inspect.js')).show, { orNewest: true });
    });
  control('watch', 'follow an operation to its end');
  control('approve', 'approve the plan that an operation is waiting with');
  control('pause', 'hold an operation at the next point where waiting costs the cluster nothing');
  control('resume', 'carry on with an operation that is paused or has lost its runner, and follow it')
    .option('-y, --yes', 'agree to its plan, if that is still waiting')
    .option('--detach', 'do not follow it');
  control('cancel', 'stop an operation and roll back what can be, and follow that').option(
    '--detach',
    'do not follow it',
  );
  control('abandon', 'end an operation at once, with no rollback').option('-y, --yes', 'do not ask');
}
