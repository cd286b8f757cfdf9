import { checkOneClusterId, notReady, type Observation, type Proof, type Wanted } from '../../model/checks/verdict.js';
import type { Contact, Watched } from '../../model/contact.js';
import { refuseIfAny } from '../../model/errors.js';
import type { Decimal, ListedMember } from '../../model/member.js';
import type { Peer } from '../../model/survey.js';
import { restoredClusterId } from '../etcd/ids.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { proveMembers, type ProofRequest } from './prove.js';
import { findLeader, reach, reachAsHolder } from './reach.js';
import { watchMembers } from './watch.js';

export interface MemberActivities {
  predictClusterId: Activity<{ peers: Peer[]; token: string }, Decimal>;
  awaitMembers: Activity<{ members: Watched[]; wanted: Wanted; waitMs: number }, Observation[]>;
  proveMembers: Activity<ProofRequest, Proof>;
  listMembers: Activity<Contact, ListedMember[]>;
  addLearner: Activity<Contact & { peerUrls: string[] }, ListedMember>;
  promoteMember: Activity<{ voters: Contact[]; id: Decimal }, void>;
  removeMember: Activity<Contact & { id: Decimal }, void>;
}

export function memberActivities(pool: SshPool): MemberActivities {
  return {
    predictClusterId: durable(({ peers, token }) => Promise.resolve(restoredClusterId(peers, token))),
    awaitMembers: durable(async ({ members, wanted, waitMs }, { signal }) => {
      const seen = await watchMembers(pool, members, wanted, waitMs, signal);
      refuseIfAny([...notReady(seen), ...checkOneClusterId(seen)]);
      return seen;
    }),
    proveMembers: durable((request) => proveMembers(pool, request)),
    listMembers: durable((request) => reach(pool, request, (member) => member.agreedMembers())),
    addLearner: durable((request) => reachAsHolder(pool, request, (member) => member.addLearner(request.peerUrls))),
    promoteMember: durable(async ({ voters, id }) =>
      reachAsHolder(pool, await findLeader(pool, voters), (member) => member.promote(id)),
    ),
    removeMember: durable((request) => reachAsHolder(pool, request, (member) => member.remove(request.id))),
  };
}
