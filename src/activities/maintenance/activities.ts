import type { Contact } from '../../model/contact.js';
import type { Decimal } from '../../model/member.js';
import type { PooledTarget } from '../../model/spares.js';
import { reachAsHolder } from '../members/reach.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { checkOnce, watcher, type HealthEvent, type HealthReport, type WatchRequest } from './checks.js';
import { Lookout } from './lookout.js';
import { defragment, type DefragmentRequest } from './defragment.js';

export interface MaintenanceActivities {
  compactHistory: Activity<Contact & { revision: Decimal }, void>;
  handOverLeadership: Activity<Contact & { to: Decimal }, void>;
  defragmentMember: Activity<DefragmentRequest, void>;
  liftSpaceAlarm: Activity<Contact, void>;
  checkHealth: Activity<PooledTarget, HealthReport>;
  watchHealth: (request: WatchRequest) => Promise<HealthEvent>;
}

export function maintenanceActivities(pool: SshPool): MaintenanceActivities {
  const lookout = new Lookout(pool);
  return {
    checkHealth: durable((target) => checkOnce(lookout, target)),
    watchHealth: watcher(lookout),
    compactHistory: durable((request) =>
      reachAsHolder(pool, request, ({ maintenance }) => maintenance.compact(request.revision)),
    ),
    handOverLeadership: durable((request) =>
      reachAsHolder(pool, request, ({ maintenance }) => maintenance.moveLeader(request.to)),
    ),
    defragmentMember: durable((request) => defragment(pool, request)),
    liftSpaceAlarm: durable((request) =>
      reachAsHolder(pool, request, ({ maintenance }) => maintenance.disarm('NOSPACE')),
    ),
  };
}
