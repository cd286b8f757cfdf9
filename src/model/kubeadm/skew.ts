import type { Finding } from '../errors.js';
import { FLOORS } from '../rollout/version-rules.js';
import { compareVersions, minorRank } from '../versions.js';

const KUBELET_LAG = 3;
/** The versions from which kubeadm installs a new minor version of etcd, the latest first. */
const ETCD_STEPS = [
  { kubernetes: '1.37', etcd: '3.7' },
  { kubernetes: '1.34', etcd: '3.6' },
];
export const ETCD_CHECK = 'EtcdVersion';

interface Running {
  host: string;
  version: string;
}

export interface Versions {
  wanted: string;
  apiServers: Running[];
  kubelets: Running[];
  /** The members that kubeadm would upgrade. */
  etcd: Running[];
  workersOnly: boolean;
}

/** Whether the members can run beside the etcd that kubeadm installs. `keep` says how to have it install no other. */
export function checkEtcdStep(wanted: string, members: Running[], keep: string): Finding[] {
  const step = ETCD_STEPS.find(({ kubernetes }) => minorRank(wanted) >= minorRank(kubernetes));
  if (step === undefined) return [];
  const floor = FLOORS[step.etcd]!;
  return members
    .filter(({ version }) => compareVersions(version, floor) < 0)
    .map(({ host, version }) => ({
      code: 'VERSION_TOO_OLD',
      host,
      message: `Its etcd is ${version}. kubeadm ${wanted} would install ${step.etcd}, which needs ${floor} or later first.`,
      remedy: `Upgrade etcd first, or ${keep}. To take the risk, add ${ETCD_CHECK} to kubeadm.ignorePreflightErrors.`,
    }));
}

/** Kubernetes' own policy on which versions may run together. */
export function checkSkew({ wanted, apiServers, kubelets, etcd, workersOnly }: Versions): Finding[] {
  const behind = ({ version }: Running): number => minorRank(wanted) - minorRank(version);
  const newer = [...apiServers, ...kubelets].find(({ version }) => compareVersions(version, wanted) > 0);
  if (newer) {
    const message = `It runs ${newer.version}, and spec.version is ${wanted}.`;
    return [{ code: 'VERSION_DOWNGRADE', host: newer.host, message, remedy: `Set it to ${newer.version} or later.` }];
  }
  const older = apiServers.find(({ version }) => version !== wanted);
  if (workersOnly && older) {
    const message = `Its API server runs ${older.version}, and no worker may be newer than that.`;
    return [{ code: 'VERSION_SKIPPED', host: older.host, message, remedy: 'Apply without --workers-only.' }];
  }
  const lagging = [
    ...apiServers.filter((one) => behind(one) > 1),
    ...kubelets.filter((one) => behind(one) > KUBELET_LAG),
  ];
  const keep = 'keep it with etcdUpgrade: false in an UpgradeConfiguration patch';
  return [
    ...lagging.map(({ host, version }): Finding => ({
      code: 'VERSION_SKIPPED',
      host,
      message: `It runs ${version}, which is too far behind ${wanted}.`,
      remedy: 'Upgrade by one minor version at a time.',
    })),
    // Even a patch release moves an etcd that an earlier upgrade kept.
    ...(older ? checkEtcdStep(wanted, etcd, keep) : []),
  ];
}
