import type { Installed } from '../../model/drills/place.js';
import { copiesOf, foldersIn, restoreToolsIn } from '../local/programs.js';

/** etcd's programs in a folder of the worker, or else on its PATH. */
export async function installedIn(folder: string | undefined): Promise<Installed> {
  const folders = folder === undefined ? foldersIn(process.env.PATH) : [folder];
  const [servers, tools] = await Promise.all([copiesOf('etcd', folders), restoreToolsIn(folders)]);
  return { servers, tools };
}
