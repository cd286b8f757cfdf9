// Finds a cluster in a store, and its newest backup that can be read.
import { basename, dirname } from 'node:path';
import { absolutePath } from '../../../activities/local/documents.js';
import { readSite } from '../../../activities/site/saved.js';
import { problemsOf } from '../../../activities/store/entries.js';
import { unknownSnapshot } from '../../../activities/store/locate.js';
import { clustersIn, openStore } from '../../../activities/store/open.js';
import type { SnapshotStore } from '../../../activities/store/store.js';
import { datedAhead, isDatedAhead } from '../../../model/backups/freshness.js';
import { suggestOneOf } from '../../../model/documents/suggest.js';
import { checkAgainst } from '../../../model/documents/target.js';
import { findingsOf, RefloatError, type Finding } from '../../../model/errors.js';
import type { Site } from '../../../model/site/site.js';
import { LATEST, type Manifest } from '../../../model/snapshot.js';
import { storeFields, type StoreSpec } from '../../../model/spec/store.js';
import { parseStoreUrl } from '../../../model/store-url.js';

export interface StoreFlags {
  fromStore: string;
  snapshot?: string;
  ageIdentity?: string;
  s3Endpoint?: string;
  s3Region?: string;
  s3Ca?: string;
}

const NOT_THE_BACKUPS_FAULT = /^(STORE_|BACKUP_KEY_|REFERENCE_)/;

export const fileAt = (path: string | undefined): { file: string } | undefined =>
  path === undefined ? undefined : { file: absolutePath('.', path) };
export const withoutGaps = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;

/** Keys are named by their variables, so that the file says what it needs and holds none. */
function storeOf({ fromStore, s3Endpoint, s3Region, s3Ca }: StoreFlags): StoreSpec {
  const { path, s3 } = parseStoreUrl(fromStore);
  if (s3 === undefined) return { path: absolutePath('.', path ?? '') };
  const variable = (env: string): { env: string } | undefined => (process.env[env] ? { env } : undefined);
  const [accessKeyId, secretAccessKey] = [variable('AWS_ACCESS_KEY_ID'), variable('AWS_SECRET_ACCESS_KEY')];
  const keys = accessKeyId &&
    secretAccessKey && { accessKeyId, secretAccessKey, sessionToken: variable('AWS_SESSION_TOKEN') };
  const endpoint = s3Endpoint ?? (process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL || undefined);
  return checkAgainst(
    storeFields.store,
    withoutGaps({ s3: { ...s3, endpoint, region: s3Region, ca: fileAt(s3Ca), ...keys } }),
    '--from-store',
  );
}

/** `snapshot list` prints a cluster's own folder, so people give that too. */
function parentOf({ path, s3 }: StoreSpec): { store: StoreSpec; folder: string } | undefined {
  if (path !== undefined) return { store: { path: dirname(path) }, folder: basename(path) };
  const folders = s3?.prefix?.split('/') ?? [];
  const folder = folders.pop();
  return s3 && folder ? { store: { s3: { ...s3, prefix: folders.join('/') || undefined } }, folder } : undefined;
}

export async function findInStore(
  flags: StoreFlags,
  wanted: string | undefined,
): Promise<{ spec: StoreSpec; name: string }> {
  const spec = storeOf(flags);
  const names = await clustersIn(spec);
  const parent = names.length === 0 && parentOf(spec);
  if (parent && (wanted ?? parent.folder) === parent.folder) {
    const { snapshots } = await openStore(parent, parent.folder).list();
    if (snapshots.length > 0) return { spec: parent.store, name: parent.folder };
  }
  if (names.length === 0) {
    const remedy = 'Give the folder or prefix that the cluster had as its backup.store.';
    throw new RefloatError({
      code: 'STORE_EMPTY',
      message: `${flags.fromStore} holds no backup of Refloat's.`,
      remedy,
    });
  }
  if (wanted === undefined && names.length > 1) {
    const message = `${flags.fromStore} holds backups of ${names.length} clusters.`;
    throw new RefloatError({
      code: 'CLUSTER_AMBIGUOUS',
      message,
      remedy: `Pass --name with one of: ${names.join(', ')}.`,
    });
  }
  if (wanted === undefined || names.includes(wanted)) return { spec, name: wanted ?? names[0]! };
  const message = `${flags.fromStore} holds no backup of a cluster named ${wanted}.`;
  throw new RefloatError({ code: 'CLUSTER_UNKNOWN', message, remedy: suggestOneOf(wanted, names) });
}

/** Unlike a restore, this loses nothing by passing over a damaged backup, so it does, and says so. */
export async function readNewest(
  store: SnapshotStore,
  hasKey: boolean,
  wanted = LATEST,
): Promise<{ manifest: Manifest; site: Site; passedOver: Finding[] }> {
  const entries = (await store.entries()).filter(({ name }) => wanted === LATEST || name === wanted);
  if (entries.length === 0) throw await unknownSnapshot(store, wanted);
  const ahead = entries.filter(({ time }) => wanted === LATEST && isDatedAhead(time, Date.now()));
  const doubts = ahead.slice(0, 1).map(({ name, time }) => datedAhead(name, time));
  const faults: Finding[] = [];
  for (const entry of [...entries.slice(ahead.length), ...ahead]) {
    const { manifest } = entry;
    try {
      if (problemsOf(entry).length > 0 || !manifest) throw new RefloatError(problemsOf(entry));
      const site = await readSite(store, manifest);
      // A wrong key is better found now than when the new hosts are ready.
      if (hasKey) await store.readSecrets(manifest);
      return { manifest, site, passedOver: [...doubts, ...faults] };
    } catch (error) {
      if (!(error instanceof RefloatError) || NOT_THE_BACKUPS_FAULT.test(error.findings[0]?.code ?? '')) throw error;
      faults.push(...findingsOf(error));
    }
  }
  throw new RefloatError(faults.slice(0, 3));
}
