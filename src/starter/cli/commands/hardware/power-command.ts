import { Argument, type Command } from 'commander';
import { withFile, withOutput, type CommonFlags } from '../../options.js';

export function register(hardware: Command): void {
  withOutput(withFile(hardware.command('power')))
    .description('read the power of hosts through their BMCs')
    .addArgument(new Argument('<action>').choices(['status']))
    .argument('[hosts...]', 'names of Hosts')
    .action(async (_action, names: string[], flags: CommonFlags) => {
      const { powerStatus } = await import('./power-status.js');
      await powerStatus(names, flags);
    });
}
