import { RefloatError } from '../../model/errors.js';
import type { KubernetesSettings, Layout, WorkerSettings } from '../../model/kubernetes.js';
import type { MemberSettings } from '../../model/member.js';
import type { Host } from '../../model/resources.js';
import { stateDirOf } from '../../model/survey.js';
import type { Discovered, Role } from '../distribution.js';
import { dialledUrl } from '../etcd/discovery/client-endpoint.js';
import { discover as discoverStandalone } from '../etcd/discovery/discover.js';
import { configFileOf, optionsFromLaunch } from '../etcd/discovery/etcd-options.js';
import { settingsFrom } from '../etcd/discovery/settings.js';
import { flagsIn } from '../host/flags.js';
import { factsFrom, readFiles, type HostFile, type Probe } from '../host/probe.js';
import { formatUrl, splitUrls } from '../host/urls.js';
import { isKnown, UNKNOWN } from '../host/values.js';
import { settingsIn } from '../host/yaml-file.js';
import { findStaticPod, staticPodsOf, type StaticPod } from './static-pod.js';

export const KUBELET_UNIT = 'kubelet.service';
export const KUBERNETES_DIR = '/etc/kubernetes';
const USUAL_MANIFESTS = `${KUBERNETES_DIR}/manifests`;
export const KUBELET_DIR = '/var/lib/kubelet';
/** Where kubeadm, its packages and Kubespray keep the kubelet's flags. A later one wins. */
export const FLAG_FILES = [
  `${KUBELET_DIR}/kubeadm-flags.env`,
  '/etc/default/kubelet',
  '/etc/sysconfig/kubelet',
  `${KUBERNETES_DIR}/kubelet.env`,
];

export const programsFolder = (stateDir: string): string => `${stateDir}/programs`;

export interface Kubelet {
  nodeName: string;
  hasJoined: boolean;
  manifestsFolder: string;
  manifests: HostFile[];
}

