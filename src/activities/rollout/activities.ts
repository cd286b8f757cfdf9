import type { Contact } from '../../model/contact.js';
import { reach } from '../members/reach.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { holdSteady, type SteadyRequest } from './steady.js';

export interface RolloutActivities {
  isAuthOn: Activity<Contact, boolean>;
  holdSteady: Activity<SteadyRequest, void>;
}

export function rolloutActivities(pool: SshPool): RolloutActivities {
  return {
    isAuthOn: durable((contact) => reach(pool, contact, ({ maintenance }) => maintenance.isAuthOn())),
    holdSteady: durable((request, { signal }) => holdSteady(pool, request, signal)),
  };
}
