import { ownAddress } from '../build/address.js';
import { jsonBytes } from '../documents/limits.js';
import { findingsOf, type Finding } from '../errors.js';
import { unfinishedEntry } from '../record.js';
import { homeless } from '../rollout/checks.js';
import type { Member } from '../survey.js';
import { formatBytes } from '../units.js';
import { inOtherCluster, type Citizen } from './census.js';
import type { CgroupDriver } from './machine.js';
import { leaversOf, type NodePlan } from './node-plan.js';
import { citizenOf, groupOf, mayServe, type NodeScene } from './scene.js';
import { checkEtcdStep, checkSkew, ETCD_CHECK } from './skew.js';

const NODE_NAME = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
/** Temporal terminates a workflow at 50 MiB of history, and the other steps of 500 joins take up to half of that. */
const FILES_IN_HISTORY_BYTES = 16 * 1024 ** 2;

export const nodeNameFor = (host: string): string => host.toLowerCase();

export const nodeAddressOf = ({ host, machine }: Citizen): string =>
  ownAddress(host, machine!, 'Give the Host the address at which the other nodes reach it.');

/** Why a host that answers could not be given a node. */
export function checkEntrant(citizen: Citizen, driver: CgroupDriver): Finding[] {
  const { name: host, machine } = citizen;
  if (machine === undefined) return [];
  const unfit = (message: string, remedy: string): Finding[] => [{ code: 'HOST_NOT_BUILDABLE', host, message, remedy }];
  if (!machine.hasSystemd || !machine.isRoot)
    return unfit(
      machine.isRoot ? 'It does not run systemd.' : 'Refloat is not root there.',
      'Mend that, or use another Host.',
    );
  if (!NODE_NAME.test(nodeNameFor(host)))
    return unfit("Its name cannot be a Node's.", 'Use letters, digits, "-" and "." alone.');
  if ((machine.cgroupDriver ?? driver) !== driver) {
    const remedy = `Set SystemdCgroup = ${driver === 'systemd'} in its /etc/containerd/config.toml and restart it, or set cgroupDriver in a KubeletConfiguration patch.`;
    return unfit(
      `Its containerd uses the cgroup driver ${machine.cgroupDriver}, and the kubelet would use ${driver}.`,
      remedy,
    );
  }
  try {
    return (nodeAddressOf(citizen), []);
  } catch (error) {
    return findingsOf(error);
  }
}

/** A cluster of which there is no record may be anybody's, so it is taken for ours only at the size that the file says. */
export function checkKnown(scene: NodeScene): Finding[] {
  const { cluster, citizens, record, exists, external, api } = scene;
  const servers = citizens.filter(({ presence, server }) => presence === 'server' || server);
  const offered = citizens.filter((one) => mayServe(one, cluster) && one.presence !== 'worker');
  const isRecorded = external ? (record?.kubeadm ?? record?.applied?.Cluster) : record;
  const size = Math.max(servers.length, api?.nodes.filter(({ isServer }) => isServer).length ?? 0);
  if (!exists || isRecorded || size === (cluster.spec.controlPlane.replicas ?? offered.length)) return [];
  const adopt = `If it is ${cluster.metadata.name}, apply it once as it is, with controlPlane.replicas: ${size}.`;
  const findings = servers.filter(({ machine }) => machine).map(inOtherCluster);
  return findings.map((finding) => ({ ...finding, remedy: `${finding.remedy} ${adopt}` }));
}

/** A reset stops the kubelet and empties /etc/kubernetes, which a member of an external etcd may depend on. */
export function checkSharedHosts({ external, members }: NodeScene, reset: string[]): Finding[] {
  const depends = ({ settings }: Member): boolean =>
    [...settings.sources, ...settings.certificateFiles].some((path) => path.startsWith('/etc/kubernetes/'));
  return (external ? members : [])
    .filter((member) => reset.includes(member.host) && depends(member))
    .map(({ host }) => ({
      code: 'HOST_IN_USE',
      host,
      message: `Resetting it would stop its member of ${external?.metadata.name}.`,
      remedy: 'Move that member to another host first.',
    }));
}

/** The plan counts hosts, and etcd counts seats. */
export function checkEtcd(scene: NodeScene, plan: NodePlan): Finding[] {
  const { live, external, citizens } = scene;
  const changes = [...plan.bury, ...plan.upgradeServers, ...plan.joinServers, ...plan.removeServers].length > 0;
  const unheld =
    changes && !external ? live?.listed.filter(({ id }) => !citizens.some(({ seat }) => seat?.id === id)) : [];
  return [...(unheld ?? []).map(homeless), ...checkSharedHosts(scene, [...plan.clear, ...leaversOf(plan)])];
}

