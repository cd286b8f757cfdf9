import { RefloatError } from '../../model/errors.js';
import { minorRank } from '../../model/versions.js';
import { copiesOf, foldersIn } from '../local/programs.js';

const PROGRAMS_VARIABLE = 'REFLOAT_PROGRAMS';

export interface Programs {
  etcd: string;
  apiServer: string;
}

async function find(program: string, atLeast: string | undefined): Promise<string> {
  const older: string[] = [];
  const folders = foldersIn(process.env[PROGRAMS_VARIABLE], process.env.PATH);
  for (const { path, version } of await copiesOf(program, folders)) {
    if (atLeast === undefined || minorRank(version) >= minorRank(atLeast)) return path;
    older.push(`${path} is ${version}`);
  }
  const wanted = atLeast === undefined ? program : `${program} ${atLeast.split('.', 2).join('.')} or later`;
  throw new RefloatError({
    code: 'DECODER_MISSING',
    message: `Kubernetes' own kinds are decoded by a scratch API server, and this machine has no ${wanted}${older.length > 0 ? ` (${older.join(', ')})` : ''}.`,
    remedy: `Put etcd and kube-apiserver on PATH, or in a folder that ${PROGRAMS_VARIABLE} names.`,
  });
}

/** An API server older than the data would drop the fields that it does not know, and say nothing. */
export async function findPrograms(kubernetesVersion: string | undefined): Promise<Programs> {
  const [etcd, apiServer] = [find('etcd', '3.4'), find('kube-apiserver', kubernetesVersion)];
  await Promise.allSettled([etcd, apiServer]);
  return { apiServer: await apiServer, etcd: await etcd };
}
