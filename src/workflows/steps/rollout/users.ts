import { hostsBesides, targetOf, usersOf } from '../../../model/documents/selection.js';
import { refuseIfAny } from '../../../model/errors.js';
import { etcdEndpointsOf } from '../../../model/kubeadm/scene.js';
import type { Plan } from '../../../model/operation.js';
import type { Move } from '../../../model/rollout/moves.js';
import { nameOf } from '../../../model/spares.js';
import type { Server } from '../../../model/survey.js';
import type { Conclusion, Operation } from '../../engine/operation.js';
import { followEtcd } from '../nodes/follow-etcd.js';
import { surveyServers } from '../nodes/look.js';
import { checkPermits, suggestWithout } from '../observe.js';
import type { Rolling } from './rolling.js';

/** The API servers of each Cluster that keeps its data in this etcd, if its members are to change hosts. */
export async function findUsers(operation: Operation<'apply'>, moves: Move[]): Promise<Server[][]> {
  const { documents, asWritten, options } = operation;
  if (!moves.some(({ kind }) => kind === 'join' || kind === 'remove')) return [];
  const users: Server[][] = [];
  for (const user of usersOf(asWritten.cluster, documents)) {
    const { hosts, layout } = targetOf(user, documents);
    const servers = hosts.filter((host) => layout.external?.controlPlane.includes(nameOf(host)));
    const { apiOnly, failures } = await surveyServers(operation, hostsBesides(servers, options.without), false);
    // A heal must not wait for an API server, which the next `apply` of its Cluster brings up to date.
    if (options.heal === undefined)
      refuseIfAny(failures.filter(({ code }) => code !== 'SERVER_NOT_FOUND').map(suggestWithout));
    refuseIfAny(await checkPermits(operation, { members: [], apiOnly }, options.takeOver ?? false));
    if (apiOnly.length > 0) users.push(apiOnly);
  }
  return users;
}

export function usersFacts(users: Server[][]): Plan['facts'] {
  return users.map((servers) => ({
    label: 'API servers',
    value: `${servers.map(({ host }) => host).join(', ')}: restart one at a time, to follow the members`,
  }));
}

/** API servers hold a fixed list of the members. So they learn of the new ones first, and forget the old ones last. */
export async function withUsersFollowing(
  rolling: Rolling,
  users: Server[][],
  roll: () => Promise<Conclusion>,
): Promise<Conclusion> {
  const { tenure, live, fits } = rolling;
  const { operation, held } = tenure;
  if (users.length === 0) return roll();
  const coming = fits.flatMap(({ host, blueprint }) => blueprint?.clientUrl ?? tenure.member(host).settings.clientUrls);
  const all = [...new Set([...etcdEndpointsOf(live), ...coming])].sort();
  const isHeal = 'heal' in operation.options && operation.options.heal !== undefined;

  operation.failure = {
    outcome: 'failed',
    summary: 'The API servers could not be told of the new members, so none was added.',
  };
  const told: Server[][] = [];
  for (const servers of users)
    told.push(isHeal || coming.length === 0 ? servers : await followEtcd(held, servers, all));
  const done = await roll();
  operation.failure = {
    outcome: 'failed',
    summary: `${done.summary} Not every API server follows yet: apply their Cluster.`,
  };
  for (const servers of told) await followEtcd(held, servers, etcdEndpointsOf(rolling.live));
  return done;
}
