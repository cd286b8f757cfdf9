import { RefloatError } from '../../../model/errors.js';
import type { MemberSettings } from '../../../model/member.js';
import type { EtcdOverrides } from '../../../model/resources.js';
import { configFileOf, optionsFromConfig, optionsFromLaunch } from './etcd-options.js';
import { missingFile, textOf } from '../../host/failures.js';
import { findProgram, readFiles, versionsFrom, type Probe } from '../../host/probe.js';
import { settingsFrom, type Configuration } from './settings.js';
import { findStartup, type Startup } from './startup.js';
import { isKnown, resolvePath } from '../../host/values.js';

/** Given a configuration file, etcd ignores every flag and variable. */
export async function readConfiguration(
  probe: Probe,
  startup: Startup,
  overrides: EtcdOverrides,
): Promise<Configuration & { sources: string[] }> {
  const { flags, variables, workingDirectory, sources, unread } = startup;
  const named = overrides.configFile ?? configFileOf(flags, variables);
  if (named === undefined) return { options: optionsFromLaunch(flags, variables), workingDirectory, sources, unread };

  const path = resolvePath(workingDirectory, named);
  if (!isKnown(path)) {
    return {
      options: new Map(),
      workingDirectory,
      sources,
      unread: "The path of etcd's configuration file is only settled when etcd starts.",
    };
  }
  const [file] = (await readFiles(probe, [path])).flat();
  if (!file) throw missingFile(path, overrides.configFile ? 'etcd.configFile' : "etcd's --config-file");
  return { options: optionsFromConfig(path, textOf(file)), workingDirectory, sources: [...sources, path] };
}

async function findPrograms(
  probe: Probe,
  startup: Startup,
  overrides: EtcdOverrides,
): Promise<Pick<MemberSettings, 'binary' | 'version' | 'tools'>> {
  const unusable = (message: string, field: keyof EtcdOverrides): RefloatError =>
    new RefloatError({
      code: 'ETCD_PROGRAM_MISSING',
      message,
      remedy: `Install it, or set etcd.${field} to its path on the host.`,
    });

  let binary = overrides.binary ?? startup.program;
  if (binary === undefined) {
    const found = await findProgram(probe, 'etcd');
    if (!found || found.script !== undefined) throw unusable("The etcd program is not on this host's PATH.", 'binary');
    binary = found.path;
  }
  const { restoreTool } = overrides;
  const { version, tools } = versionsFrom(await probe('versions', binary, restoreTool ?? ''));
  if (version === undefined) throw unusable(`${binary} is missing, or does not run as etcd.`, 'binary');
  if (restoreTool !== undefined && tools[0]?.path !== restoreTool) {
    throw unusable(`${restoreTool} is missing, or does not run as etcdutl or etcdctl.`, 'restoreTool');
  }
  return { binary, version, tools };
}

/** How etcd runs on the host that `probe` asks. Only files are read, so the answer is the same while etcd is down. */
export async function discover(probe: Probe, overrides: EtcdOverrides): Promise<MemberSettings> {
  const startup = await findStartup(probe, overrides);
  const configuration = await readConfiguration(probe, startup, overrides);
  const settings = settingsFrom(configuration, overrides);
  const user = overrides.user ?? startup.user;
  return {
    ...settings,
    service: startup.service,
    ...(isKnown(user) && user !== startup.facts.user && { user }),
    ...(await findPrograms(probe, startup, overrides)),
    sources: [...new Set(configuration.sources)],
  };
}