export function checkOurs(scene: NodeScene, reset: string[]): Finding[] {
  const { cluster, citizens, record } = scene;
  const unfinished = unfinishedEntry(record)?.operation;
  return [
    ...citizens.filter(({ presence }) => presence === 'foreign').map(inOtherCluster),
    ...checkKnown(scene),
    ...citizens
      .filter(({ name, presence }) => reset.includes(name) && (presence === 'server' || presence === 'worker'))
      .map(({ name }): Finding => ({
        code: 'HOST_IN_USE',
        host: name,
        message: `--reset is for hosts of other clusters, and this is a node of ${cluster.metadata.name}.`,
        remedy: 'Annotate its Host with refloat.dev/delete instead.',
      })),
    ...(unfinished
      ? [
          {
            code: 'RESTORE_UNFINISHED',
            message: `${unfinished} ended halfway.`,
            remedy: 'Run `refloat start`.',
          } as const,
        ]
      : []),
  ];
}

/** The members whose version kubeadm chooses, unless the operator takes the risk. */
function etcdOfKubeadm({ cluster, api, members, external }: NodeScene): { host: string; version: string }[] {
  if (external || api?.pinsEtcd || cluster.spec.kubeadm?.ignorePreflightErrors?.includes(ETCD_CHECK)) return [];
  return members.map(({ host, status, settings }) => ({ host, version: status?.version ?? settings.version }));
}

/** `kubeadm join` installs its own etcd, whatever the upgrades have kept. */
export function checkJoiningEtcd(scene: NodeScene, { joinServers }: NodePlan): Finding[] {
  const keep = 'name its image with etcd.local.imageTag in the ConfigMap kubeadm-config';
  return joinServers.length > 0 ? checkEtcdStep(scene.cluster.spec.version!, etcdOfKubeadm(scene), keep) : [];
}

/** `keepsEtcd`: a patch has turned kubeadm's upgrade of etcd off. */
export function checkVersions(scene: NodeScene, workersOnly: boolean, keepsEtcd: boolean): Finding[] {
  const { cluster, citizens } = scene;
  const known = (versionOf: (citizen: Citizen) => string | undefined): { host: string; version: string }[] =>
    citizens.flatMap((citizen) => (versionOf(citizen) ? { host: citizen.name, version: versionOf(citizen)! } : []));
  return checkSkew({
    wanted: cluster.spec.version!,
    apiServers: known(({ presence, server }) =>
      presence === 'server' ? server?.kubernetes?.settings.version : undefined,
    ),
    kubelets: known(({ presence, node }) => (presence === 'leftover' ? undefined : node?.version)),
    etcd: keepsEtcd ? [] : etcdOfKubeadm(scene),
    workersOnly,
  });
}

/** What kubeadm fixes for good when it creates a cluster. */
export function checkFixedSettings({ cluster: { spec }, api }: NodeScene): Finding[] {
  return (['pods', 'services'] as const).flatMap((field): Finding[] => {
    const [wanted, actual] = [spec.network?.[field], api?.[field]];
    if (!wanted || !actual || wanted === actual) return [];
    const message = `spec.network.${field} is ${wanted}, and the cluster was created with ${actual}.`;
    return [{ code: 'FIELD_CONFLICT', message, remedy: 'It cannot be changed. Set it back.' }];
  });
}

/** A file that the spec gives as `content` enters the history once for each host that joins. */
export function checkFilesFit({ cluster }: NodeScene, { groups }: NodePlan): Finding[] {
  const bytes = groups.reduce((sum, { name, join, waves }) => {
    const joins = join.length + waves.flatMap((wave) => wave.join).length;
    return sum + joins * jsonBytes(groupOf(cluster, name).files ?? []);
  }, 0);
  if (bytes <= FILES_IN_HISTORY_BYTES) return [];
  const message = `The workers that join would get ${formatBytes(bytes)} of files through Temporal's history, which has room for ${formatBytes(FILES_IN_HISTORY_BYTES)}.`;
  return [{ code: 'DOCUMENTS_TOO_LARGE', message, remedy: 'Give the large files with `from`, in place of `content`.' }];
}

export function checkEndpoint(scene: NodeScene, { joinServers, bury, removeServers }: NodePlan): Finding[] {
  const { exists, api, cluster } = scene;
  if (!exists) {
    if (joinServers.length === 1 || cluster.spec.controlPlane.endpoint) return [];
    const remedy = 'Set it to a load balancer, or to an address that controlPlane.staticPods serve.';
    return [{ code: 'FIELD_MISSING', message: 'Several control-plane hosts need spec.controlPlane.endpoint.', remedy }];
  }
  if (api?.endpoint === undefined && joinServers.length > 0) {
    const message =
      'The cluster was created with no controlPlaneEndpoint, so kubeadm joins no other control-plane host.';
    return [{ code: 'JOIN_IMPOSSIBLE', message, remedy: 'Keep it at one.' }];
  }
  const place = api?.endpoint?.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return [...bury, ...removeServers].flatMap((host): Finding[] => {
    const { host: document, node } = citizenOf(scene, host);
    if (![document.spec.address, ...(node?.addresses ?? [])].includes(place ?? '')) return [];
    const message = `It would leave, and every node reaches the API at its own address, ${api?.endpoint}.`;
    return [
      {
        code: 'WOULD_STRAND_CLIENTS',
        host,
        message,
        remedy: 'Keep it, and annotate another Host with refloat.dev/delete.',
      },
    ];
  });
}
