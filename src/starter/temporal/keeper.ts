// A small detached program, one per REFLOAT_HOME, that runs the embedded server for as long as anything uses it.
import { rmSync, statSync, truncateSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../model/errors.js';
import { writeState } from '../processes/folders.js';
import { endProcess, identify, isAlive } from '../processes/identity.js';
import { Seat } from '../processes/seat.js';
import { choosePorts, lastServer, prepareServer, type Server, startServer } from './server.js';
import { embeddedPaths, settings } from './settings.js';
import { hasUsers } from './users.js';

const LOOK_INTERVAL_MS = 250;
const STOP_PATIENCE_MS = 1000;
const LOG_LIMIT_BYTES = 10 << 20;

const openDoors = (): void => writeState(embeddedPaths.ready, identify());
const closeDoors = (): void => rmSync(embeddedPaths.ready, { force: true });

/** A user registers and then looks at the doors. This does the reverse, so one of the two always sees the other. */
function closeIfUnused(): boolean {
  closeDoors();
  if (!hasUsers()) return true;
  openDoors();
  return false;
}

async function watchOver(server: Server): Promise<'died' | 'unused'> {
  let lastUsed = Date.now();
  while (isAlive(server)) {
    if (hasUsers()) lastUsed = Date.now();
    else if (Date.now() - lastUsed > settings.idleSeconds * 1000 && closeIfUnused()) return 'unused';
    await sleep(LOOK_INTERVAL_MS);
  }
  return 'died';
}

async function keep(): Promise<void> {
  if (statSync(embeddedPaths.log).size > LOG_LIMIT_BYTES) truncateSync(embeddedPaths.log);
  // A keeper that was killed leaves its server running.
  const orphan = lastServer();
  let server = orphan && isAlive(orphan) ? orphan : await startServer(await choosePorts());
  try {
    for (;;) {
      await prepareServer(server);
      openDoors();
      if ((await watchOver(server)) === 'unused' || closeIfUnused()) return;
      closeDoors();
      // The first thread to end shows the process as dead, while the others may still hold its ports.
      await sleep(LOOK_INTERVAL_MS);
      server = await startServer(server.ports);
    }
  } finally {
    closeDoors();
    await endProcess(server, STOP_PATIENCE_MS);
  }
}

if (new Seat(embeddedPaths.keeper).claim().pid === process.pid) {
  process.umask(0o077);
  keep().catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  });
}
