import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { quote } from 'shlex';
import { lookAt } from '../../../activities/adoption/look.js';
import { surveyCluster, type Survey } from '../../../activities/adoption/survey.js';
import { resolvePassword } from '../../../activities/local/references.js';
import { SshPool } from '../../../activities/ssh/pool.js';
import { inherit } from '../../../model/documents/selection.js';
import { checkDocuments } from '../../../model/documents/target.js';
import { messageOf, RefloatError } from '../../../model/errors.js';
import type { EtcdCluster, Host } from '../../../model/resources.js';
import { countOf } from '../../../model/units.js';
import { renderFindings } from '../findings.js';
import { fileOption } from '../options.js';
import { emit, indent, note, table } from '../output.js';
import { prepareSshAccess } from '../ssh-prompts.js';
import { draftDocuments, LABELS, type InitFlags } from './draft.js';
import { renderFile } from './render.js';

function fileExists(file: string): RefloatError {
  return new RefloatError({
    code: 'FILE_EXISTS',
    message: `${file} already exists.`,
    remedy: 'Name another file with -f, or replace it with --force.',
  });
}

async function write({ file, force }: InitFlags, text: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: force ? 'w' : 'wx' });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EEXIST' && syscall === 'open') throw fileExists(file);
    throw new RefloatError({
      code: 'FILE_UNWRITABLE',
      message: `${file} cannot be written: ${messageOf(error)}.`,
      remedy: 'Name another file with -f.',
    });
  }
}

async function survey(given: Host[], cluster: EtcdCluster): Promise<Survey> {
  const { client } = cluster.spec;
  if (client?.password) await resolvePassword(client.password, "The etcd user's password");
  const pool = new SshPool();
  try {
    return await surveyCluster(given, {
      prepare: (hosts) => {
        note(`Looking at ${hosts.map(({ metadata }) => metadata.name).join(', ')}`);
        return prepareSshAccess(hosts);
      },
      look: (host) => lookAt(pool.shell(host), inherit(cluster, host), client),
    });
  } finally {
    await pool.close();
  }
}

function nextCommands({ file }: InitFlags, { source }: Survey): string[] {
  const fileFlag = file === fileOption().defaultValue ? '' : ` -f ${quote(file)}`;
  return ['status', ...(source === 'live' ? ['snapshot save'] : [])].map((command) => `refloat ${command}${fileFlag}`);
}

function summary(flags: InitFlags, { members }: Survey, next: string[]): string {
  const rows = members.map(({ host, settings }) => [
    host.metadata.name,
    host.spec.address,
    ...(settings
      ? [settings.version, 'unit' in settings.service ? settings.service.unit : 'commands', settings.dataDir]
      : ['not checked']),
  ]);
  return [
    table([['HOST', 'ADDRESS', 'ETCD', 'STARTED BY', 'DATA'], ...rows]),
    `Wrote ${flags.file}: cluster ${flags.name}, with ${countOf(members.length, 'host')}.`,
    `Next:\n${indent(next.join('\n'))}`,
  ].join('\n\n');
}

export async function init(logins: string[], flags: InitFlags): Promise<void> {
  const { hosts: given, cluster } = draftDocuments(logins, flags);
  if (!flags.force && !flags.dryRun && (await lstat(flags.file).catch(() => undefined))) throw fileExists(flags.file);

  const found = await survey(given, cluster);
  const hosts = found.members.map(({ host, settings }) => ({
    host: { ...host, metadata: { ...host.metadata, labels: LABELS } },
    isChecked: settings !== undefined,
  }));
  const documents = checkDocuments([...hosts.map(({ host }) => host), cluster]);
  const text = renderFile(resolve(dirname(flags.file)), hosts, cluster);
  if (!flags.dryRun) await write(flags, text);

  for (const warning of found.warnings) note(`Warning: ${renderFindings([warning])}`);
  const next = flags.dryRun ? [] : nextCommands(flags, found);
  const report = {
    version: 1,
    outcome: flags.dryRun ? 'planned' : 'done',
    code: 'OK',
    file: resolve(flags.file),
    cluster: flags.name,
    membersFrom: found.source,
    hosts: found.members.map(({ host, settings }) => ({
      host: host.metadata.name,
      address: host.spec.address,
      state: settings ? 'checked' : 'not checked',
      settings,
    })),
    warnings: found.warnings,
    next,
    documents,
  };
  emit(flags, report, flags.dryRun ? text : summary(flags, found, next));
}
