import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { refloatHome } from '../../activities/local/home.js';
import { RefloatError } from '../../model/errors.js';
import { spawnDetached } from '../processes/detached.js';
import { lastLines, readState } from '../processes/folders.js';
import { isAlive, type ProcessId } from '../processes/identity.js';
import { Seat } from '../processes/seat.js';
import { ensureBinary } from './binary.js';
import { lastServer, type Ports } from './server.js';
import { embeddedPaths } from './settings.js';
import { isRegistered, registerUser } from './users.js';

const START_ATTEMPTS = 2;
const keeperSeat = new Seat(embeddedPaths.keeper);
let ownKeeper: ChildProcess | undefined;
let failedStarts = 0;

function ensureKeeper(): void {
  if (ownKeeper || keeperSeat.holder()) return;
  // The server needs neither typed passphrases nor the settings of an outside service.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(REFLOAT|TEMPORAL)_/.test(name));
  const env = { ...Object.fromEntries(inherited), REFLOAT_HOME: refloatHome() };
  const program = fileURLToPath(new URL('keeper.js', import.meta.url));
  const ended = (result: unknown): void => {
    ownKeeper = undefined;
    if (result !== 0) failedStarts += 1;
  };
  ownKeeper = spawnDetached(process.execPath, [program], { env, cwd: '/', log: embeddedPaths.log })
    .once('exit', ended)
    .once('error', ended);
}

function readyPorts(): Ports | undefined {
  const keeper = readState<ProcessId>(embeddedPaths.ready);
  const server = lastServer();
  return keeper && server && isAlive(keeper) && isAlive(server) ? server.ports : undefined;
}

/** Starts this REFLOAT_HOME's server unless it is running, and keeps it running until this process ends. */
export async function useEmbeddedServer(tell: (line: string) => void): Promise<Ports> {
  registerUser();
  await ensureBinary(tell);
  while (failedStarts < START_ATTEMPTS) {
    const ports = readyPorts();
    if (ports) {
      setInterval(() => isRegistered() && ensureKeeper(), 1000).unref();
      return ports;
    }
    ensureKeeper();
    await sleep(20);
  }
  throw new RefloatError({
    code: 'TEMPORAL_START_FAILED',
    message: `The embedded Temporal server did not start. Its log is ${embeddedPaths.log}.`,
    remedy: 'Fix what the log names, or set REFLOAT_HOME to an empty folder: the hosts hold all that a restore needs.',
    log: lastLines(embeddedPaths.log),
  });
}
