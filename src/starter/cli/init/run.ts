import { dirname, resolve } from 'node:path';
import { checkDocuments } from '../../../model/documents/target.js';
import { countOf } from '../../../model/units.js';
import { emit, indent, note, table } from '../output.js';
import { renderFindings } from '../views/findings.js';
import { isWorker, type Adoption, type Listed } from './documents.js';
import { draftDocuments, type InitFlags } from './draft.js';
import { fileFlagOf, refuseIfExists, write } from './file.js';
import { findCluster } from './find.js';
import { renderFile } from './render.js';

function nextCommands(flags: InitFlags, { source }: Adoption): string[] {
  return ['status', ...(source === 'live' ? ['snapshot save'] : [])].map(
    (command) => `refloat ${command}${fileFlagOf(flags)}`,
  );
}

function etcdTable(members: Listed[]): string {
  const rows = members.map(({ host, settings }) => [
    host.metadata.name,
    host.spec.address,
    ...(settings
      ? [settings.version, 'unit' in settings.service ? settings.service.unit : 'commands', settings.dataDir]
      : ['not checked']),
  ]);
  return table([['HOST', 'ADDRESS', 'ETCD', 'STARTED BY', 'DATA'], ...rows]);
}

function serverTable(servers: Listed[]): string {
  const rows = servers.map(({ host, isChecked, settings, kubernetes }) => [
    host.metadata.name,
    host.spec.address,
    ...(isChecked
      ? [
          [kubernetes?.api && 'API', settings && 'etcd'].filter(Boolean).join(', '),
          kubernetes?.version ?? '-',
          settings?.dataDir ?? '-',
        ]
      : ['not checked']),
  ]);
  return table([['HOST', 'ADDRESS', 'RUNS', 'KUBERNETES', 'DATA'], ...rows]);
}

function summary({ file, name }: InitFlags, { distribution, members }: Adoption, next: string[]): string {
  const servers = members.filter((one) => !isWorker(one));
  const counts = `${countOf(servers.length, 'server')} and ${countOf(members.length - servers.length, 'worker')}`;
  return [
    ...(distribution === 'etcd'
      ? [etcdTable(members), `Wrote ${file}: cluster ${name}, with ${countOf(members.length, 'host')}.`]
      : [serverTable(servers), `Wrote ${file}: ${distribution} cluster ${name}, with ${counts}.`]),
    `Next:\n${indent(next.join('\n'))}`,
  ].join('\n\n');
}

export async function init(logins: string[], flags: InitFlags): Promise<void> {
  const { hosts: given, cluster } = draftDocuments(logins, flags);
  await refuseIfExists(flags);

  const found = await findCluster(given, cluster, flags);
  const documents = checkDocuments([...found.members.map(({ host }) => host), ...found.clusters]);
  const text = renderFile(resolve(dirname(flags.file)), found);
  if (!flags.dryRun) await write(flags, text);

  for (const warning of found.warnings) note(`Warning: ${renderFindings([warning])}`);
  const next = flags.dryRun ? [] : nextCommands(flags, found);
  const report = {
    version: 1,
    outcome: flags.dryRun ? 'planned' : 'done',
    code: 'OK',
    file: resolve(flags.file),
    cluster: flags.name,
    distribution: found.distribution,
    membersFrom: found.source,
    hosts: found.members.map(({ host, roles, isChecked, settings, kubernetes }) => ({
      host: host.metadata.name,
      address: host.spec.address,
      roles,
      state: isChecked ? 'checked' : 'not checked',
      settings,
      kubernetes,
    })),
    warnings: found.warnings,
    next,
    documents,
  };
  emit(flags, report, flags.dryRun ? text : summary(flags, found, next));
}
