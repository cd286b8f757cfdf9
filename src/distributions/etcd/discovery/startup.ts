import { suggestOneOf } from '../../../model/documents/suggest.js';
import { RefloatError } from '../../../model/errors.js';
import type { Service } from '../../../model/member.js';
import type { EtcdOverrides } from '../../../model/resources.js';
import { parseFlags, type EtcdOptions } from './etcd-options.js';
import { CannotFollow, missingFile, textOf } from '../../host/failures.js';
import { followCommand, mayRunEtcd, type LaunchContext } from './launch.js';
import { factsFrom, readFiles, type HostFacts, type Probe } from '../../host/probe.js';
import { ShellReader } from './shell-reader.js';
import { UnitCatalog, type UnitFiles } from '../../host/unit-catalog.js';
import { UnitService } from '../../host/unit-service.js';
import { UNKNOWN, type Variables } from '../../host/values.js';

/** What starts etcd on a host, and what it hands to the etcd program. */
export interface Startup {
  service: Service;
  facts: HostFacts;
  user?: string;
  program?: string;
  flags: EtcdOptions;
  variables: Variables;
  workingDirectory: string;
  sources: string[];
  /** Why the flags and variables could not be read, as a sentence. */
  unread?: string;
}

type Context = LaunchContext & { facts: HostFacts; envFiles?: string[] };

const nothingRead = (): Pick<Startup, 'flags' | 'variables' | 'workingDirectory' | 'sources'> => ({
  flags: new Map(),
  variables: new Map(),
  workingDirectory: UNKNOWN,
  sources: [],
});

/** The variables that a shell would have after sourcing the spec's `envFiles`. */
async function readEnvFiles({
  probe,
  hostname,
  envFiles = [],
}: Context): Promise<{ variables: Variables; sources: string[] }> {
  const reader = new ShellReader(probe, { ...nothingRead(), command: [] }, { hostname, unset: UNKNOWN });
  const matches = await readFiles(probe, envFiles);
  const absent = envFiles.find((_, index) => matches[index]?.length === 0);
  if (absent !== undefined) throw missingFile(absent, 'etcd.envFiles');
  for (const file of matches.flat()) await reader.read(textOf(file));
  return { variables: reader.variables, sources: [...matches.flat().map(({ path }) => path), ...reader.sources] };
}

function reasonFrom(error: unknown): string {
  if (error instanceof CannotFollow) return error.message;
  throw error;
}

/** For when the spec is all there is to go by. `unread` says why, in case it has no `envFiles`. */
async function fromEnvFiles(context: Context, unread: string): Promise<Omit<Startup, 'service' | 'facts'>> {
  if (!context.envFiles?.length) return { ...nothingRead(), unread };
  try {
    const { variables, sources } = await readEnvFiles(context);
    // Debian's init script, like its unit, passes this variable to etcd as arguments.
    const flags = parseFlags(variables.get('DAEMON_ARGS')?.match(/\S+/g) ?? []);
    return { ...nothingRead(), flags, variables, sources };
  } catch (error) {
    return { ...nothingRead(), unread: `Refloat cannot read etcd.envFiles: ${reasonFrom(error)}.` };
  }
}

async function fromUnit(unit: UnitService, context: Context): Promise<Startup> {
  const known = { service: { kind: 'systemd', unit: unit.name }, facts: context.facts, user: unit.user } as const;
  try {
    if (unit.hasOwnRoot) throw new CannotFollow('it runs under a root folder of its own');
    const own = await unit.environment(context.probe);
    const given = context.envFiles?.length ? await readEnvFiles(context) : nothingRead();
    const environment = new Map([...own.variables, ...given.variables]);
    const {
      command: [program, ...args],
      ...launch
    } = await followCommand(
      {
        command: unit.command(environment),
        variables: environment,
        workingDirectory: unit.workingDirectory,
        sources: [...unit.sources, ...own.sources, ...given.sources],
      },
      context,
    );
    return { ...known, ...launch, program, flags: parseFlags(args) };
  } catch (error) {
    const unread = `Refloat cannot tell what ${unit.name} gives etcd: ${reasonFrom(error)}.`;
    return { ...known, ...(await fromEnvFiles(context, unread)) };
  }
}

