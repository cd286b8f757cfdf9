import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { quote } from 'shlex';
import { absolutePath } from '../../../activities/local/documents.js';
import { validateFile } from '../../../activities/local/validation.js';
import { readSite } from '../../../activities/site/saved.js';
import { problemsOf } from '../../../activities/store/entries.js';
import { unknownSnapshot } from '../../../activities/store/locate.js';
import { clustersIn, openStore } from '../../../activities/store/open.js';
import type { SnapshotStore } from '../../../activities/store/store.js';
import { datedAhead, isDatedAhead } from '../../../model/backups/freshness.js';
import { mapWorkerPaths } from '../../../model/documents/references.js';
import { hostsIn } from '../../../model/documents/selection.js';
import { suggestOneOf } from '../../../model/documents/suggest.js';
import { checkAgainst, checkDocuments, resolveTarget } from '../../../model/documents/target.js';
import { findingsOf, RefloatError, type Finding } from '../../../model/errors.js';
import type { AnyCluster, Document, Host } from '../../../model/resources.js';
import type { Site } from '../../../model/site/site.js';
import { LATEST, type Manifest } from '../../../model/snapshot.js';
import { storeFields, type StoreSpec } from '../../../model/spec/store.js';
import { parseStoreUrl } from '../../../model/store-url.js';
import { takenRow } from '../commands/snapshot/common.js';
import { renderFindings } from '../findings.js';
import { emit, indent, note, table } from '../output.js';
import { sshOf, type InitFlags } from './draft.js';
import { fileFlagOf, refuseIfExists, write } from './file.js';
import { renderFile } from './render.js';

export interface StoreFlags {
  fromStore: string;
  snapshot?: string;
  ageIdentity?: string;
  s3Endpoint?: string;
  s3Region?: string;
  s3Ca?: string;
}

type Flags = InitFlags & StoreFlags;

const NOT_THE_BACKUPS_FAULT = /^(STORE_|BACKUP_KEY_|REFERENCE_)/;

const fileAt = (path: string | undefined): { file: string } | undefined =>
  path === undefined ? undefined : { file: absolutePath('.', path) };
const withoutGaps = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;

/** Keys are named by their variables, so that the file says what it needs and holds none. */
function storeOf({ fromStore, s3Endpoint, s3Region, s3Ca }: Flags): StoreSpec {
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

async function findCluster(flags: Flags, wanted: string | undefined): Promise<{ spec: StoreSpec; name: string }> {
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
async function readNewest(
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

/** The saved paths are those of another machine. Without one, SSH falls back to its own configuration and agent. */
function withLogin(host: Host, flags: Flags, lost: Set<string>): Host {
  const [given] = hostsIn(
    mapWorkerPaths([{ ...host, spec: { ...host.spec, ssh: sshOf(flags) } }], (path) => absolutePath('.', path)),
  );
  const ssh = { ...host.spec.ssh, ...given!.spec.ssh };
  for (const field of ['privateKey', 'knownHosts', 'config'] as const) {
    const file = ssh[field]?.file;
    if (file === undefined || existsSync(file) || given!.spec.ssh?.[field]) continue;
    lost.add(file);
    delete ssh[field];
  }
  return { ...host, spec: { ...host.spec, ssh: Object.keys(ssh).length > 0 ? ssh : undefined } };
}

function withStore<One extends AnyCluster>(cluster: One, { s3, path }: StoreSpec, { ageIdentity }: Flags): One {
  const { store: was, encryption, ...backup } = cluster.spec.backup ?? {};
  const { region, pathStyle, serverSideEncryption, kmsKeyId } = (was?.s3?.bucket === s3?.bucket && was?.s3) || {};
  const store = s3 ? { s3: { region, pathStyle, serverSideEncryption, kmsKeyId, ...s3 } } : { path };
  const identity = fileAt(ageIdentity);
  return {
    ...cluster,
    spec: {
      ...cluster.spec,
      backup: { store, ...backup, encryption: identity ? { ...encryption, identity } : encryption },
    },
  };
}

function warningsOf(flags: Flags, { encryption, kept }: Manifest, lost: Set<string>): string[] {
  return [
    ...[...lost].map(
      (file) => `${file} is not on this machine, so it is left out. Give SSH's files with -i, --known-hosts and -F.`,
    ),
    ...(encryption && !flags.ageIdentity
      ? ['The backups are encrypted. Unless backup.encryption.identity names their key, give it with --age-identity.']
      : []),
    ...(kept?.missing ?? []).map((what) => `This backup lacks ${what}.`),
  ];
}

/** Runs `refloat init --from-store`. It contacts no host. */
export async function initFromStore(flags: Flags, wanted: string | undefined): Promise<void> {
  await refuseIfExists(flags);
  const { spec, name } = await findCluster(flags, wanted);
  const identity = fileAt(flags.ageIdentity);
  const store = openStore({ store: spec, encryption: identity && { identity } }, name);
  const { manifest, site, passedOver } = await readNewest(store, identity !== undefined, flags.snapshot);

  const lost = new Set<string>();
  const documents = checkDocuments(
    withoutGaps(
      checkDocuments(site.documents).map((one): Document => {
        if (one.kind === 'Host') return withLogin(one, flags, lost);
        return (one.kind === 'Cluster' || one.kind === 'EtcdCluster') && one.metadata.name === site.cluster
          ? withStore({ ...one, metadata: { ...one.metadata, name } }, spec, flags)
          : one;
      }),
    ),
  );
  const workers = resolveTarget(documents, name).workers.map(({ metadata }) => metadata.name);
  const members = hostsIn(documents).map((host) => ({
    host,
    isChecked: true,
    roles: workers.includes(host.metadata.name) ? ['worker' as const] : [],
  }));
  const text = renderFile(resolve(dirname(flags.file)), {
    members,
    clusters: documents.filter((one) => one.kind === 'Cluster' || one.kind === 'EtcdCluster'),
  });
  if (!flags.dryRun) await write(flags, text);

  const warnings = [...passedOver, ...(flags.dryRun ? [] : (await validateFile(flags.file)).warnings)];
  const remarks = warningsOf(flags, manifest, lost);
  for (const warning of [...warnings.map((one) => renderFindings([one])), ...remarks]) note(`Warning: ${warning}`);

  const moves = [...site.servers.map(({ host }) => host), ...workers].map(
    (host) => `--map ${quote(`${host}=ADDRESS`)}`,
  );
  const next = [`refloat restore${fileFlagOf(flags)} --snapshot ${quote(manifest.name)} ${moves.join(' ')}`];
  const rows = members.map(({ host }) => [host.metadata.name, host.spec.address]);
  const report = {
    version: 1,
    outcome: flags.dryRun ? 'planned' : 'done',
    code: 'OK',
    file: resolve(flags.file),
    cluster: name,
    snapshot: manifest.name,
    hosts: rows.map(([host, address]) => ({ host, address })),
    warnings,
    remarks,
    next,
    documents,
  };
  const summary = [
    table([['HOST', 'WAS AT'], ...rows]),
    `Wrote ${flags.file}: cluster ${name}, as of ${manifest.name}, taken ${takenRow(manifest)[1]}.`,
    `Next, to rebuild it on hosts that have the programs and no cluster:\n${indent(next.join('\n'))}`,
  ];
  emit(flags, report, flags.dryRun ? text : summary.join('\n\n'));
}
