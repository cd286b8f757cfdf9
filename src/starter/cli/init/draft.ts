import { dirname } from 'node:path';
import { absolutePath } from '../../../activities/local/documents.js';
import { inspectDocuments } from '../../../model/documents/inspect.js';
import { placeProblems } from '../../../model/documents/problem.js';
import { mapWorkerPaths } from '../../../model/documents/references.js';
import { quoted } from '../../../model/documents/suggest.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import type { DistributionName } from '../../../model/kubernetes.js';
import { addressSchema, API_VERSION, type EtcdCluster, type Host } from '../../../model/resources.js';
import type { CommonFlags } from '../flags/common.js';

export interface InitFlags extends CommonFlags {
  name: string;
  distribution?: DistributionName;
  store?: string;
  force?: boolean;
  dryRun?: boolean;
  identity?: string;
  knownHosts?: string;
  jump?: string[];
  sshConfig?: string;
  transport?: 'builtin' | 'system';
  sudo: boolean;
  stateDir?: string;
  unit?: string;
  etcdUser?: string;
  etcdPasswordFile?: string;
  etcdPasswordEnv?: string;
  start?: string;
  stop?: string;
  etcdEnvFile?: string[];
  etcdConfigFile?: string;
}

const LABELS = { role: 'etcd' };

/** Reads `[USER@]HOST[:PORT]`. An IPv6 address needs brackets only before a port. */
export function parseLogin(login: string): { address: string; user?: string; port?: number } {
  const pattern = /^(?:ssh:\/\/)?(?:([^-\s:][^:]*)@)?(?:(?:\[(.+)\]|([^:]+))(?::([0-9]{1,5}))?|(.*:.*:.*))$/;
  const [, user, bracketed, plain, digits, bare] = pattern.exec(login) ?? [];
  const address = addressSchema.safeParse(bracketed ?? plain ?? bare).data;
  const port = digits === undefined ? undefined : Number(digits);
  if (address !== undefined && (port === undefined || (port >= 1 && port <= 65535))) return { address, user, port };
  throw new RefloatError({
    code: 'USAGE',
    message: `${quoted(login.replace(/:[^/].*@/, ':…@'))} is not a host to log in to.`,
    remedy: 'Write it as [USER@]HOST[:PORT], as in ops@10.0.0.11 or ops@[fd00::11]:2222.',
  });
}

/** Leaves out what was not given, down to a mapping with nothing in it. */
function present<Fields extends object>(fields: Fields): Fields | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}

const fileAt = (file: string | undefined): { file: string } | undefined => (file === undefined ? undefined : { file });

/** What the flags say of logging in. */
export function sshOf(flags: InitFlags): NonNullable<Host['spec']['ssh']> {
  return {
    privateKey: fileAt(flags.identity),
    knownHosts: fileAt(flags.knownHosts),
    jump: flags.jump?.flatMap((list) => list.split(',')).map(parseLogin),
    config: fileAt(flags.sshConfig),
    transport: flags.transport,
    become: flags.sudo ? undefined : 'none',
  };
}

function draftHost(login: ReturnType<typeof parseLogin>, flags: InitFlags): Host {
  const { address, user, port } = login;
  const ssh = present({ user, port, ...sshOf(flags) });
  const name = port === undefined ? address : `${address}:${port}`;
  return { apiVersion: API_VERSION, kind: 'Host', metadata: { name, labels: LABELS }, spec: { address, ssh } };
}

function draftCluster(flags: InitFlags): EtcdCluster {
  const { unit, start, stop, etcdEnvFile: envFiles, etcdConfigFile: configFile } = flags;
  return {
    apiVersion: API_VERSION,
    kind: 'EtcdCluster',
    metadata: { name: flags.name },
    spec: {
      hostSelector: { matchLabels: LABELS },
      stateDir: flags.stateDir,
      etcd: present({ unit, start, stop, envFiles, configFile }),
      client: present({
        username: flags.etcdUser,
        password: present({ file: flags.etcdPasswordFile, env: flags.etcdPasswordEnv }),
      }),
      backup: { store: { path: flags.store ?? absolutePath(dirname(flags.file), 'backups') } },
    },
  };
}

/** The documents that the command line describes, checked, before any host is asked. Their paths are absolute. */
export function draftDocuments(logins: string[], flags: InitFlags): { hosts: Host[]; cluster: EtcdCluster } {
  const parsed = logins.map(parseLogin);
  const machines = parsed.map(({ address, port }) => `${address.toLowerCase()} ${port ?? 22}`);
  const hosts = parsed
    .filter((_, index) => machines.indexOf(machines[index]!) === index)
    .map((login) => draftHost({ ...login, user: login.user ?? parsed[0]?.user }, flags));

  const drafts = mapWorkerPaths([draftCluster(flags), ...hosts], (path) => absolutePath('.', path));
  refuseIfAny(placeProblems(inspectDocuments(drafts).problems, () => 'In the file that these flags describe'));
  return { cluster: drafts[0] as EtcdCluster, hosts: drafts.slice(1) as Host[] };
}
