import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ControllerFlags } from '../../controller/settings.js';
import { withLocal, withOutput } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { dnsLabel, notBlank, repeated, wholeNumber } from '../flags/values.js';

function labelValue(value: string): string {
  if (/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/.test(value)) return value;
  throw new InvalidArgumentError("It must be a label's value, such as site-a.");
}

function atLeastOne(value: string): number {
  if (wholeNumber(value) > 0) return Number(value);
  throw new InvalidArgumentError('It must be at least 1.');
}

export function register(program: Command): void {
  const command = withLocal(withOutput(program.command('controller')))
    .description('run the operations that Kubernetes resources ask for, until SIGTERM')
    .option('--context <name>', "the kubeconfig's context (default: its current one, or the pod's cluster)", notBlank)
    .option('-n, --namespace <name>', 'watch only this namespace (repeatable)', (value, earlier?: string[]) =>
      repeated(dnsLabel(value), earlier),
    )
    .option('--watch-filter <value>', 'watch only resources with this label refloat.dev/watch-filter', labelValue)
    .option('--folder-root <folder>', "let resources name folders below this one's NAMESPACE/", notBlank)
    .option('--max-operations <count>', 'how many may run at once, restores aside', atLeastOne, 10)
    .option('--monitor-interval <duration>', "how often each cluster's status is renewed", '1m')
    .option('--retry-after <duration>', 'the first wait before a refused operation is tried again', '15s')
    .optionsGroup('Replicas:')
    .addOption(
      new Option('--role <role>', 'what this process does').choices(['all', 'controller', 'worker']).default('all'),
    )
    .option('--name <name>', 'of the Lease and the task queue', dnsLabel, 'refloat-controller')
    .option('--lease-namespace <name>', "where the Lease is (default: the context's or the pod's)", dnsLabel)
    .option('--lease-duration <duration>', 'how long a dead leader is waited for', '15s')
    .option('--task-queue <name>', 'the queue of its workflows (default: the name)', notBlank)
    .option('--drain-timeout <duration>', 'how long running steps may take to finish after SIGTERM', '5m')
    .optionsGroup('Watching it:')
    .option(
      '--temporal-ui <url>',
      "the Temporal UI that each status links to (default: the embedded server's)",
      notBlank,
    )
    .option('--metrics <address>', 'serve metrics and probes at PORT on loopback, or at HOST:PORT')
    .option('--metrics-refresh <duration>', 'how often the metrics read the stores (default: "1m")');
  withExamples(
    command,
    'refloat controller',
    'refloat controller --context management -n clusters --folder-root /srv/refloat',
  ).action(async (flags: ControllerFlags) => (await import('../../controller/main.js')).control(flags));
}
