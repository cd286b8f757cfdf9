import type { PlacedFile } from '../../model/host-file.js';
import type { KubernetesSettings } from '../../model/kubernetes.js';
import { findPaths } from '../host/probe.js';
import { formatUrl } from '../host/urls.js';
import { folderOf } from '../host/values.js';
import { textIn, unitFiles, type Rebuilding } from '../rebuilding.js';
import { findInstall, lastOf, requireInstall, type Install, type Product } from './install.js';

/** The node's password and id, by which the servers know it again. */
const NODE_FOLDER = '/etc/rancher/node';
const FILE_FLAGS = ['token-file', 'agent-token-file', 'private-registry', 'audit-policy-file'];
const COMPONENT_FILE_FLAGS = [
  ...['pod-security-admission-config-file', 'cloud-provider-config', 'image-credential-provider-config'],
  ...['resolv-conf', 'flannel-conf', 'flannel-cni-conf', 'vpn-auth-file', 'etcd-s3-endpoint-ca'],
];
/** Such as `audit-policy-file=/PATH`, in `kube-apiserver-arg`. */
const NAMES_A_FILE = /^(?!-*log-file=)[^=]*(?:file|config)=(\/.*)$/s;
/** A new host has its own. */
const OF_THE_MACHINE = /^\/run\/|^\/etc\/resolv\.conf$|\/ca-(certificates|bundle)\.(crt|pem)$/;

/** The operator's files that the server or a component is told to read. Few of them start without. */
function namedFiles({ options, dataDir }: Install): string[] {
  const args = [...options].flatMap(([flag, values]) => (flag.endsWith('-arg') ? values : []));
  const ofComponents = [
    ...COMPONENT_FILE_FLAGS.flatMap((flag) => lastOf(options, flag) ?? []),
    ...args.flatMap((arg) => NAMES_A_FILE.exec(arg)?.[1] ?? []),
  ];
  const isInSnapshot = (path: string): boolean =>
    ['tls', 'cred'].some((folder) => path.startsWith(`${dataDir}/server/${folder}/`));
  return [
    ...FILE_FLAGS.flatMap((flag) => lastOf(options, flag) ?? []),
    ...ofComponents.filter((path) => path.startsWith('/') && !OF_THE_MACHINE.test(path) && !isInSnapshot(path)),
  ];
}

const serverFolder = ({ variables }: KubernetesSettings): string => `${variables.RANCHER_DIR}/server`;

function dropIn(folder: string, settings: object): PlacedFile {
  const content = `# Written by \`refloat restore --map\`.\n${Object.entries(settings)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join('')}`;
  return { path: `${folder}/90-refloat-site.yaml`, content, mode: 0o600 };
}

/** Their PKI is inside each snapshot, under the token, and the cluster reset issues certificates for the new addresses. */
export function rancherRebuilding(product: Product): Rebuilding {
  const { name } = product;
  const usualFolder = `/etc/rancher/${name}`;
  return {
    secrets: () => 'the server token and the configuration',

    async keeps({ kubernetes }, probe) {
      const install = await requireInstall(product, probe, 'server');
      const { sources, unit, configFile } = install;
      const tokens = ['token', 'agent-token'].map((file) => `${serverFolder(kubernetes!)}/${file}`);
      return [
        ...[...sources, `${configFile}.d`, ...unitFiles(unit), `${usualFolder}/registries.yaml`, NODE_FOLDER],
        ...[...tokens, kubernetes!.caFile, ...namedFiles(install)],
      ];
    },

    needs: ({ kubernetes }) => ({
      programs: [
        {
          name,
          path: `${folderOf(kubernetes!.variables.KILLALL ?? '')}/${name}`,
          version: kubernetes!.version,
          takesOlderData: true,
        },
      ],
      units: [kubernetes!.unit],
      data: ['etcd/member/wal/*.wal', 'state.db'].map((path) => `${serverFolder(kubernetes!)}/db/${path}`),
      traces: [kubernetes!.caFile, `${kubernetes!.variables.RANCHER_DIR}/agent/client-kubelet.crt`],
    }),

    adapt({ kubernetes }, files, hostname) {
      const { nodeName, caFile, variables } = kubernetes!;
      // A server refuses to start on files that are newer than those in its data. These two are saved for the agents.
      const forAgents = [caFile, folderOf(caFile), `${serverFolder(kubernetes!)}/agent-token`];
      const own = [...files.values()].filter(({ path }) => !forAgents.includes(path));
      if (nodeName === hostname.toLowerCase()) return own;
      const naming = dropIn(folderOf(variables.TOKEN_DROP_IN ?? ''), { 'node-name': nodeName, 'with-node-id': false });
      return [...own.filter(({ path }) => path !== naming.path), naming];
    },

    workers: {
      unit: `${name}-agent.service`,
      async own(probe) {
        const install = await findInstall(product, probe);
        const caFile = `${install?.dataDir}/agent/server-ca.crt`;
        const [joined = []] = await findPaths(probe, [`${install?.dataDir}/agent/client-kubelet.crt`]);
        return install && joined.length > 0 ? { settings: install.sources, caFile } : undefined;
      },
      fresh({ nodeName, server: { address, saved, files } }) {
        const folder = serverFolder(saved.kubernetes!);
        const port = saved.kubernetes!.variables.SUPERVISOR_PORT ?? '';
        const token = (textIn(files, `${folder}/agent-token`) ?? textIn(files, `${folder}/token`))?.trim();
        const settings = { server: formatUrl({ scheme: 'https', host: address, port }), token, 'node-name': nodeName };
        const registries = files.get(`${usualFolder}/registries.yaml`) ?? [];
        return Promise.resolve([dropIn(`${usualFolder}/config.yaml.d`, settings), registries].flat());
      },
    },
  };
}