function refuseMasked({ name, masked }: UnitFiles): void {
  if (!masked) return;
  throw new RefloatError({
    code: 'ETCD_UNIT_MASKED',
    message: `${name} is masked, so it cannot be started.`,
    remedy: `If this host should run etcd, run \`systemctl unmask ${name}\` on it.`,
  });
}

function namedUnit(catalog: UnitCatalog, name: string): UnitFiles {
  const unit = name.endsWith('@.service') ? undefined : catalog.find(name);
  if (unit) return unit;
  const others = catalog.all().map((other) => other.name.replace('@.', '@INSTANCE.'));
  throw new RefloatError({
    code: 'ETCD_NOT_FOUND',
    message: `etcd.unit names ${name}, which is not a unit on this host.`,
    remedy: others.length > 0 ? suggestOneOf(name, others) : 'Correct it, or check the address.',
  });
}

/** Each unit that runs etcd. `etcd.service` counts whatever it runs, since it may run etcd in a way beyond reading. */
async function etcdUnits(
  catalog: UnitCatalog,
  context: Context,
): Promise<{ name: string; startup: Promise<Startup> }[]> {
  const found = [];
  for (const files of catalog.all().filter(({ masked, files }) => !masked && files[0]?.text !== undefined)) {
    const unit = new UnitService(files, context.facts);
    const command = unit.command(new Map());
    const isUsual = unit.name === 'etcd.service';
    if (!isUsual && (unit.isOneShot || !mayRunEtcd(command, context))) continue;

    const startup = fromUnit(unit, context);
    // A unit whose files are missing still counts if it names etcd, so that its fault is the one reported.
    const runsEtcd = await startup.then(
      ({ program }) => program !== undefined,
      (error: unknown) => {
        if (!(error instanceof RefloatError) || !error.findings[0]?.code.startsWith('ETCD_')) throw error;
        return false;
      },
    );
    if (isUsual || runsEtcd || command.some((word) => /bin\/etcd(\s|$)/.test(word)))
      found.push({ name: unit.name, startup });
  }
  return found;
}

async function fromOnlyUnit(catalog: UnitCatalog, context: Context): Promise<Startup> {
  const units = await etcdUnits(catalog, context);
  const names = units.map(({ name }) => name.replace('@.', '@INSTANCE.'));
  if (units.length > 1 || units[0]?.name.endsWith('@.service')) {
    throw new RefloatError({
      code: 'ETCD_UNIT_AMBIGUOUS',
      message: `etcd could be run by ${names.join(' or ')}.`,
      remedy: "Set etcd.unit to the unit of this cluster's member (--unit, for `refloat init`).",
    });
  }
  if (units[0]) return units[0].startup;

  catalog
    .all()
    .filter(({ name }) => /^etcd\d*(@.*)?\.service$/.test(name))
    .forEach(refuseMasked);
  throw new RefloatError({
    code: 'ETCD_NOT_FOUND',
    message: 'No systemd unit on this host runs etcd.',
    remedy: 'Check the address. Otherwise set etcd.unit, or etcd.start and etcd.stop.',
  });
}

export async function findStartup(probe: Probe, overrides: EtcdOverrides): Promise<Startup> {
  const { start, stop, logFile, binary, envFiles } = overrides;
  const unitName = overrides.unit?.replace(/(\.service)?$/, '.service');
  const records = await (start === undefined ? probe('units', unitName ?? '') : probe('facts'));
  const facts = factsFrom(records);
  const context = { probe, facts, hostname: facts.hostname, binary, envFiles };

  if (start !== undefined && stop !== undefined) {
    const service: Service = { kind: 'commands', start, stop, ...(logFile && { logFile }) };
    return { service, facts, ...(await fromEnvFiles(context, 'etcd.start does not say what settings etcd has.')) };
  }
  if (facts.systemdVersion === undefined) {
    throw new RefloatError({
      code: 'ETCD_NOT_FOUND',
      message: 'This host does not run systemd, so nothing says how etcd is started.',
      remedy: 'Set etcd.start and etcd.stop, with etcd.envFiles or etcd.configFile.',
    });
  }
  const catalog = new UnitCatalog(records);
  if (unitName === undefined) return fromOnlyUnit(catalog, context);
  const unit = namedUnit(catalog, unitName);
  refuseMasked(unit);
  return fromUnit(new UnitService(unit, facts), context);
}
