import type { Pair } from './keys.js';

/** Splits pairs into transactions, in order. A pair that is over the limit by itself gets one of its own. */
export function* batchesOf(pairs: Pair[], most: { keys: number; bytes: number }): Generator<Pair[]> {
  let [batch, bytes] = [[] as Pair[], 0];
  for (const pair of pairs) {
    // A conditional write names its key twice.
    const size = 2 * pair.key.length + pair.value.length;
    if (batch.length === most.keys || (batch.length > 0 && bytes + size > most.bytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(pair);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
