import type { Operation } from '../engine/operation.js';
import { allOf } from '../engine/failures.js';

/** Rivals all ask the first host first, so one of them gets every permit and the others none. */
export async function takeFirstThenRest(
  [first, ...rest]: string[],
  take: (host: string) => Promise<void>,
): Promise<void> {
  if (first !== undefined) await take(first);
  await allOf(rest.map(take));
}

export function notePermitLeft(operation: Operation, host: string | undefined): void {
  operation.next.push(`${host} may still have this operation's permit. The next operation takes it over.`);
}