export async function readKubelet(probe: Probe): Promise<Kubelet> {
  const [[[config] = [], kubeconfigs = [], usual = [], ...flagFiles], facts] = await Promise.all([
    readFiles(probe, [
      `${KUBELET_DIR}/config.yaml`,
      `${KUBERNETES_DIR}/kubelet.conf`,
      `${USUAL_MANIFESTS}/*`,
      ...FLAG_FILES,
    ]),
    probe('facts').then(factsFrom),
  ]);
  const overrides = flagFiles
    .flat()
    .flatMap(({ text = '' }) => [...text.matchAll(/^[^#\n]*--hostname-override[= ]["']?([\w.-]+)/gm)]);
  const named = config && settingsIn(config).staticPodPath;
  const manifestsFolder = typeof named === 'string' && named !== '' ? named.replace(/\/+$/, '') : USUAL_MANIFESTS;
  return {
    nodeName: (overrides.at(-1)?.[1] ?? facts.hostname).toLowerCase(),
    hasJoined: kubeconfigs.length > 0,
    manifestsFolder,
    manifests: manifestsFolder === USUAL_MANIFESTS ? usual : (await readFiles(probe, [`${manifestsFolder}/*`])).flat(),
  };
}

export async function recognise(probe: Probe): Promise<Role | undefined> {
  const { manifests, hasJoined } = await readKubelet(probe);
  if (staticPodsOf(manifests, 'kube-apiserver').length > 0) return 'server';
  return hasJoined ? 'worker' : undefined;
}

function etcdFrom(pod: StaticPod, stateDir: string): MemberSettings {
  const flags = flagsIn(pod.args);
  const inPod = optionsFromLaunch(flags, pod.variables);
  const dataFlag = pod.args.find((arg) => /^--?data-dir=/.test(arg)) ?? flags.get('data-dir');
  if (
    dataFlag === undefined ||
    configFileOf(flags, pod.variables) ||
    !isKnown(pod.onHost(inPod.get('data-dir') ?? ''))
  ) {
    throw new RefloatError({
      code: 'ETCD_SETTING_UNKNOWN',
      message: `${pod.manifest} does not give etcd its settings as flags, with a --data-dir on a hostPath volume.`,
      remedy: 'Write it as kubeadm does, as with `kubeadm init phase etcd local`.',
    });
  }
  const options = new Map(
    [...inPod].map(([flag, value]) => [flag, /-(dir|file)$/.test(flag) ? pod.onHost(value) : value]),
  );
  const version = pod.version ?? '';
  return {
    ...settingsFrom({ options, workingDirectory: UNKNOWN }, {}),
    service: { kind: 'staticPod', unit: KUBELET_UNIT, image: pod.image, dataFlag },
    binary: `${programsFolder(stateDir)}/etcd`,
    version,
    tools: [{ path: `${programsFolder(stateDir)}/restore-tool`, program: 'etcdutl', version }],
    sources: [pod.manifest],
  };
}

function kubernetesFrom(pod: StaticPod, { nodeName }: Kubelet): KubernetesSettings {
  const flags = flagsIn(pod.args);
  const file = (flag: string): string | undefined =>
    [flags.get(flag) ?? []]
      .flat()
      .map((path) => pod.onHost(path))
      .find(isKnown);
  const listener = {
    scheme: 'https',
    host: flags.get('bind-address') ?? '',
    port: flags.get('secure-port') ?? '6443',
  } as const;
  const caFile = file('client-ca-file') ?? `${KUBERNETES_DIR}/pki/ca.crt`;
  return {
    nodeName,
    version: pod.version,
    unit: KUBELET_UNIT,
    api: { url: dialledUrl([formatUrl(listener)]) ?? '', kubeconfig: `${KUBERNETES_DIR}/admin.conf` },
    encryptionConfig: file('encryption-provider-config'),
    caFile,
    certificateFiles: [
      caFile,
      ...['tls-cert-file', 'etcd-certfile'].flatMap((flag) => file(flag) ?? []),
      // A kubelet whose own certificate has expired does not start, and so starts no static pod.
      `${KUBELET_DIR}/pki/kubelet-client-current.pem`,
    ],
    variables: { ETCD_SERVERS: splitUrls(flags.get('etcd-servers') ?? '').join(',') },
  };
}

function noStaticPod(program: string, { manifestsFolder }: Kubelet, remedy: string): RefloatError {
  const message = `No static pod in ${manifestsFolder} runs ${program}.`;
  return new RefloatError({ code: 'SERVER_NOT_FOUND', message, remedy });
}

const PUT_BACK = 'If its manifest was moved away by hand, stop the kubelet and put it back.';

export async function discover(probe: Probe, host: Host, { external }: Layout): Promise<Discovered> {
  const { name } = host.metadata;
  const kubelet = await readKubelet(probe);
  const found: Discovered = {};

  if (external?.controlPlane.includes(name) ?? true) {
    const pod = findStaticPod(kubelet.manifests, 'kube-apiserver');
    const ifBlank = `If it is to join, run \`refloat member replace ${name}\`, and until then pass --without ${name}.`;
    const remedy = `Check the address. ${kubelet.hasJoined ? PUT_BACK : ifBlank}`;
    if (!pod) throw noStaticPod('kube-apiserver', kubelet, remedy);
    found.kubernetes = kubernetesFrom(pod, kubelet);
  }
  const pod = findStaticPod(kubelet.manifests, 'etcd');
  if (external?.etcd.includes(name)) {
    found.etcd = pod ? etcdFrom(pod, stateDirOf(host)) : await discoverStandalone(probe, host.spec.etcd ?? {});
  } else if (external === undefined) {
    const servers = found.kubernetes?.variables.ETCD_SERVERS;
    if (!pod) throw noStaticPod('etcd', kubelet, `If etcd at ${servers} is external, set spec.etcdRef. ${PUT_BACK}`);
    found.etcd = etcdFrom(pod, stateDirOf(host));
  }
  return found;
}

export async function discoverWorker(probe: Probe): Promise<WorkerSettings> {
  const { nodeName, hasJoined } = await readKubelet(probe);
  if (hasJoined) return { nodeName, unit: KUBELET_UNIT, variables: {} };
  throw new RefloatError({
    code: 'WORKER_NOT_FOUND',
    message: `It has no ${KUBERNETES_DIR}/kubelet.conf, so it has joined no cluster.`,
    remedy: 'Check the address.',
  });
}
