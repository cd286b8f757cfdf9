import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { RefloatError } from '../../model/errors.js';
import type { Manifest } from '../../model/snapshot.js';
import type { Sealer } from '../snapshots/age-keys.js';
import { corrupt } from '../snapshots/errors.js';
import { sizeProblem } from './entries.js';
import { COMPANION_SUFFIXES } from './layout.js';
import type { Shelf } from './shelf.js';
import type { Companions } from './store.js';

type Kind = keyof Companions;

const sha256 = (content: Buffer): string => createHash('sha256').update(content).digest('hex');

/** The files to keep beside a snapshot, and what its manifest says of them. */
export async function packCompanions(
  name: string,
  { site, secrets }: Companions,
  sealer: Sealer | undefined,
): Promise<{ files: [string, Buffer][]; described: Pick<Manifest, Kind> }> {
  const packed: [Kind, Buffer][] = site === undefined ? [] : [['site', Buffer.from(site)]];
  if (secrets) {
    if (!sealer) throw new Error('Secrets are kept only in a store that encrypts');
    packed.push(['secrets', await buffer(sealer.seal(Readable.from([secrets])))]);
  }
  return {
    files: packed.map(([kind, content]) => [name + COMPANION_SUFFIXES[kind], content]),
    described: Object.fromEntries(
      packed.map(([kind, content]) => [kind, { size: content.length, sha256: sha256(content) }]),
    ),
  };
}

/** As it is stored, and held to the manifest. */
export async function readCompanion(shelf: Shelf, manifest: Manifest, kind: Kind): Promise<Buffer | undefined> {
  const described = manifest[kind];
  if (!described) return undefined;
  const file = manifest.name + COMPANION_SUFFIXES[kind];
  const content = await shelf.read(file);
  const problem = sizeProblem(shelf.placeOf(file), content?.length, described.size);
  if (problem) throw new RefloatError(problem);
  if (content && sha256(content) === described.sha256) return content;
  throw corrupt(shelf.placeOf(file), 'it does not match the SHA-256 in its manifest');
}
