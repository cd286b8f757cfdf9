import type { Finding } from '../errors.js';
import { newestRecord, type ClusterRecord } from '../record.js';
import { afterMove, type Place, type Standing } from '../rollout/moves.js';
import { bestSpare } from '../rollout/placement.js';
import { ownerOf } from '../spares.js';
import { countOf } from '../units.js';
import { replicasOf, type Scene } from './scene.js';

/** The hosts of a new cluster, spread over the failure domains. Fewer than asked for if there are no more. */
export function chooseFounders(places: Place[], replicas: number): Place[] {
  let standing: Standing = { members: [], spares: places, strays: [] };
  while (standing.members.length < replicas) {
    const spare = bestSpare(standing.spares, standing.members);
    if (spare === undefined) break;
    standing = afterMove(standing, { kind: 'join', host: spare.host, reason: '' });
  }
  return places.filter(({ host }) => standing.members.some((member) => member.host === host));
}

/** The newest trace of an earlier cluster of this name. A record with no name may be of any, and a failed creation is none. */
export function earlierRecord({ cluster, sites }: Scene, copy: ClusterRecord | undefined): ClusterRecord | undefined {
  const { name } = cluster.metadata;
  const onHosts = sites.map(({ setup }) => setup?.record).filter((record) => (ownerOf(record) ?? name) === name);
  return newestRecord([...onHosts, copy].filter((record) => !record?.founding));
}

export function clusterExisted(name: string, wasDeleted: boolean): Finding {
  return {
    code: 'CLUSTER_EXISTED',
    message: `${name} has existed${wasDeleted ? ' and was deleted' : ', and no host that answers has its data'}. Creating it would give its clients an empty cluster.`,
    remedy: `${wasDeleted ? '' : 'Run `refloat status`, and restore it. '}To begin again with no data, pass --recreate.`,
  };
}

export function mayExistUnseen(name: string, hosts: string[]): Finding {
  return {
    code: 'CLUSTER_EXISTED',
    message: `${name} may exist on ${hosts.join(', ')}, which --without leaves unseen. Creating it might give its clients an empty cluster.`,
    remedy: 'If it has never existed, take those Hosts out of the selector, or pass --recreate.',
  };
}

export function stillHasData(name: string, hosts: string[]): Finding {
  return {
    code: 'CLUSTER_HAS_DATA',
    message: `--recreate is for a cluster that is gone, and ${name} has data on ${hosts.join(', ')}.`,
    remedy: 'Apply without it, or run `refloat delete` first, which sets that data aside.',
  };
}

export function checkFoundingSize(scene: Scene): Finding[] {
  const count = replicasOf(scene);
  if (count % 2 === 1 && count <= 9) return [];
  const message = `With no spec.replicas, each selected Host gets a member, and that makes ${countOf(count, 'member')}.`;
  return [{ code: 'REPLICAS_NEEDED', message, remedy: 'Set spec.replicas to an odd number, such as 3.' }];
}
