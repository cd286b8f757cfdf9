/** Each item that has the key of an earlier one, with that one. */
export function repeats<Item>(items: Item[], keysOf: (item: Item) => string[]): { item: Item; first: Item }[] {
  const seen = new Map<string, Item>();
  return items.flatMap((item) => {
    const keys = keysOf(item);
    const first = keys.map((key) => seen.get(key)).find((earlier) => earlier !== undefined);
    if (first !== undefined) return [{ item, first }];
    for (const key of keys) seen.set(key, item);
    return [];
  });
}
