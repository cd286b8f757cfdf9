import { homedir, hostname as localHostname } from 'node:os';
import type { Host, Reference } from '../../model/resources.js';
import { toMilliseconds } from '../../model/units.js';
import { expandHome, hostnameOf, isPort, localUser, type Destination, type Options } from './config-file.js';
import { invalidConfig } from './failures.js';
import { confinement } from '../local/trust.js';

/** All that a connection needs from a Host. */
export type Access = Pick<Host['spec'], 'address' | 'ssh'>;
type Login = NonNullable<NonNullable<Access['ssh']>['jump']>[number];
export type OptionReader = (destination: Destination) => Promise<Options>;

/** One SSH login: the Host's spec, with the gaps filled from ssh_config. */
export interface Hop extends Pick<Login, 'privateKey' | 'passphrase' | 'password'> {
  alias: string;
  hostname: string;
  port: number;
  user: string;
  isJump: boolean;
  configFile?: string;
  identityFiles: string[];
  identitiesOnly: boolean;
  agent?: string;
  /** A new key is added to the first. */
  knownHosts: Reference[];
  hostKeyAlias?: string;
  acceptNewKey: boolean;
  hashKnownHosts: boolean;
  proxyCommand?: string;
  revokedHostKeys?: string;
  hasCertificate: boolean;
  ciphers?: string;
  timeoutMs: number;
}

/** A login, and the jump host that leads to it. */
export interface Route {
  hop: Hop;
  via?: Route;
}

const DEFAULT_TIMEOUT_SECONDS = 10;
const MAX_JUMPS = 8;
const DEFAULT_IDENTITIES = ['ed25519', 'ecdsa', 'rsa', 'ed25519_sk', 'ecdsa_sk'].map((type) => `~/.ssh/id_${type}`);
const USER_KNOWN_HOSTS = ['~/.ssh/known_hosts', '~/.ssh/known_hosts2'];
const GLOBAL_KNOWN_HOSTS = ['/etc/ssh/ssh_known_hosts', '/etc/ssh/ssh_known_hosts2'];

export function describeHop({ hostname, port, isJump }: Hop): string {
  return `${isJump ? 'jump host ' : ''}${hostname} port ${port}`;
}

export function describeLogin(hop: Hop): string {
  return `${hop.user} at ${describeHop(hop)}`;
}

/** A Host that is a Kubernetes resource gets nothing of this machine's: no configuration, agent, key or known host. */
export function isSealed(ssh: Access['ssh']): boolean {
  return confinement() !== undefined || ssh?.knownHosts?.secretRef !== undefined;
}

function sealedOptions({ user = 'root', port = 22 }: Destination): Options {
  const none = ['identityfile', 'identityagent', 'userknownhostsfile', 'globalknownhostsfile'];
  return new Map([
    ['user', [user]],
    ['port', [String(port)]],
    ...none.map((keyword): [string, string[]] => [keyword, ['none']]),
  ]);
}

export async function resolveRoute({ address, ssh = {} }: Access, readOptions: OptionReader): Promise<Route> {
  const configFile = ssh.config?.file;
  const timeoutMs = ssh.connectTimeout === undefined ? undefined : toMilliseconds(ssh.connectTimeout);

  async function routeTo(login: Login, jumps: Login[] | undefined, depth: number): Promise<Route> {
    if (depth > MAX_JUMPS) {
      throw invalidConfig(
        `The jump hosts that lead to ${address} go round in a circle.`,
        `Give ${login.address} \`ProxyJump none\` in the SSH configuration, above the block that sets ProxyJump.`,
      );
    }
    const destination = { alias: login.address, user: login.user, port: login.port, configFile };
    const options = isSealed(ssh) ? sealedOptions(destination) : await readOptions(destination);
    const hop = { ...hopOf(login, options), isJump: depth > 0, configFile };
    if (timeoutMs !== undefined) hop.timeoutMs = timeoutMs;
    if (jumps) hop.proxyCommand = undefined;
    if (isSealed(ssh) && !login.knownHosts) hop.knownHosts = [];
    if (ssh.knownHosts && !login.knownHosts && jumpsInSpec?.includes(login)) hop.knownHosts.unshift(ssh.knownHosts);

    const chain = jumps ?? parseProxyJump(expandTokens(valueOf(options, 'proxyjump') ?? '', hop));
    const last = chain.at(-1);
    // Only the first of a chain of jumps follows a ProxyJump of its own.
    return { hop, via: last && (await routeTo(last, chain.length > 1 ? chain.slice(0, -1) : undefined, depth + 1)) };
  }

  const { privateKey, passphrase } = ssh;
  const jumpsInSpec = ssh.jump?.map((jump) => (jump.privateKey ? jump : { privateKey, passphrase, ...jump }));
  return routeTo({ ...ssh, address }, jumpsInSpec, 0);
}

