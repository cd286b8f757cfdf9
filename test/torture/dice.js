import { createHash } from 'node:crypto';

/** The same seed always gives the same throws. */
export function makeDice(seed) {
  let throws = 0;
  const below = (limit) => createHash('sha256').update(`${seed} ${throws++}`).digest().readUInt32BE() % limit;
  /** Gives a function that deals every item once before any comes again. */
  function deck(items) {
    let left = [];
    return () => {
      if (left.length === 0) left = [...items];
      return left.splice(below(left.length), 1)[0];
    };
  }
  return { below, deck, pick: (items) => items[below(items.length)] };
}
