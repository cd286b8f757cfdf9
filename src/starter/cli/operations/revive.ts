import type { OperationInput } from '../../../model/operation.js';
import { inputOf } from '../../operations/history.js';
import { idOf, type Operation } from '../../operations/operation.js';
import { launchRunner, type StandbyRunner } from '../../runner/launch.js';
import { indent, note, table } from '../output.js';
import { prepareHosts } from './prepare-hosts.js';
import type { Session } from './session.js';

async function showHosts(input: OperationInput): Promise<void> {
  const { lookAgain } = await import('../../../activities/look-again.js');
  const hosts = await lookAgain(input);
  note(`Its hosts now stand as follows.\n${indent(table(hosts.map(({ host, state }) => [host, state])))}`);
}

/** Shows how the hosts stand now, and gives the operation a new runner. `beforeWaking` may still throw to stop that. */
export async function revive(
  { client, service }: Session,
  operation: Operation,
  { runner, beforeWaking }: { runner?: StandbyRunner; beforeWaking?: () => Promise<void> } = {},
): Promise<void> {
  const { workflowId, runId, taskQueue } = operation;
  runner ??= launchRunner(workflowId);
  try {
    const input = await inputOf(client, operation);
    await prepareHosts(operation.kind, input);
    note(`Operation ${idOf(operation)} lost its runner.`);
    // A check of the hardware changes nothing, and may have no cluster to look at.
    if (operation.kind !== 'hardwareCheck') await showHosts(input);
    await beforeWaking?.();
    await runner.assign({ workflowId, runId, taskQueue, local: service.isEmbedded });
  } finally {
    runner.dismiss();
  }
}
