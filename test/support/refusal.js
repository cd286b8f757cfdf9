import assert from 'node:assert/strict';
import { RefloatError } from '../../src/model/errors.js';

/** Asserts that a promise fails with a RefloatError of this code and wording, and returns that error. */
export async function refusal(promise, code, wording = /./) {
  const error = await promise.then(
    () => assert.fail(`${code} was expected, and nothing was refused`),
    (thrown) => thrown,
  );
  if (!(error instanceof RefloatError)) throw error;
  assert.equal(error.findings[0].code, code, error.message);
  assert.match(error.message, wording);
  return error;
}
