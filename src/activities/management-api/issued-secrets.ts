// What all the Secrets that Refloat issues have in common.

export type Texts = Record<string, string>;

/** As a Secret's `data`. */
export function dataOf(texts: Texts): Texts {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
}

/** When a certificate that ends at `endMs` has a third of its life left, and no sooner than `soonestMs` from now. */
export function renewalOf(endMs: number, soonestMs: number): string {
  const now = Date.now();
  return new Date(now + Math.max(((endMs - now) * 2) / 3, soonestMs)).toISOString();
}
