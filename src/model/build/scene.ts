import type { Finding } from '../errors.js';
import type { ClusterRecord } from '../record.js';
import type { EtcdCluster, Host } from '../resources.js';
import { nameOf } from '../spares.js';
import { DELETE_ANNOTATION } from '../spec/etcd-rollout.js';
import { hasData, isRunning, type Member } from '../survey.js';
import type { Setup } from './setup.js';

/** One Host, as it was last seen. With neither `setup` nor `member`, it did not answer or was not asked. */
export interface Site {
  host: Host;
  isSelected: boolean;
  setup?: Setup;
  /** The etcd that is set up there, with a seat or without. */
  member?: Member;
  /** At the first look. A stray holds this cluster's data, and no seat. */
  role: 'member' | 'stray' | 'spare';
  /** Why it could not be looked at. Having no etcd is none. */
  failures: Finding[];
}

/** The Hosts that an EtcdCluster selects or has members on. */
export interface Scene {
  cluster: EtcdCluster;
  sites: Site[];
  record?: ClusterRecord;
  /** The Clusters whose API servers use it. */
  usedBy: string[];
}

export const hostOf = ({ host }: Site): string => nameOf(host);

export const membersIn = ({ sites }: Pick<Scene, 'sites'>): Member[] => sites.flatMap(({ member }) => member ?? []);

export const siteOf = ({ sites }: Pick<Scene, 'sites'>, host: string): Site | undefined =>
  sites.find((site) => hostOf(site) === host);

export const isAnnotated = ({ host }: Site): boolean => host.metadata.annotations?.[DELETE_ANNOTATION] !== undefined;

export const isInUse = ({ member }: Site): boolean => member !== undefined && (hasData(member) || isRunning(member));

/** Without `replicas`, a new cluster has a member on every selected Host. */
export function replicasOf({ cluster, sites }: Scene): number {
  return cluster.spec.replicas ?? sites.filter((site) => site.isSelected && !isAnnotated(site)).length;
}
