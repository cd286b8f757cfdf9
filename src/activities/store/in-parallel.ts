const AT_ONCE = 32;

/** Like `Promise.all` over `items`, a few at a time. After a failure no more are begun. */
export async function inParallel<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
  atOnce = AT_ONCE,
): Promise<Result[]> {
  const results: Result[] = [];
  let next = 0;
  const lane = async (): Promise<void> => {
    try {
      for (let index; (index = next++) < items.length;) results[index] = await work(items[index]!);
    } finally {
      next = items.length;
    }
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
  return results;
}
