// Reads what it is sent, in a thread that can be ended, and that has a cap on its memory.
import { parentPort, workerData } from 'node:worker_threads';
import { CannotFollow } from '../../dist/distributions/host/failures.js';
import { RefloatError } from '../../dist/model/errors.js';
import { FORMATS } from './formats.js';

async function outcomeOf({ format, text }) {
  try {
    return { isAccepted: Boolean(await FORMATS[format].read(text, workerData.file)) };
  } catch (error) {
    const isExplained = error instanceof RefloatError || error instanceof CannotFollow;
    return isExplained ? { isAccepted: false } : { fault: error.stack.split('\n', 4).join('\n').slice(0, 1000) };
  }
}

parentPort.on('message', async (request) => parentPort.postMessage(await outcomeOf(request)));
parentPort.postMessage('ready');
