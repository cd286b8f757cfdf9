import type { Contact } from '../../model/contact.js';
import type { Decimal } from '../../model/member.js';
import { reachAsHolder } from '../members/reach.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { defragment, type DefragmentRequest } from './defragment.js';

export interface MaintenanceActivities {
  compactHistory: Activity<Contact & { revision: Decimal }, void>;
  handOverLeadership: Activity<Contact & { to: Decimal }, void>;
  defragmentMember: Activity<DefragmentRequest, void>;
  liftSpaceAlarm: Activity<Contact, void>;
}

export function maintenanceActivities(pool: SshPool): MaintenanceActivities {
  return {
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
