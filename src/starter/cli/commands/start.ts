import type { Command } from 'commander';
import { withChangeFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { running } from '../operations/action.js';

export function register(program: Command): void {
  const command = program
    .command('start')
    .description('start a stopped cluster on the data that it has')
    .argument('[cluster]', 'needed when the file has several');
  withExamples(withChangeFlags(command), 'refloat start', 'refloat start --without etcd-3').action(running('start'));
}
