import { extraArgumentsPath } from '../../distributions/etcd/build/files.js';
import { readConfiguration } from '../../distributions/etcd/discovery/discover.js';
import { optionsFromLaunch, type EtcdOptions } from '../../distributions/etcd/discovery/etcd-options.js';
import { findStartup } from '../../distributions/etcd/discovery/startup.js';
import { readFiles } from '../../distributions/host/probe.js';
import { parseEnvironmentFile } from '../../distributions/host/systemd-syntax.js';
import type { Arguments, GivenArguments } from '../../model/build/arguments.js';
import type { Host } from '../../model/resources.js';
import { withProbe } from '../hosts/discovery.js';
import type { HostShell } from '../ssh/shell.js';

/** All that a host's etcd is given. Any of it may be secret, so it stays within an activity. */
export interface Configuration {
  unit?: string;
  options: EtcdOptions;
  /** Those on its command line. */
  flags: EtcdOptions;
  /** Those that an earlier `apply` set. */
  applied: Arguments;
  /** Why a variable in its unit's environment would not reach it. */
  deafness?: string;
}

export function configurationOf(shell: HostShell, { spec }: Host): Promise<Configuration> {
  return withProbe(shell, async (probe) => {
    const startup = await findStartup(probe, spec.etcd ?? {});
    const { service, flags, facts } = startup;
    const { options, sources, unread } = await readConfiguration(probe, startup, spec.etcd ?? {});
    const unit = service.kind === 'systemd' ? service.unit : undefined;
    const path = unit && extraArgumentsPath(unit);
    const [file] = path && sources.includes(path) ? (await readFiles(probe, [path])).flat() : [];
    const variables = parseEnvironmentFile(file?.text ?? '', facts.systemdVersion ?? 0);
    const deafness = [
      unit === undefined && 'commands of your own start this etcd',
      unread !== undefined && "this etcd's settings cannot be read",
      sources.length > startup.sources.length && `this etcd reads ${sources.at(-1)}, and nothing else`,
    ].find((reason) => typeof reason === 'string');
    return { unit, options, flags, applied: Object.fromEntries(optionsFromLaunch(new Map(), variables)), deafness };
  });
}

export function givenArguments({ options, flags, applied, deafness }: Configuration, asked: string[]): GivenArguments {
  const pairs = (valueOf: (flag: string) => string | undefined): Arguments =>
    Object.fromEntries(asked.flatMap((flag) => (valueOf(flag) === undefined ? [] : [[flag, valueOf(flag)!]])));
  return {
    applied,
    effective: pairs((flag) => options.get(flag)),
    fixed: pairs((flag) => deafness ?? (flags.has(flag) ? "it is on this etcd's command line" : undefined)),
  };
}
