import { join } from 'node:path';
import { run } from './run.js';
import { ensurePackage } from './tools.js';
import { scratchDir } from './workspace.js';

/** A key from the stock program: a reference to its file, and its public key. */
export async function makeAgeKey() {
  const { 'age-keygen': keygen } = await ensurePackage('age');
  const file = join(scratchDir(), 'age.key');
  await run(keygen, ['-o', file]);
  return { identity: { file }, recipient: (await run(keygen, ['-y', file])).trim() };
}
