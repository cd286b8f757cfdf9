import type { Command } from 'commander';
import * as power from './hardware/power-command.js';

export function register(program: Command): void {
  const hardware = program.command('hardware').description('import a list of machines, check them, and switch their power');
  power.register(hardware);
}
