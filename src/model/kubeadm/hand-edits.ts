// kubeadm writes a control plane's manifests anew from the ConfigMap kubeadm-config, at every upgrade and join.
import { valueAt } from '../documents/problem.js';
import type { Finding } from '../errors.js';
import { isMember } from '../survey.js';
import type { Citizen } from './census.js';
import type { Recorded } from './machine.js';
import type { NodePlan } from './node-plan.js';
import { citizenOf, type NodeScene } from './scene.js';

export const ENCRYPTION = 'encryption-provider-config';
const QUOTA = 'quota-backend-bytes';
const DEFAULT_QUOTA_BYTES = 2 * 1024 ** 3;

/** The API server's flags that kubeadm sets by itself. */
const KUBEADM_FLAGS = [
  /^(advertise-address|allow-privileged|authorization-mode|client-ca-file|secure-port|service-cluster-ip-range)$/,
  /^(enable-(admission-plugins|bootstrap-token-auth)|etcd-(cafile|certfile|keyfile|servers))$/,
  /^(kubelet-(client-certificate|client-key|preferred-address-types)|proxy-client-(cert|key)-file|requestheader-.*)$/,
  /^(service-account-(issuer|key-file|signing-key-file)|tls-(cert|private-key)-file)$/,
];

/** What the spec's patches tell kubeadm. With a folder of its own patches it may write any manifest. */
export interface Rewriting {
  keepsEtcd: boolean;
  patchesUpgrades: boolean;
  patchesJoins: boolean;
}

/** Only a cluster that Refloat builds has a spec with patches. */
function edited(host: string, message: string, field: string, { hasSpec = true } = {}): Finding {
  const orPatch = hasSpec ? ', or give kubeadm a patches.directory in spec.kubeadm.patches' : '';
  const remedy = `Set ${field} to match, with \`kubectl -n kube-system edit configmap kubeadm-config\`${orPatch}.`;
  return { code: 'MANIFEST_EDITED', host, message, remedy };
}

export function encryptionDropped(host: string, cluster?: { hasSpec: boolean }): Finding {
  const message = `Its API server has --${ENCRYPTION}, and one that kubeadm writes would not, so it could read no encrypted Secret.`;
  return edited(host, message, 'apiServer.extraArgs and apiServer.extraVolumes', cluster);
}

/** v1beta3 has a map of flags, and v1beta4 a list. */
export function namesIn(entries: unknown): string[] {
  return Array.isArray(entries) ? entries.map((one) => String(valueAt(one, ['name']))) : Object.keys(entries ?? {});
}

function checkEncryption({ name, server }: Citizen, { apiFlags }: Recorded): Finding[] {
  if (server?.kubernetes?.settings.encryptionConfig === undefined || apiFlags.includes(ENCRYPTION)) return [];
  return [encryptionDropped(name)];
}

function checkQuota({ name, server }: Citizen, { etcdFlags }: Recorded): Finding[] {
  if (!server || !isMember(server) || server.settings.quotaBytes <= DEFAULT_QUOTA_BYTES || etcdFlags.includes(QUOTA))
    return [];
  const message = `Its etcd has --${QUOTA}, and one that kubeadm writes would not, so the cluster would refuse writes from 2 GiB.`;
  return [edited(name, message, 'etcd.local.extraArgs')];
}

function checkDataDir({ name, server }: Citizen, { etcdFlags, etcdDataDir }: Recorded): Finding[] {
  if (!server || !isMember(server) || server.settings.dataDir === etcdDataDir || etcdFlags.includes('data-dir'))
    return [];
  const message = `Its etcd keeps its data in ${server.settings.dataDir}, and kubeadm would restart it on ${etcdDataDir}.`;
  return [edited(name, message, 'etcd.local.dataDir')];
}

/** Refuses to have kubeadm drop a setting, made in a manifest alone, without which the data is out of reach. */
export function checkHandEdits(scene: NodeScene, plan: NodePlan, rewriting: Rewriting): Finding[] {
  const recorded = scene.api?.recorded;
  if (recorded === undefined) return [];
  const isStacked = scene.external === undefined;
  return scene.citizens.flatMap((citizen) => {
    const isUpgraded = plan.upgradeServers.includes(citizen.name) && !rewriting.patchesUpgrades;
    const getsPeer = citizen.presence === 'server' && plan.joinServers.length > 0 && !rewriting.patchesJoins;
    const isEtcdUpgraded = isUpgraded && !rewriting.keepsEtcd;
    return [
      ...(isUpgraded || getsPeer ? checkEncryption(citizen, recorded) : []),
      ...(isStacked && (isEtcdUpgraded || getsPeer) ? checkQuota(citizen, recorded) : []),
      ...(isStacked && isEtcdUpgraded ? checkDataDir(citizen, recorded) : []),
    ];
  });
}

/** Names the other flags that an upgrade takes from an API server, such as those for OIDC or auditing. */
export function handEditWarnings(scene: NodeScene, plan: NodePlan, { patchesUpgrades }: Rewriting): string[] {
  const recorded = scene.api?.recorded;
  if (recorded === undefined || patchesUpgrades) return [];
  const isKept = (flag: string): boolean =>
    recorded.apiFlags.includes(flag) || KUBEADM_FLAGS.some((pattern) => pattern.test(flag));
  return plan.upgradeServers.flatMap((host) => {
    const lost = (citizenOf(scene, host).machine?.apiFlags ?? []).filter((flag) => !isKept(flag));
    const named = lost.map((flag) => `--${flag}`).join(', ');
    return lost.length === 0
      ? []
      : `The API server on ${host} loses ${named}, which the ConfigMap kubeadm-config lacks.`;
  });
}
