/** Temporal refuses a payload over 2 MiB, and the documents travel in one, beside other things. */
export const LIMITS = {
  fileBytes: 512 * 1024,
  /** The documents as JSON, with every alias expanded. */
  expandedBytes: 512 * 1024,
  hosts: 500,
  clusters: 100,
  nesting: 32,
  /** Any more are counted, not listed. */
  problemsShown: 50,
};

export function jsonBytes(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}
