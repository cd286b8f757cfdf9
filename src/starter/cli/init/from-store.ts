import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { quote } from 'shlex';
import { absolutePath } from '../../../activities/local/documents.js';
import { validateFile } from '../../../activities/local/validation.js';
import { openStore } from '../../../activities/store/open.js';
import { mapWorkerPaths } from '../../../model/documents/references.js';
import { hostsIn } from '../../../model/documents/selection.js';
import { checkDocuments, resolveTarget } from '../../../model/documents/target.js';
import type { AnyCluster, Document, Host } from '../../../model/resources.js';
import type { Manifest } from '../../../model/snapshot.js';
import type { StoreSpec } from '../../../model/spec/store.js';
import { takenRow } from '../commands/snapshot/common.js';
import { emit, indent, note, table } from '../output.js';
import { renderFindings } from '../views/findings.js';
import { sshOf, type InitFlags } from './draft.js';
import { fileFlagOf, refuseIfExists, write } from './file.js';
import { fileAt, findInStore, readNewest, withoutGaps, type StoreFlags } from './find-backup.js';
import { renderFile } from './render.js';

type Flags = InitFlags & StoreFlags;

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
  const { spec, name } = await findInStore(flags, wanted);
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
