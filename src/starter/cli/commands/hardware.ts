import type { Command } from 'commander';
import * as check from './hardware/check-command.js';
import * as importing from './hardware/import-command.js';
import * as power from './hardware/power-command.js';

export function register(program: Command): void {
  const hardware = program
    .command('hardware')
    .description('import a list of machines, check them, and switch their power');
  importing.register(hardware);
  check.register(hardware);
  power.register(hardware);
}
