/** The fewest insertions, deletions, changes and swaps of neighbours that turn one word into the other. */
function distance(from: string, to: string): number {
  let older: number[] = [];
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let i = 1; i <= from.length; i++) {
    const row = [i];
    for (let j = 1; j <= to.length; j++) {
      const swapped = i > 1 && j > 1 && from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1];
      const changed = above[j - 1]! + Number(from[i - 1] !== to[j - 1]);
      row[j] = Math.min(above[j]! + 1, row[j - 1]! + 1, changed, swapped ? older[j - 2]! + 1 : Infinity);
    }
    [older, above] = [above, row];
  }
  return above[to.length]!;
}

const fold = (word: string): string =>
  word
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[-_\s]/g, '');

/** The candidate that `word` is probably a slip for. Case, `-` and `_` count for nothing. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = fold(word);
  const tolerance = Math.min(Math.max(1, Math.floor(typed.length / 3)), 4);
  const close = candidates
    .filter((candidate) => Math.abs(fold(candidate).length - typed.length) <= tolerance)
    .map((candidate) => ({ candidate, cost: distance(typed, fold(candidate)) }))
    .filter(({ cost }) => cost <= tolerance)
    .sort((a, b) => a.cost - b.cost);
  const overlapping = candidates.filter((candidate) => {
    const known = fold(candidate);
    return Math.min(known.length, typed.length) >= 3 && (known.includes(typed) || typed.includes(known));
  });
  return close[0]?.candidate ?? (overlapping.length === 1 ? overlapping[0] : undefined);
}

/** The candidates that are most like `word`, however unlike that is. */
export function nearestFew(word: string, candidates: readonly string[], count: number): string[] {
  const clipped = (text: string): string => fold(text).slice(0, 100);
  const typed = clipped(word);
  const costOf = (known: string): number => (known.includes(typed) ? 1 : distance(typed, known));
  return candidates
    .map((candidate) => ({ candidate, cost: costOf(clipped(candidate)) }))
    .sort((a, b) => a.cost - b.cost || (a.candidate < b.candidate ? -1 : 1))
    .slice(0, count)
    .map(({ candidate }) => candidate);
}

/** Quotes a user's word for a message, cut short if it is long. */
export function quoted(word: string): string {
  return JSON.stringify(word.length > 80 ? `${word.slice(0, 80)}…` : word);
}

/** A remedy for a word that is none of the candidates. */
export function suggestOneOf(word: string, candidates: readonly string[]): string {
  const meant = nearest(word, candidates);
  if (meant !== undefined) return `Did you mean ${quoted(meant)}?`;
  return candidates.length === 1 ? `Use ${candidates[0]}.` : `Use one of: ${candidates.join(', ')}.`;
}
