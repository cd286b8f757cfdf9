import type { Command } from 'commander';
import { RefloatError } from '../../../model/errors.js';
import { withLocal, withOutput, type CommonFlags, type TemporalFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { emit, note, table } from '../output.js';
import { stopSignal } from '../signals.js';

async function ui(flags: CommonFlags & TemporalFlags): Promise<void> {
  const { findService, usesEmbedded } = await import('../../temporal/service.js');
  if (!usesEmbedded(flags)) {
    throw new RefloatError({
      code: 'TEMPORAL_NOT_EMBEDDED',
      message: 'TEMPORAL_ADDRESS names an outside service, which has a UI of its own.',
      remedy: "Open that one, or add --local for the embedded server's.",
    });
  }
  const { uiUrl = '', connection } = await findService(flags, note);
  const { address } = connection;
  const stopped = stopSignal();
  const rows = [
    ['Temporal UI', uiUrl],
    ['Temporal address', address],
  ];
  emit(flags, { version: 1, outcome: 'done', code: 'OK', ui: uiUrl, address }, table(rows));
  note('Neither has a login: any user of this machine can reach them. Ctrl-C ends this command.');
  await stopped;
}

export function register(program: Command): void {
  const command = withLocal(withOutput(program.command('ui')))
    .description("keep the embedded Temporal server running, and print its UI's address")
    .action(ui);
  withExamples(command, 'refloat ui');
}
