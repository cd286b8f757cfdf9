import { RefloatError } from '../../model/errors.js';
import type { PlacedFile } from '../../model/host-file.js';
import type { MemberSettings } from '../../model/member.js';
import { folderOf } from '../host/values.js';
import { unitFiles, type Needs, type Rebuilding } from '../rebuilding.js';
import { initialClusterFlag } from './stand-in.js';

const fileFlags = ({ flags }: MemberSettings, ending: string): string[] =>
  Object.entries(flags).flatMap(([flag, path]) => (flag.endsWith(ending) ? path : []));

/** The files of the CAs that a member trusts. */
export const authorityFiles = (settings: MemberSettings): string[] => [
  ...new Set([...fileFlags(settings, 'ca-file'), ...[settings.client.tls?.caFile ?? []].flat()]),
];

/** Where Refloat puts the key of a CA that it has had to make. */
export const newAuthorityKey = (caFile: string): string => `${folderOf(caFile)}/refloat-ca.key`;

/** As kubeadm, etcdadm, cfssl and Kubespray name a CA's key. */
export function likelyKeys(caFile: string): string[] {
  const stem = caFile.replace(/\.\w+$/, '');
  return [`${stem}.key`, `${stem}-key.pem`, `${folderOf(caFile)}/ca.key`, newAuthorityKey(caFile)];
}

export function etcdFiles(settings: MemberSettings): string[] {
  const { service, sources, client, dataDir } = settings;
  return [
    ...sources,
    ...(service.kind === 'systemd' ? unitFiles(service.unit) : []),
    ...fileFlags(settings, '-file'),
    ...(client.tls?.keyPairs.flatMap(({ certFile, keyFile }) => [certFile, keyFile]) ?? []),
    ...authorityFiles(settings).flatMap((file) => [file, ...likelyKeys(file)]),
    // With auto-tls etcd makes its own certificates there.
  ].filter((path) => !path.startsWith(`${dataDir}/fixtures/`));
}

export const dataOf = ({ dataDir, walDir }: MemberSettings): string[] => [`${walDir ?? `${dataDir}/member/wal`}/*.wal`];

export function etcdNeeds(settings: MemberSettings): Needs {
  const { service, binary, version, user } = settings;
  return {
    programs: [{ name: 'etcd', path: binary, version, takesOlderData: true }],
    units: ['unit' in service ? service.unit : undefined],
    account: user,
    data: dataOf(settings),
    traces: [],
  };
}

/** systemd expands nothing in it. */
const unitWord = (word: string): string => `"${word.replace(/[\\"]/g, '\\$&').replace(/[%$]/g, '$&$&')}"`;

function unitFor(settings: MemberSettings): PlacedFile {
  const { service, name, binary, dataDir, walDir, peerUrls, initialCluster, user = 'root' } = settings;
  if (service.kind !== 'systemd') {
    throw new RefloatError({
      code: 'SITE_NOT_KEPT',
      message: `${name} was started by commands, and the backup is not encrypted, so it holds none of the files that they read.`,
      remedy: 'Write its settings on the new host yourself, and restore without --map.',
    });
  }
  const flags = { ...settings.flags, name, 'data-dir': dataDir, ...(walDir && { 'wal-dir': walDir }) };
  const words = [
    binary,
    ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    initialClusterFlag(initialCluster.length > 0 ? initialCluster : [{ name, peerUrls }]),
    // So that a member that loses its data does not found an empty cluster.
    '--initial-cluster-state=existing',
  ];
  const content = `# Written by \`refloat restore --map\`, from the settings that were saved with the snapshot.
[Unit]
Description=etcd
After=network-online.target
Wants=network-online.target

[Service]
Type=notify
User=${user}
ExecStart=${words.map(unitWord).join(' \\\n  ')}
Restart=on-failure
TimeoutStartSec=0
LimitNOFILE=65536

[Install]
WantedBy=multi-user.target
`;
  return { path: `/etc/systemd/system/${service.unit}`, content, mode: 0o644 };
}

export const rebuilding: Rebuilding = {
  secrets: ({ etcd }) => (etcd?.certificateFiles.length ? "etcd's certificates and CA" : undefined),
  keeps: ({ etcd }) => Promise.resolve(etcd ? etcdFiles(etcd) : []),
  needs: ({ etcd }) => etcdNeeds(etcd!),
  improvise: ({ etcd }) => [unitFor(etcd!)],
  adapt: (_server, files) => [...files.values()],
};
