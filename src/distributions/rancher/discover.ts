import { RefloatError } from '../../model/errors.js';
import type { KubernetesSettings, WorkerSettings } from '../../model/kubernetes.js';
import type { MemberSettings } from '../../model/member.js';
import type { Host } from '../../model/resources.js';
import type { Discovered } from '../distribution.js';
import { dialledUrl } from '../etcd/discovery/client-endpoint.js';
import { isOn, optionsFromConfig } from '../etcd/discovery/etcd-options.js';
import { settingsFrom } from '../etcd/discovery/settings.js';
import { flagsIn } from '../host/flags.js';
import { findPaths, readFiles, type HostFile, type Probe } from '../host/probe.js';
import { formatUrl, isLoopback, parseUrl, splitUrls } from '../host/urls.js';
import { folderOf, resolvePath, UNKNOWN } from '../host/values.js';
import { lastOf, OWN_DROP_IN, requireInstall, type Install, type Product } from './install.js';

/** The program's own folder first. The others are where its installers put it. */
async function findKillall({ name }: Product, probe: Probe, { command: [program = ''] }: Install): Promise<string> {
  const folders = [folderOf(program), '/usr/local/bin', '/usr/bin', `/opt/${name}/bin`, '/opt/bin'];
  const found = await findPaths(
    probe,
    folders.map((folder) => `${folder}/${name}-killall.sh`),
  );
  return found.flat()[0] ?? '';
}

function scriptVariables({ name }: Product, { dataDir, configFile }: Install, killall: string): Record<string, string> {
  return {
    RANCHER_DIR: dataDir,
    DIR_VARIABLE: `${name.toUpperCase()}_DATA_DIR`,
    KILLALL: killall,
    TOKEN_DROP_IN: `${configFile}.d/${OWN_DROP_IN}token.yaml`,
  };
}

/** The server writes etcd's settings into its data folder, so with that lost they are worked out as it would. */
function etcdFrom(install: Install, written: HostFile | undefined, address: string): MemberSettings {
  const { options, dataDir, unit, sources } = install;
  const tls = `${dataDir}/server/tls/etcd`;
  const last = written?.text ? optionsFromConfig(written.path, written.text) : new Map<string, string>();
  // A cluster reset leaves loopback addresses there.
  const isUsable = splitUrls(last.get('initial-advertise-peer-urls') ?? '').some(
    (url) => !isLoopback(parseUrl(url)?.host ?? ''),
  );
  const nodeIp = options.get('node-ip')?.[0]?.split(',')[0]?.trim() || address;
  // A cluster whose services are IPv6 listens on ::1 alone.
  const listener = dialledUrl(splitUrls(last.get('listen-client-urls') ?? ''));
  const isIpv6 = listener ? listener.includes('[') : /^[^,]*:/.test(options.get('service-cidr')?.[0] ?? nodeIp);
  const loopback = isIpv6 ? '::1' : '127.0.0.1';
  const given = flagsIn(options.get('etcd-arg')?.map((arg) => arg.replace(/^-*/, '--')) ?? []);
  const etcdOptions = new Map([
    ['name', install.nodeName],
    ['data-dir', `${dataDir}/server/db/etcd`],
    [
      'initial-advertise-peer-urls',
      (isUsable && last.get('initial-advertise-peer-urls')) ||
        formatUrl({ scheme: 'https', host: nodeIp, port: '2380' }),
    ],
    ['initial-cluster', (isUsable && last.get('initial-cluster')) || ''],
    ['quota-backend-bytes', given.get('quota-backend-bytes') ?? '0'],
  ]);
  return {
    ...settingsFrom({ options: etcdOptions, workingDirectory: UNKNOWN }, {}),
    client: {
      url: formatUrl({ scheme: 'https', host: loopback, port: '2379' }),
      tls: {
        serverNames: [loopback, 'localhost'],
        caFile: `${tls}/server-ca.crt`,
        keyPairs: [{ certFile: `${tls}/client.crt`, keyFile: `${tls}/client.key` }],
        madeAtStart: true,
      },
    },
    service: { kind: 'embedded', unit },
    binary: '',
    version: '',
    tools: [],
    flags: {},
    sources,
  };
}

