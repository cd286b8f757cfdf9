import { createHash } from 'node:crypto';

/** The same seed always gives the same throws. */
export function makeDice(seed) {
  let throws = 0;
  const below = (limit) => createHash('sha256').update(`${seed} ${throws++}`).digest().readUInt32BE() % limit;
  return { below, pick: (items) => items[below(items.length)] };
}