function valueOf(options: Options, keyword: string): string | undefined {
  const value = options.get(keyword)?.[0];
  return value?.toLowerCase() === 'none' ? undefined : value;
}

function hopOf(login: Login, options: Options): Omit<Hop, 'isJump'> {
  const names = {
    alias: login.address,
    hostname: hostnameOf(login.address, options).replace(/^\[(.*)\]$/, '$1'),
    port: Number(valueOf(options, 'port') ?? 22),
    user: valueOf(options, 'user') ?? localUser(),
    hostKeyAlias: valueOf(options, 'hostkeyalias')?.toLowerCase(),
  };
  const isOneOf = (keyword: string, ...values: string[]): boolean =>
    values.includes(valueOf(options, keyword)?.toLowerCase() ?? '');
  const paths = (keyword: string, defaults: string[]): string[] =>
    (options.get(keyword) ?? defaults)
      .filter((path) => path.toLowerCase() !== 'none')
      .map((path) => expandHome(expandTokens(path, names)));
  const [ownKnownHosts = '/dev/null', ...moreKnownHosts] = paths('userknownhostsfile', USER_KNOWN_HOSTS);
  const knownHostsFiles = [ownKnownHosts, ...moreKnownHosts, ...paths('globalknownhostsfile', GLOBAL_KNOWN_HOSTS)];
  const [agent] = paths('identityagent', ['SSH_AUTH_SOCK']);

  return {
    ...names,
    privateKey: login.privateKey,
    passphrase: login.passphrase,
    password: login.password,
    identityFiles: paths('identityfile', login.privateKey ? [] : DEFAULT_IDENTITIES),
    identitiesOnly: isOneOf('identitiesonly', 'yes', 'true'),
    agent: agent && /^(\$\w+|SSH_AUTH_SOCK)$/.test(agent) ? process.env[agent.replace('$', '')] : agent,
    knownHosts: login.knownHosts ? [login.knownHosts] : knownHostsFiles.map((file) => ({ file })),
    acceptNewKey: !login.knownHosts && isOneOf('stricthostkeychecking', 'accept-new', 'no', 'off', 'false'),
    hashKnownHosts: !login.knownHosts && isOneOf('hashknownhosts', 'yes', 'true'),
    proxyCommand: valueOf(options, 'proxycommand'),
    revokedHostKeys: valueOf(options, 'revokedhostkeys'),
    hasCertificate: valueOf(options, 'certificatefile') !== undefined,
    ciphers: valueOf(options, 'ciphers'),
    timeoutMs: 1000 * (secondsOf(valueOf(options, 'connecttimeout')) || DEFAULT_TIMEOUT_SECONDS),
  };
}

function secondsOf(time = ''): number {
  return parseInt(time) * (time.endsWith('m') ? 60 : 1);
}

function expandTokens(text: string, hop: Pick<Hop, 'alias' | 'hostname' | 'port' | 'user' | 'hostKeyAlias'>): string {
  const tokens: Record<string, string | undefined> = {
    '%': '%',
    d: homedir(),
    h: hop.hostname,
    i: String(process.getuid?.()),
    k: hop.hostKeyAlias ?? hop.alias,
    L: localHostname().split('.')[0],
    l: localHostname(),
    n: hop.alias,
    p: String(hop.port),
    r: hop.user,
    u: localUser(),
  };
  return text.replace(
    /%(.)|\$\{(\w+)\}/g,
    (whole, token?: string, variable?: string) => (token ? tokens[token] : process.env[variable ?? '']) ?? whole,
  );
}

function parseProxyJump(value: string): Login[] {
  if (value === '') return [];
  return value.split(',').map((jump) => {
    const [, user, bracketed, plain, port] = /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[(.+)\]|([^:]+))(?::(.*))?$/.exec(jump) ?? [];
    const address = bracketed ?? plain;
    if (address === undefined || (port !== undefined && !isPort(port))) {
      throw invalidConfig(`ProxyJump ${value} in the SSH configuration is not a list of [USER@]HOST[:PORT].`);
    }
    return { address, user, port: port === undefined ? undefined : Number(port) };
  });
}
