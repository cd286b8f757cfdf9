// Damaged copies of good files. The same seed always gives the same ones.
import fc from 'fast-check';

const SYNTAX = [
  ...'\'"`\\$#;,=:|&*!?%@<>(){}[]-. \t\r\n\0\uFEFF\uFFFD\u2028é',
  '\\\n',
  '\r\n',
  '__proto__',
  'constructor',
];
/** Long enough that a parser which takes quadratic time runs into the cap. */
const LONG = 200_000;

const EDITS = {
  insert: (piece, word) => word + piece,
  replace: (_, word) => word,
  remove: () => '',
  double: (piece) => piece + piece,
  repeatPiece: (piece, _, length) => piece.padEnd(length, piece),
  repeatWord: (piece, word, length) => word.padEnd(length, word) + piece,
};

function edited(text, { kind, at, width, word, length }) {
  const start = at % (text.length + 1);
  return text.slice(0, start) + EDITS[kind](text.slice(start, start + width), word, length) + text.slice(start + width);
}

/** `words` are those that mean something in this format. */
export function* inputsFor({ samples, words }, { seed, runs }) {
  const edit = fc.record({
    kind: fc.constantFrom(...Object.keys(EDITS)),
    at: fc.noBias(fc.nat()),
    width: fc.integer({ min: 1, max: 40 }),
    word: fc.array(fc.constantFrom(...SYNTAX, ...words), { minLength: 1, maxLength: 2 }).map((parts) => parts.join('')),
    length: fc.oneof({ arbitrary: fc.nat(200), weight: 6 }, { arbitrary: fc.constant(LONG), weight: 1 }),
  });
  const recipe = fc.tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 4 }));
  for (const [sample, edits] of fc.sample(recipe, { seed, numRuns: runs })) yield edits.reduce(edited, sample);
}
