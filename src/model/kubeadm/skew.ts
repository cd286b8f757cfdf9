import type { Finding } from '../errors.js';
import { compareVersions, minorRank } from '../versions.js';

const KUBELET_LAG = 3;
/** kubeadm moves etcd from 3.5 to 3.6 with this version, and earlier members then bring back long-removed ones. */
const ETCD_STEP = { kubernetes: '1.34', floor: '3.5.26' };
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
  const crosses =
    apiServers.some(({ version }) => minorRank(version) < minorRank(ETCD_STEP.kubernetes)) &&
    minorRank(wanted) >= minorRank(ETCD_STEP.kubernetes);
  const unready = crosses ? etcd.filter(({ version }) => compareVersions(version, ETCD_STEP.floor) < 0) : [];
  return [
    ...lagging.map(({ host, version }): Finding => ({
      code: 'VERSION_SKIPPED',
      host,
      message: `It runs ${version}, which is too far behind ${wanted}.`,
      remedy: 'Upgrade by one minor version at a time.',
    })),
    ...unready.map(({ host, version }): Finding => ({
      code: 'VERSION_TOO_OLD',
      host,
      message: `Its etcd is ${version}. kubeadm ${wanted} would move it to 3.6, which needs ${ETCD_STEP.floor} or later first.`,
      remedy: `Upgrade etcd first, or keep it with etcdUpgrade: false in an UpgradeConfiguration patch. To take the risk, add ${ETCD_CHECK} to kubeadm.ignorePreflightErrors.`,
    })),
  ];
}
