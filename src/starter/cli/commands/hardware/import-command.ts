import { type Command, Option } from 'commander';
import { withOutput } from '../../flags/common.js';
import { withExamples } from '../../flags/examples.js';
import { notBlank, wholeNumber } from '../../flags/values.js';
import type { ImportFlags } from './import.js';

export function register(hardware: Command): void {
  const command = withOutput(hardware.command('import'))
    .description('print a Host document for each row of a CSV file, contacting nothing')
    .argument('<csv>', "a list of machines, with EKS Anywhere's columns")
    .option('--passwords <folder>', 'where the BMC passwords go, a 0600 file for each host', notBlank, 'bmc-passwords')
    .option('--force', 'replace password files that hold something else')
    .addOption(new Option('--bmc <protocol>', 'how to speak to the BMCs').choices(['ipmi', 'redfish']).default('ipmi'))
    .option('--bmc-ca <file>', "Redfish: the CA of the BMCs' certificates", notBlank)
    .addOption(new Option('--bmc-insecure', 'Redfish: do not verify their certificates').conflicts('bmcCa'))
    .option('--ssh-user <name>', 'the account to log in to the hosts as', notBlank)
    .option('--ssh-port <port>', 'their SSH port', wholeNumber)
    .option('--ssh-key <file>', 'the private key to log in with', notBlank)
    .option('--known-hosts <file>', 'their trusted host keys', notBlank)
    .action(async (csv: string, flags: ImportFlags) => {
      const { importList } = await import('./import.js');
      await importList(csv, flags);
    });
  withExamples(
    command,
    'refloat hardware import hardware.csv --ssh-user ops > refloat.yaml',
    'refloat hardware import rack-2.csv --bmc redfish --bmc-ca bmc-ca.pem >> refloat.yaml',
  );
}
