import type { Arguments } from '../../../model/build/arguments.js';
import { BUILT_SETTINGS, type Blueprint } from '../../../model/build/setup.js';
import type { PlacedFile } from '../../../model/host-file.js';
import type { Peer } from '../../../model/survey.js';
import { variableFor } from '../discovery/etcd-options.js';
import { initialClusterFlag } from '../stand-in.js';

/** Every file that a built member can have under `pki/`. Discovery knows the client certificate by its name. */
export const PKI = {
  ca: 'ca.crt',
  caKey: 'ca.key',
  peerCa: 'peer-ca.crt',
  clientCrl: 'client.crl',
  peerCrl: 'peer.crl',
  server: { cert: 'server.crt', key: 'server.key' },
  peer: { cert: 'peer.crt', key: 'peer.key' },
  client: { cert: 'etcdctl-etcd-client.crt', key: 'etcdctl-etcd-client.key' },
} as const;

export const unitPath = (unit: string): string => `/etc/systemd/system/${unit}`;
export const pkiFolder = (folder: string): string => `${folder}/pki`;
export const extraArgumentsPath = (unit: string): string => `${unitPath(unit)}.d/refloat-extra-args.env`;
/** Late in the alphabet, so that its variables win over those of the unit and its other drop-ins. */
const extraDropInPath = (unit: string): string => `${unitPath(unit)}.d/zy-refloat-extra-args.conf`;

/** All that Refloat writes for a member, other than its programs. */
export function builtFiles(unit: string, folder: string): string[] {
  const pki = Object.values(PKI).flatMap((one) => (typeof one === 'string' ? one : Object.values(one)));
  const own = [unitPath(unit), extraDropInPath(unit), extraArgumentsPath(unit), `${folder}/${BUILT_SETTINGS}`];
  return [...own, ...pki.map((name) => `${pkiFolder(folder)}/${name}`)];
}

/** systemd reads each value back exactly, and so would a shell. */
export function environmentText(comment: string, flags: Arguments): string {
  const lines = Object.entries(flags).map(
    ([flag, value]) => `${variableFor(flag)}="${value.replace(/["$`\\]/g, '\\$&')}"`,
  );
  return [`# ${comment}`, ...lines, ''].join('\n');
}

const literal = (text: string): string => text.replaceAll('%', '%%');

/** They reach a member through its environment, so its unit and its own flags stay as they are. */
export function extraArgumentFiles(unit: string, extraArgs: Arguments): PlacedFile[] {
  const comment = 'Written by `refloat apply` from spec.extraArgs.';
  const dropIn = `# ${comment}\n[Service]\nEnvironmentFile=${literal(extraArgumentsPath(unit))}\n`;
  return [
    { path: extraDropInPath(unit), content: dropIn, mode: 0o644 },
    { path: extraArgumentsPath(unit), content: environmentText(comment, extraArgs), mode: 0o600 },
  ];
}

function unitText({ user, binary, folder, dataDir }: Blueprint): string {
  const quoted = (path: string): string => `"${literal(path).replace(/[\\"]/g, '\\$&')}"`;
  return `# Written by \`refloat apply\`.
[Unit]
Description=etcd
Documentation=https://etcd.io/docs/
After=network-online.target
Wants=network-online.target
RequiresMountsFor=${quoted(dataDir)}
StartLimitIntervalSec=0

[Service]
Type=notify
User=${literal(user)}
EnvironmentFile=${folder}/${BUILT_SETTINGS}
ExecStart=${quoted(binary)}
Restart=on-failure
RestartSec=5
# It counts as started only once there is a quorum.
TimeoutStartSec=0
LimitNOFILE=65536

[Install]
WantedBy=multi-user.target
`;
}

/** `flags` are those beyond its name and places, such as for TLS. `peers` are all members, itself among them. */
export function memberFiles(blueprint: Blueprint, peers: Peer[], flags: Arguments): PlacedFile[] {
  const { name, unit, folder, dataDir, walDir, peerUrls, clientUrl, listenPeerUrls, listenClientUrls } = blueprint;
  const settings = {
    name,
    'data-dir': dataDir,
    ...(walDir && { 'wal-dir': walDir }),
    'listen-peer-urls': listenPeerUrls.join(','),
    'initial-advertise-peer-urls': peerUrls.join(','),
    'listen-client-urls': listenClientUrls.join(','),
    'advertise-client-urls': clientUrl,
    'initial-cluster': initialClusterFlag(peers).replace('--initial-cluster=', ''),
    // So that a member that loses its data never founds an empty cluster. Only a founder's first start says otherwise.
    'initial-cluster-state': 'existing',
    ...flags,
  };
  const content = environmentText('Written by `refloat apply`. Put other flags in spec.extraArgs.', settings);
  return [
    { path: unitPath(unit), content: unitText(blueprint), mode: 0o644 },
    { path: `${folder}/${BUILT_SETTINGS}`, content, mode: 0o600 },
  ];
}