function kubernetesFrom(product: Product, install: Install, versionText: string, killall: string): KubernetesSettings {
  const { name } = product;
  const { options, dataDir, unit } = install;
  const port = lastOf(options, 'https-listen-port') ?? '6443';
  const tls = `${dataDir}/server/tls`;
  const api = {
    url: dialledUrl([formatUrl({ scheme: 'https', host: lastOf(options, 'bind-address') ?? '', port })]) ?? '',
    kubeconfig: lastOf(options, 'write-kubeconfig') ?? `/etc/rancher/${name}/${name}.yaml`,
  };
  return {
    nodeName: install.nodeName,
    version: /version v(\d+\.\d+\.\d+\S*)/.exec(versionText)?.[1],
    unit,
    api: isOn(lastOf(options, 'disable-apiserver')) ? undefined : api,
    caFile: `${tls}/server-ca.crt`,
    certificateFiles: ['server-ca', 'serving-kube-apiserver', 'client-admin', 'etcd/server-client'].map(
      (file) => `${tls}/${file}.crt`,
    ),
    snapshotDir: resolvePath(`${dataDir}/server`, lastOf(options, 'etcd-snapshot-dir') ?? 'db/snapshots'),
    variables: {
      ...scriptVariables(product, install, killall),
      SUPERVISOR_PORT: lastOf(options, 'supervisor-port') ?? product.supervisorPort ?? port,
      MANIFESTS: product.packagedManifests.join(' '),
    },
  };
}

function notEtcd(message: string, remedy: string): RefloatError {
  return new RefloatError({ code: 'DATASTORE_NOT_ETCD', message, remedy });
}

export async function discover(product: Product, probe: Probe, host: Host): Promise<Discovered> {
  const install = await requireInstall(product, probe, 'server');
  const { options, dataDir, command } = install;
  const db = `${dataDir}/server/db`;
  const [[wal = [], sqlite = []], [[written] = []], [version], killall] = await Promise.all([
    findPaths(probe, [`${db}/etcd/member/wal`, `${db}/state.db`]),
    readFiles(probe, [`${db}/etcd/config`]),
    probe('version', command[0] ?? ''),
    findKillall(product, probe, install),
  ]);

  if (lastOf(options, 'datastore-endpoint') !== undefined) {
    throw notEtcd('It keeps its data in an external datastore.', "Use that datastore's own backups.");
  }
  // A server that joins another never opens a state.db that an earlier start has left. RKE2 opens one only if told to.
  const isAlone = lastOf(options, 'server') === undefined;
  const lacksEtcd = isOn(lastOf(options, 'disable-etcd'));
  const isRke2 = product.name === 'rke2';
  if (isAlone && (isRke2 ? lacksEtcd : wal.length === 0 && sqlite.length > 0)) {
    const moving = isRke2 ? '' : ` To move it to etcd, set \`cluster-init: true\` and restart ${install.unit}.`;
    throw notEtcd(
      `It keeps its data in SQLite, in ${db}/state.db.`,
      `Back it up by copying ${db} and the token.${moving}`,
    );
  }
  return {
    kubernetes: kubernetesFrom(product, install, version?.body ?? '', killall),
    etcd: lacksEtcd ? undefined : etcdFrom(install, written, host.spec.address),
  };
}

export async function discoverAgent(product: Product, probe: Probe): Promise<WorkerSettings> {
  const install = await requireInstall(product, probe, 'worker');
  const variables = scriptVariables(product, install, await findKillall(product, probe, install));
  return { nodeName: install.nodeName, unit: install.unit, variables };
}
