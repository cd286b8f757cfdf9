import { chooseDrillHost, nowhereToDrill } from '../../../model/drills/place.js';
import type { DrillPrograms } from '../../../model/drills/verdict.js';
import { refuseIfAny } from '../../../model/errors.js';
import type { Manifest } from '../../../model/snapshot.js';
import type { Operation } from '../../engine/operation.js';
import { glance } from './glance.js';

/** Where the scratch etcd is to run: on the worker, which has no `host`, or else on a follower. */
export async function findPlace(
  operation: Operation,
  manifest: Manifest,
): Promise<{ host?: string; programs: DrillPrograms }> {
  const folder = operation.target.cluster.spec.backup?.drill?.programs;
  const own = await operation.quietly().findDrillPrograms({ folder, etcdVersion: manifest.etcdVersion });
  if (!('lacks' in own)) return { programs: own };
  // Whoever names a folder means to keep drills off the hosts.
  if (folder !== undefined) throw nowhereToDrill(manifest, [`${folder} ${own.lacks}`]);

  const seen = await glance(operation, 'look for a host to drill on');
  refuseIfAny(seen.busy);
  const unseen = seen.failures.map(({ host, code }) => `${host} could not be looked at (${code})`);
  const { member, programs } = chooseDrillHost(seen.members, manifest, [`the worker ${own.lacks}`, ...unseen]);
  return { host: member.host, programs };
}
