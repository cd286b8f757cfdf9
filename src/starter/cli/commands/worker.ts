import type { Command } from 'commander';
import { withLocal, withOutput } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { notBlank } from '../flags/values.js';
import type { WorkerFlags } from '../serve.js';

export function register(program: Command): void {
  const command = program
    .command('worker')
    .description('run the operations of a shared task queue, until SIGTERM')
    .option('--task-queue <name>', 'the queue to serve (default: "refloat")', notBlank)
    .option('--drain-timeout <duration>', 'how long running steps may take to finish after SIGTERM', '5m')
    .option('--metrics <address>', 'serve Prometheus metrics at PORT on loopback, or at HOST:PORT')
    .option('--metrics-refresh <duration>', 'how often the metrics read the stores (default: "1m")')
    .option('-f, --file <file>', "give metrics of this file's clusters too, besides the scheduled ones", notBlank);
  withExamples(
    withLocal(withOutput(command)),
    'refloat worker',
    'refloat worker --metrics 9464',
    'TEMPORAL_ADDRESS=temporal.example.com:7233 refloat worker --task-queue site-a',
  ).action(async (flags: WorkerFlags) => (await import('../serve.js')).serve(flags));
}
