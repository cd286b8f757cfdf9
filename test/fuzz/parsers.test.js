import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { scratchDir } from '../lab/index.js';
import { FORMATS } from './formats.js';
import { inputsFor } from './inputs.js';

const CAMPAIGN = { seed: Number(process.env.SEED || 1), runs: Number(process.env.RUNS || 30) };
const CAP = { ms: 10_000, heapMb: 512 };

/** Short enough to read, and to type again. */
const abridged = (text) =>
  JSON.stringify(text.replace(/([^]{1,40}?)\1{40,}/g, (run, unit) => `«${unit}» × ${run.length / unit.length}`)).slice(
    0,
    2000,
  );

describe(`a damaged file is read or refused, within ${CAP.ms} ms and ${CAP.heapMb} MB (SEED=${CAMPAIGN.seed})`, function () {
  this.timeout(0);
  let reader;
  after(() => reader?.terminate());

  async function outcomeOf(format, text) {
    if (!reader) {
      const options = { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: CAP.heapMb, stackSizeMb: 1 } };
      reader = new Worker(new URL('reader.js', import.meta.url), {
        ...options,
        workerData: { file: join(scratchDir(), 'file') },
      });
      await once(reader, 'message');
    }
    reader.postMessage({ format, text });
    try {
      return (await once(reader, 'message', { signal: AbortSignal.timeout(CAP.ms) }))[0];
    } catch (error) {
      await reader.terminate();
      reader = undefined;
      return { fault: error.name === 'AbortError' ? 'It took too long.' : error.message };
    }
  }

  for (const [format, { samples, words, regressions = [] }] of Object.entries(FORMATS)) {
    it(format, async () => {
      for (const sample of samples) assert.deepEqual(await outcomeOf(format, sample), { isAccepted: true }, sample);
      const faults = [];
      for (const inputs of [regressions, inputsFor({ samples, words }, CAMPAIGN)]) {
        for (const text of inputs) {
          const { fault } = await outcomeOf(format, text);
          if (fault && faults.push(`${fault}\n${abridged(text)}`) === 3) break;
        }
      }
      assert.ok(faults.length === 0, faults.join('\n\n'));
    });
  }
});
