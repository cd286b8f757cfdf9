import { CommanderError } from 'commander';
import { type Finding, findingsOf, RefloatError } from '../../model/errors.js';
import { emit, hasEmitted, note } from './output.js';
import { createProgram } from './program.js';
import { renderFindings } from './views/findings.js';

/** Read from the raw arguments, because a usage error ends parsing early. */
function wantsJson(args: string[]): boolean {
  return args.some(
    (arg, index) => /^(-o|--output=)json$/.test(arg) || (/^(-o|--output)$/.test(arg) && args[index + 1] === 'json'),
  );
}

function usageFinding({ code, message }: CommanderError): Finding {
  const problem = code === 'commander.help' ? 'a command is needed' : message.replace(/^error: /, '');
  const sentence = problem.replace(/\.?\n\((.*)\)$/, '. $1').replace(/(?<![.?])$/, '.');
  return {
    code: 'USAGE',
    message: sentence.charAt(0).toUpperCase() + sentence.slice(1),
    remedy: 'Add --help to see how the command is used.',
  };
}

function fail(error: unknown): void {
  if (error instanceof CommanderError && error.exitCode === 0) return;
  const findings = error instanceof CommanderError ? [usageFinding(error)] : findingsOf(error);
  // After a bug nobody can say that nothing was touched.
  const isRefusal = error instanceof CommanderError || error instanceof RefloatError;
  process.exitCode = isRefusal ? 2 : 3;
  note(renderFindings(findings));
  if (!isRefusal && error instanceof Error) note(error.stack ?? '');
  if (wantsJson(process.argv) && !hasEmitted()) {
    const outcome = isRefusal ? 'refused' : 'stopped';
    const { code, message: summary } = findings[0] ?? {};
    emit({ output: 'json' }, { version: 1, outcome, code, summary, hosts: [], findings, next: [] }, '');
  }
}

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    // The reader or the terminal has gone, which must not change how the command ends.
    if (error.code !== 'EPIPE' && error.code !== 'EIO') process.exitCode ||= 1;
  });
}

process.on('uncaughtException', (error) => {
  fail(error);
  process.exit();
});

async function main(): Promise<void> {
  await createProgram().parseAsync().catch(fail);
  // Connections and timers may linger, so the command ends here, once its output has been taken.
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit();
}

void main();
