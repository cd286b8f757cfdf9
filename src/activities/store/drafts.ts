import { z } from 'zod';
import { draftFile, draftOf, isAbandoned } from './draft-names.js';
import { parseJson } from './manifests.js';
import type { Item, Shelf } from './shelf.js';

const fileName = z.string().regex(/^[^./\0][^/\0]*$/);

/** Written before a draft's data gets its name, so that anyone can finish the save from then on. */
const planSchema = z.object({
  data: z.object({ file: fileName, size: z.int() }),
  /** In order, with the manifest last. */
  rest: z.array(z.object({ file: fileName, base64: z.string() })),
});

export type Plan = z.infer<typeof planSchema>;

export function writePlan(shelf: Shelf, draft: string, plan: Plan): Promise<void> {
  return shelf.write(draftFile(draft, 'json'), Buffer.from(JSON.stringify(plan)));
}

async function holds(shelf: Shelf, { file, base64 }: Plan['rest'][number]): Promise<boolean> {
  return (await shelf.read(file))?.toString('base64') === base64;
}

/** False if one of the names is another's. Any number of processes may do this at once. */
export async function carryOut(shelf: Shelf, { rest }: Plan): Promise<boolean> {
  for (const one of rest) {
    if (!(await shelf.create(one.file, Buffer.from(one.base64, 'base64'))) && !(await holds(shelf, one))) return false;
  }
  return true;
}

/** Removes the files of a plan whose data was committed, but none that holds something else. */
export async function takeBack(shelf: Shelf, { data, rest }: Plan): Promise<void> {
  for (const one of rest.toReversed()) if (await holds(shelf, one)) await shelf.remove(one.file);
  await shelf.remove(data.file);
}

/** The plan goes first: without its data it could look as if that had been committed. */
export async function discard(shelf: Shelf, draft: string): Promise<void> {
  await shelf.remove(draftFile(draft, 'json'));
  await shelf.abandon(draft);
}

/**
 * Completes what a crash left half published, and says whether there was any. With `sweep`, it also removes the drafts
 * of saves that have died.
 */
export async function tidyDrafts(shelf: Shelf, files: Map<string, Item>, { sweep = false } = {}): Promise<boolean> {
  const lastWritten = new Map<string, number>();
  for (const [file, { time }] of files) {
    const draft = draftOf(file);
    if (draft !== undefined) lastWritten.set(draft, Math.max(time, lastWritten.get(draft) ?? 0));
  }

  let completed = false;
  for (const [draft, time] of lastWritten) {
    try {
      const planFile = draftFile(draft, 'json');
      const plan = files.has(planFile) ? planSchema.safeParse(parseJson(await shelf.read(planFile))).data : undefined;
      if (plan && (await shelf.isFrom(draft, plan.data.file, plan.data.size))) {
        completed = (await carryOut(shelf, plan)) || completed;
      }
      if (sweep && isAbandoned(draft, time)) await discard(shelf, draft);
    } catch {
      // A store that cannot be written to must still be readable.
    }
  }
  return completed;
}
