import { createHash, randomUUID } from 'node:crypto';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { checkNoneIsGoing, choose } from '../../model/contents/choices.js';
import type { Catalog } from '../../model/contents/items.js';
import { emptyTally, enterChoice, type PartTally } from '../../model/contents/part-tally.js';
import { stalePart } from '../../model/checks/partial.js';
import { digestOf } from '../../model/digest.js';
import { refuseIfAny } from '../../model/errors.js';
import { parseRules, type Rules } from '../backups/encryption/configuration.js';
import { scratchFolder } from '../backups/scratch.js';
import { catalogOf, entriesOf } from '../snapshots/entries.js';
import { ObjectReader, rulesIn } from '../contents/object-reader.js';
import { readHostFiles } from '../etcd/certificates.js';
import { hostedApi } from '../hosted/reach.js';
import { confirmPermit } from '../hosted/record.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { resolveReference } from '../local/references.js';
import { reach } from '../members/reach.js';
import { journalOf } from '../planner/activities.js';
import { plainSnapshot } from '../snapshots/unpack.js';
import type { SshPool } from '../ssh/pool.js';
import { findCandidates, type Found } from './candidates.js';
import { restoreKeys } from './plain-keys.js';
import type { PartRequest } from './request.js';
import { RestoringApi } from './restoring-api.js';
import { ObjectWriter, withLive } from './write-objects.js';

const CONFIRM_EVERY_MS = 2000;

export interface PartOutcome {
  tally: PartTally;
  /** Of what is written, and of nothing else. It begins with one of the objects that are overwritten. */
  digest: string;
  host: string;
}

async function configurationsOf(pool: SshPool, { way, encryptionConfig, snapshot }: PartRequest): Promise<Rules[]> {
  const field = 'encryptionConfig';
  const given = encryptionConfig
    ? [rulesIn(await resolveReference(encryptionConfig, field), encryptionConfig.file ?? field)]
    : [];
  if (!snapshot.kubernetes?.encrypted || 'site' in way) return given;
  const texts = await Promise.all(
    way.servers.map(async ({ host, encryptionConfig: file }) =>
      file ? [...(await readHostFiles(pool.shell(host), [file])).values()] : [],
    ),
  );
  return [...given, ...texts.flat().flatMap((text) => parseRules(text ?? '') ?? [])];
}

/** Decoding takes seconds, so its result is kept with the operation's other copies, and goes with them. */
async function candidatesOf(
  pool: SshPool,
  request: PartRequest,
  plainPath: string,
  catalog: Catalog,
  signal: AbortSignal,
): Promise<Found> {
  const { operation, snapshot, only } = request;
  const file = join(await scratchFolder(operation), 'chosen.json');
  const kept = await readFile(file, 'utf8')
    .then((text) => JSON.parse(text) as Found)
    .catch(() => undefined);
  if (kept) return kept;

  const settings = {
    configurations: await configurationsOf(pool, request),
    kubernetesVersion: snapshot.kubernetes?.version,
    signal,
  };
  const entries = entriesOf(plainPath, () => signal.throwIfAborted());
  const found = await ObjectReader.with(settings, (reader) =>
    findCandidates({ name: snapshot.name, entries, catalog }, only, reader),
  );
  const part = `${file}.${randomUUID()}`;
  // With no room for it, they are decoded again.
  await writeFile(part, JSON.stringify(found), { mode: 0o600 })
    .then(() => rename(part, file))
    .catch(() => undefined);
  return found;
}

async function firstReady(pool: SshPool, way: PartRequest['way']): Promise<{ api: KubernetesApi; host: string }> {
  if ('site' in way) return { api: hostedApi(way.site), host: way.site.name };
  let failure: unknown;
  for (const { host, api: endpoint } of way.servers) {
    const api = new KubernetesApi(pool.shell(host), endpoint);
    try {
      await api.send('GET', '/readyz');
      return { api, host: host.metadata.name };
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** Finds what is missing and, if it `writes`, brings it back. It looks afresh each time, so it can be repeated. */
export async function restorePart(
  pool: SshPool,
  request: PartRequest,
  { writes, signal }: { writes: boolean; signal: AbortSignal },
): Promise<PartOutcome> {
  const { operation, snapshot, only, overwrite, way } = request;
  const plainPath = await plainSnapshot(snapshot.path, await scratchFolder(operation), { signal });
  const catalog = catalogOf('site' in way || way.servers.length > 0 ? snapshot : {});
  const { candidates, skipped, hasKeys } = await candidatesOf(pool, request, plainPath, catalog, signal);
  const tally = { ...emptyTally(), skipped };
  const digest = createHash('sha256');
  let host = 'site' in way ? way.site.name : way.member.host.metadata.name;

  let overwritten = '';
  let confirmedAt = 0;
  const confirm = async (): Promise<void> => {
    signal.throwIfAborted();
    if (!writes || Date.now() - confirmedAt < CONFIRM_EVERY_MS) return;
    await ('site' in way
      ? confirmPermit({ operation, site: way.site })
      : journalOf(pool, way.member, signal).confirm());
    confirmedAt = Date.now();
  };

  if (candidates.length > 0) {
    const ready = await firstReady(pool, way);
    const api = new RestoringApi(ready.api, signal);
    host = ready.host;
    const seen = await withLive(api, candidates);
    refuseIfAny(checkNoneIsGoing(seen));
    const choices = choose(seen, { operation, overwrite });
    for (const { action, name, volume } of choices) {
      if (action === 'create' || action === 'overwrite') digest.update(`${action} ${name} ${volume}\n`);
    }
    overwritten = digestOf(choices.flatMap(({ action, name }) => (action === 'overwrite' ? name : [])));
    // An attempt may be repeated long after the plan was last checked.
    if (request.approved?.startsWith(overwritten) === false) throw stalePart();
    if (!writes) for (const choice of choices) enterChoice(tally, choice);
    else await new ObjectWriter(api, operation, tally).writeAll(choices, confirm);
  }
  if (hasKeys && 'member' in way) {
    const work = {
      plainPath,
      catalog,
      only,
      overwrite,
      since: writes ? BigInt(way.revision) : undefined,
      onPause: confirm,
    };
    const onFate = (fate: string, key: Buffer): unknown =>
      fate !== 'kept' && digest.update(`${fate} ${key.length} `).update(key);
    await reach(pool, way.member, ({ keys }) => restoreKeys({ ...work, keys, onFate }, tally));
  }
  return { tally, digest: overwritten + digest.digest('hex'), host };
}
