import { RefloatError } from '../../model/errors.js';
import type { Role } from '../distribution.js';
import { isOn } from '../etcd/discovery/etcd-options.js';
import { CannotFollow } from '../host/failures.js';
import { listFlags } from '../host/flags.js';
import { factsFrom, findPaths, readFiles, type HostFile, type Probe } from '../host/probe.js';
import { UnitCatalog } from '../host/unit-catalog.js';
import { UnitService } from '../host/unit-service.js';
import { baseName, isKnown, resolvePath, type Variables } from '../host/values.js';
import { settingsIn } from '../host/yaml-file.js';

/** What tells RKE2 from k3s. They share the code that runs etcd. */
export interface Product {
  name: 'rke2' | 'k3s';
  /** Absent when the supervisor shares the API's port. */
  supervisorPort?: string;
  /** Flags that only the other has. A config file may hold them, to no effect. */
  lacks?: string[];
  /** Patterns of the manifests that the server writes anew at each start. */
  packagedManifests: string[];
}

/** Refloat's own drop-ins begin with this, so that they come last. */
export const OWN_DROP_IN = 'zz-refloat-';

/** Each flag's values, in the order given. */
export type Options = Map<string, string[]>;

/** How a host starts the program. It holds secrets. */
export interface Install {
  role: Role;
  unit: string;
  nodeName: string;
  command: string[];
  variables: Variables;
  configFile: string;
  options: Options;
  /** Without the token that an earlier restore has set. */
  ownOptions: Options;
  dataDir: string;
  sources: string[];
}

const NODE_USER = 'system:node:';
const SUBCOMMANDS: Record<Role, string> = { server: 'server', worker: 'agent' };
const SHORT_FLAGS = new Map(
  Object.entries({ c: 'config', d: 'data-dir', s: 'server', t: 'token', i: 'node-ip', o: 'write-kubeconfig' }),
);
const NAMED_AS_THEIR_VARIABLE = [
  ...['token', 'token-file', 'agent-token-file', 'node-name', 'data-dir', 'datastore-endpoint', 'resolv-conf'],
  ...['vpn-auth-file', 'audit-policy-file', 'pod-security-admission-config-file'],
  ...['cloud-provider-name', 'cloud-provider-config', 'node-name-from-cloud-provider-metadata'],
];
const FLAG_VARIABLES = {
  server: 'URL',
  'write-kubeconfig': 'KUBECONFIG_OUTPUT',
  ...Object.fromEntries(NAMED_AS_THEIR_VARIABLE.map((flag) => [flag, flag.toUpperCase().replaceAll('-', '_')])),
};

export const lastOf = (options: Options, flag: string): string | undefined => options.get(flag)?.at(-1) || undefined;

/** Variables are defaults. Of the files a later one replaces a key, or with `key+` adds to it. Flags come last. */
export function mergeOptions(
  { name, lacks = [] }: Product,
  variables: Variables,
  files: HostFile[],
  args: string[],
): Options {
  const options: Options = new Map();
  const put = (key: string, values: string[], adds: boolean): void => {
    const flag = SHORT_FLAGS.get(key) ?? key;
    options.set(flag, [...((adds && options.get(flag)) || []), ...values]);
  };
  for (const [key, value] of files.flatMap((file) => Object.entries(settingsIn(file)))) {
    put(key.replace(/\+$/, ''), [value].flat().map(String), key.endsWith('+'));
  }
  for (const [flag, value] of listFlags(args)) put(flag, [value], true);
  for (const [flag, suffix] of Object.entries(FLAG_VARIABLES)) {
    const value = variables.get(`${name.toUpperCase()}_${suffix}`);
    if (!options.get(flag)?.length && isKnown(value)) options.set(flag, [value]);
  }
  for (const flag of lacks) options.delete(flag);
  return options;
}

/** The main file and its drop-ins, in the order they apply. Hidden files count, and folders do not. */
async function readConfigFiles(probe: Probe, configFile: string): Promise<HostFile[]> {
  const [main = [], ...found] = await readFiles(probe, [configFile, `${configFile}.d/*`, `${configFile}.d/.*`]);
  const dropIns = found
    .flat()
    .filter(({ path }) => /\.ya?ml$/i.test(path))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const asFolders = dropIns.filter(({ text }) => text === undefined).map(({ path }) => `${path}/`);
  const folders = (await findPaths(probe, asFolders)).flat();
  return [...main, ...dropIns.filter(({ path }) => !folders.includes(`${path}/`))];
}

/** The name that the kubelet last had. In its certificate, the subject's name follows a byte that gives its length. */
async function nameInCertificate(probe: Probe, dataDir: string): Promise<string | undefined> {
  const [file] = (await readFiles(probe, [`${dataDir}/agent/client-kubelet.crt`])).flat();
  const bytes = Buffer.from(/BEGIN CERTIFICATE-----([^-]+)/.exec(file?.text ?? '')?.[1] ?? '', 'base64');
  const at = bytes.indexOf(NODE_USER);
  return at < 1 ? undefined : bytes.toString('latin1', at + NODE_USER.length, at + bytes[at - 1]!);
}

