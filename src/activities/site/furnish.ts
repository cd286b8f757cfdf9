import { distributionOf } from '../../distributions/index.js';
import { textIn, type Files } from '../../distributions/rebuilding.js';
import { RefloatError } from '../../model/errors.js';
import type { PlacedFile } from '../../model/host-file.js';
import type { Layout } from '../../model/kubernetes.js';
import { placesOf } from '../../model/site/addresses.js';
import { renamed, rewrite, rewritePaths } from '../../model/site/renames.js';
import type { Newcomer, Relocation, Renames, SavedServer } from '../../model/site/site.js';
import type { Saved } from './saved.js';
import { Signer } from './signer.js';

/** A copy of what the backup has of one server. */
export function filesOf({ secrets }: Saved, layout: Layout, server: SavedServer): Files {
  const { rebuilding } = distributionOf(layout);
  const saved = secrets?.hosts.get(server.host);
  if (saved) return new Map(saved);
  if (secrets === undefined && rebuilding.improvise)
    return new Map(rebuilding.improvise(server).map((file) => [file.path, file]));
  throw new RefloatError({
    code: 'SITE_NOT_KEPT',
    message: secrets
      ? `The backup lacks the files of ${server.host}, which could not be read at the time.`
      : `The backup is not encrypted, so it lacks ${rebuilding.secrets(server)}.`,
    remedy: secrets
      ? `Choose another snapshot, or pass --without ${server.host}.`
      : 'Choose an encrypted backup. Or set the hosts up from your own copy of those, and restore without --map.',
  });
}

export function rewriteAll(files: Files, renames: Renames, programs: Renames = {}): Files {
  const rewritten = (file: PlacedFile): PlacedFile =>
    typeof file.content === 'string'
      ? { ...file, content: rewritePaths(rewrite(file.content, renames), programs) }
      : file;
  return new Map([...files].map(([path, file]) => [path, rewritten(file)]));
}

async function movedFiles(
  saved: Saved,
  layout: Layout,
  newcomer: Newcomer,
  renames: Renames,
  signer: Signer,
): Promise<Files> {
  const { etcd, kubernetes } = newcomer.saved;
  const files = rewriteAll(filesOf(saved, layout, newcomer.saved), renames, newcomer.programs);
  for (const path of newcomer.packaged) files.delete(path);
  // Where there is a token, the distribution issues its own.
  if (distributionOf(layout).token) return files;

  if (kubernetes) signer.authorityOf(textIn(files, kubernetes.caFile) ?? '', kubernetes.caFile);
  await signer.reissueAll(files);
  const places = placesOf(newcomer.saved, []).map((place) => renamed(renames, place));
  // API servers have a copy of etcd's CA, which would not know a new one.
  if (etcd) await signer.completeEtcd(files, etcd, places, layout.distribution === 'etcd');
  return files;
}

/** What each new host is to be given, by its name. It touches no host. */
export async function furnishings(
  saved: Saved,
  layout: Layout,
  { newcomers, renames }: Pick<Relocation, 'newcomers' | 'renames'>,
): Promise<Pick<Relocation, 'authority'> & { byHost: Map<string, PlacedFile[]> }> {
  const signer = new Signer(saved.secrets, renames);
  const byHost = new Map<string, PlacedFile[]>();
  for (const newcomer of newcomers) {
    const files = await movedFiles(saved, layout, newcomer, renames, signer);
    byHost.set(newcomer.host, distributionOf(layout).rebuilding.adapt(newcomer.saved, files, newcomer.hostname));
  }
  return { byHost, authority: signer.used };
}
