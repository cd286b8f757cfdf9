import { RefloatError } from '../../model/errors.js';
import { checkSnapshotName, type Manifest } from '../../model/snapshot.js';
import { packCompanions } from './companions.js';
import { giveUp, newDraft } from './draft-names.js';
import { carryOut, discard, takeBack, tidyDrafts, writePlan, type Plan } from './drafts.js';
import { takeIn, type Form } from './intake.js';
import { COMPANION_SUFFIXES, DATA_SUFFIXES, dataFile, DRILL_SUFFIX, HIDDEN, MANIFEST_SUFFIX } from './layout.js';
import { readLeases } from './leases.js';
import { jsonFile } from './manifests.js';
import type { Shelf } from './shelf.js';
import type { SnapshotStore } from './store.js';

function taken(shelf: Shelf, name: string): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_EXISTS',
    message: `The name ${JSON.stringify(name)} is taken in ${shelf.location}.`,
    remedy: 'Choose another name, or delete that snapshot first.',
  });
}

async function makeWay(shelf: Shelf, name: string): Promise<void> {
  const hidden = await shelf.list(HIDDEN);
  await tidyDrafts(shelf, hidden, { sweep: true });
  await readLeases(shelf, hidden, { sweep: true }).catch(() => undefined);
  const files = await shelf.list(`${name}.`);
  const suffixes = [...DATA_SUFFIXES, MANIFEST_SUFFIX, ...Object.values(COMPANION_SUFFIXES)];
  if (suffixes.some((suffix) => files.has(name + suffix))) throw taken(shelf, name);
  // The drill of a snapshot that was deleted by hand proves nothing of this one.
  if (files.has(name + DRILL_SUFFIX)) await shelf.remove(name + DRILL_SUFFIX);
}

/** Committing the data decides a race for the name. From then on, the draft's plan lets anyone finish the job. */
export async function publish(
  shelf: Shelf,
  form: Form,
  ...[name, write, describe, { companions, ...transfer } = {}]: Parameters<SnapshotStore['publish']>
): Promise<Manifest> {
  checkSnapshotName(name);
  await makeWay(shelf, name);
  const packed = { compression: form.compression, encryption: form.sealer && { recipients: form.sealer.recipients } };
  const file = dataFile(name, packed);
  const draft = newDraft();
  const incoming = await shelf.receive(draft, file, transfer.signal);
  let plan: Plan | undefined;
  let isPublished = false;

  try {
    const label = `The new snapshot ${JSON.stringify(name)}`;
    const { facts, storedSize } = await takeIn(write, incoming, form, { ...transfer, label });
    const beside = await packCompanions(name, (await companions) ?? {}, form.sealer);
    const manifest = jsonFile({ ...describe(facts), name, ...packed, storedSize, ...beside.described });
    const rest = [...beside.files, [name + MANIFEST_SUFFIX, manifest] as const];
    transfer.signal?.throwIfAborted();

    plan = {
      data: { file, size: storedSize ?? facts.bytes },
      rest: rest.map(([file, content]) => ({ file, base64: content.toString('base64') })),
    };
    await writePlan(shelf, draft, plan);
    isPublished = (await incoming.commit()) && (await carryOut(shelf, plan));
    if (!isPublished) throw taken(shelf, name);
    return JSON.parse(manifest.toString()) as Manifest;
  } finally {
    try {
      await incoming.close();
      if (plan && !isPublished && (await shelf.isFrom(draft, file, plan.data.size))) await takeBack(shelf, plan);
      await discard(shelf, draft);
    } catch {
      giveUp(draft);
    }
  }
}
