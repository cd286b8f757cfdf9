import { z } from 'zod';
import { RefloatError } from '../../model/errors.js';
import type { JoinRecipe } from '../../model/joining.js';
import { ENCRYPTION, namesIn } from '../../model/kubeadm/hand-edits.js';
import { flagsIn } from '../host/flags.js';
import { isKnown } from '../host/values.js';
import { settingsIn } from '../host/yaml-file.js';
import type { BlankJoin } from '../joining.js';
import { readKubelet } from './discover.js';
import { findStaticPod } from './static-pod.js';

const CONFIG_MAP = '/api/v1/namespaces/kube-system/configmaps/kubeadm-config';
const AUTHORITIES = ['ca.crt', 'ca.key', 'sa.pub', 'sa.key', 'front-proxy-ca.crt', 'front-proxy-ca.key'];
const ETCD_AUTHORITY = ['etcd/ca.crt', 'etcd/ca.key'];

const optional = z.string().optional();
const configurationSchema = z.object({
  controlPlaneEndpoint: optional,
  apiServer: z.object({ extraArgs: z.unknown().optional() }).catch({}),
  certificatesDir: z.string().default('/etc/kubernetes/pki'),
  etcd: z
    .object({
      local: z.object({ dataDir: optional }).optional(),
      external: z.object({ caFile: optional, certFile: optional, keyFile: optional }).optional(),
    })
    .catch({}),
});

const isAddress = (text: string): boolean => /^(\d+(\.\d+){3}|[0-9a-f]*:[0-9a-f:.]*)$/i.test(text);

/** Without a port it has the API server's. */
export function parseEndpoint(text: string, port: string): JoinRecipe['endpoint'] {
  const [, bracketed, plain, given] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(text) ?? [];
  return text === '' ? undefined : { host: bracketed ?? plain ?? text, port: given ?? port };
}

/** Reads how the cluster was built from kubeadm's own record, and from how the sponsor runs its API server. */
export const readRecipe: BlankJoin['recipe'] = async (sponsor, address) => {
  const [kubelet, configMap] = await Promise.all([readKubelet(sponsor.probe), sponsor.get(CONFIG_MAP)]);
  const text = (JSON.parse(configMap ?? '{}') as { data?: Record<string, string> }).data?.ClusterConfiguration;
  const pod = findStaticPod(kubelet.manifests, 'kube-apiserver');
  const parsed = text && configurationSchema.safeParse(settingsIn({ path: 'The ConfigMap kubeadm-config', text }));
  if (!pod || !parsed || !parsed.success) {
    throw new RefloatError({
      code: 'JOIN_IMPOSSIBLE',
      message: 'The ConfigMap kubeadm-config in kube-system holds no ClusterConfiguration that kubeadm could join by.',
      remedy: 'Upload it again, with `kubeadm init phase upload-config kubeadm`.',
    });
  }

  const { controlPlaneEndpoint = '', apiServer, certificatesDir, etcd } = parsed.data;
  const pki = certificatesDir.replace(/\/+$/, '');
  const flags = flagsIn(pod.args);
  const filesOf = (pattern: RegExp): string[] =>
    [...flags].flatMap(([flag, path]) => (pattern.test(flag) ? pod.onHost(path) : [])).filter(isKnown);
  const shared = [
    ...[...AUTHORITIES, ...(etcd.external ? [] : ETCD_AUTHORITY)].map((file) => `${pki}/${file}`),
    ...Object.values(etcd.external ?? {}).filter(Boolean),
    ...filesOf(/^encryption-provider-config$/),
  ];
  const madeByKubeadm = (path: string): boolean =>
    path.startsWith(`${pki}/apiserver`) || path.startsWith(`${pki}/front-proxy-client.`);
  const advertised = flags.get('advertise-address') ?? sponsor.address;
  const port = flags.get('secure-port') ?? '6443';
  return {
    endpoint: parseEndpoint(controlPlaneEndpoint, port),
    apiPort: Number(port),
    version: pod.version,
    caFile: `${pki}/ca.crt`,
    shared,
    required: [...new Set(filesOf(/-(file|config)$/))].filter((path) => !shared.includes(path) && !madeByKubeadm(path)),
    dropsEncryption: flags.has(ENCRYPTION) && !namesIn(apiServer.extraArgs).includes(ENCRYPTION),
    dataDir: etcd.external ? '' : etcd.local?.dataDir || '/var/lib/etcd',
    // Where the servers talk on the network that SSH uses, the new one must too, wherever its default route leads.
    advertiseAddress: advertised === sponsor.address && isAddress(address) ? address : undefined,
  };
};