async function readNodeName(probe: Probe, options: Options, dataDir: string, hostname: string): Promise<string> {
  // RKE2 then asks the cloud for a name, which outranks `node-name` and is in no setting.
  const isFromCloud =
    isOn(lastOf(options, 'node-name-from-cloud-provider-metadata')) || lastOf(options, 'cloud-provider-name') === 'aws';
  const given = isFromCloud && (await nameInCertificate(probe, dataDir));
  if (given) return given;
  const [id] = (await readFiles(probe, isOn(lastOf(options, 'with-node-id')) ? ['/etc/rancher/node/id'] : [])).flat();
  return [lastOf(options, 'node-name') ?? hostname, id?.text?.trim() ?? []].flat().join('-').toLowerCase();
}

/** Nothing if the unit runs some other command of the program. */
async function readInstall(
  product: Product,
  probe: Probe,
  unit: UnitService,
  hostname: string,
): Promise<Install | undefined> {
  const { name } = product;
  const { variables, sources } = await unit.environment(probe);
  const command = unit.command(variables);
  const args = command.slice(1);
  const word = args.find((arg) => Object.values(SUBCOMMANDS).includes(arg));
  if (word === undefined) return undefined;
  // A cluster reset has to be run with the very same words.
  const ownValues = [...variables].flatMap(([key, value]) => (key.startsWith(`${name.toUpperCase()}_`) ? value : []));
  if (![...command, ...ownValues].every(isKnown)) {
    throw new CannotFollow('an argument or variable has a specifier or $HOME, whose value Refloat does not know');
  }
  const named =
    variables.get(`${name.toUpperCase()}_CONFIG_FILE`) || lastOf(mergeOptions(product, new Map(), [], args), 'config');
  const configFile = resolvePath(unit.workingDirectory, named ?? `/etc/rancher/${name}/config.yaml`);

  const files = await readConfigFiles(probe, configFile);
  const own = files.filter(({ path }) => !baseName(path).startsWith(OWN_DROP_IN));
  const options = mergeOptions(product, variables, files, args);
  const dataDir = resolvePath(unit.workingDirectory, lastOf(options, 'data-dir') ?? `/var/lib/rancher/${name}`);
  return {
    role: word === SUBCOMMANDS.server ? 'server' : 'worker',
    unit: unit.name,
    nodeName: await readNodeName(probe, options, dataDir, hostname),
    command,
    variables,
    configFile,
    options,
    ownOptions: mergeOptions(product, variables, own, args),
    dataDir,
    sources: [...unit.sources, ...sources, ...own.map(({ path }) => path)],
  };
}

function explained(error: unknown, { name }: UnitService): never {
  if (!(error instanceof CannotFollow)) throw error;
  throw new RefloatError({
    code: 'ETCD_SETTING_UNKNOWN',
    message: `Refloat cannot tell how ${name} is started: ${error.message}.`,
    remedy: 'Write the value out in the unit, or in a drop-in of it.',
  });
}

/** RKE2's tarball installs both units on every host. The one in use is enabled, or else has left its files. */
async function inUse(probe: Probe, installs: Install[]): Promise<Install | undefined> {
  if (installs.length <= 1) return installs[0];
  const signs = [
    ({ unit }: Install): string => `/etc/systemd/system/*.wants/${unit}`,
    ({ role, dataDir }: Install): string =>
      `${dataDir}/${role === 'server' ? 'server/token' : 'agent/client-kubelet.crt'}`,
  ];
  let candidates = installs;
  for (const sign of signs) {
    const found = await findPaths(probe, candidates.map(sign));
    const marked = candidates.filter((_, index) => found[index]?.length);
    if (marked.length === 1) return marked[0];
    if (marked.length > 1) candidates = marked;
  }
  // A server has an agent's files too.
  const servers = candidates.filter(({ role }) => role === 'server');
  if (servers.length === 1) return servers[0];
  throw new RefloatError({
    code: 'ETCD_UNIT_AMBIGUOUS',
    message: `It could be run by ${candidates.map(({ unit }) => unit).join(' or ')}.`,
    remedy: 'Enable the unit that is in use, and disable the others.',
  });
}

export async function findInstall(product: Product, probe: Probe): Promise<Install | undefined> {
  const records = await probe('services', product.name);
  const facts = factsFrom(records);
  const installs: Promise<Install | undefined>[] = [];
  for (const found of new UnitCatalog(records).all().filter(({ masked }) => !masked)) {
    const files = found.files.filter(({ path }) => !baseName(path).startsWith(OWN_DROP_IN));
    const unit = new UnitService({ ...found, files }, facts);
    const [program = ''] = unit.command(new Map());
    if (baseName(program) !== product.name || unit.isOneShot) continue;
    installs.push(readInstall(product, probe, unit, facts.hostname).catch((error: unknown) => explained(error, unit)));
  }
  return inUse(
    probe,
    (await Promise.all(installs)).filter((install) => install !== undefined),
  );
}

export async function requireInstall(product: Product, probe: Probe, role: Role): Promise<Install> {
  const install = await findInstall(product, probe);
  if (install?.role === role) return install;
  const finding = {
    message: `No systemd unit on this host runs \`${product.name} ${SUBCOMMANDS[role]}\`.`,
    remedy: 'Check the address.',
  };
  throw new RefloatError(
    role === 'server' ? { code: 'SERVER_NOT_FOUND', ...finding } : { code: 'WORKER_NOT_FOUND', ...finding },
  );
}
