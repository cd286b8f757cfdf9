import { Argument, type Command } from 'commander';
import type { PowerAction } from '../../../../model/hardware/power.js';
import { withFile, withOutput } from '../../flags/common.js';
import { withExamples } from '../../flags/examples.js';
import type { PowerFlags } from './power-switch.js';

export function register(hardware: Command): void {
  const command = withOutput(withFile(hardware.command('power')))
    .description('read or switch the power of hosts through their BMCs; off and cycle do not shut down first')
    .addArgument(new Argument('<action>', 'what to do').choices(['on', 'off', 'cycle', 'status']))
    .argument('[hosts...]', 'names of Hosts; status with none reads all that have a BMC')
    .option('--allow-outage', 'go on though a cluster may lose its quorum')
    .option('--take-over', 'take the hosts from a `hardware power` that was killed')
    .option('-y, --yes', 'agree to the plan')
    .option('--dry-run', 'stop after showing the plan')
    .action(async (action: PowerAction | 'status', names: string[], flags: PowerFlags) => {
      if (action === 'status') return (await import('./power-status.js')).powerStatus(names, flags);
      if (names.length === 0) command.error(`name the hosts to power ${action}`);
      await (await import('./power-switch.js')).switchPower(action, names, flags);
    });
  withExamples(command, 'refloat hardware power status', 'refloat hardware power cycle etcd-2 --dry-run');
}
