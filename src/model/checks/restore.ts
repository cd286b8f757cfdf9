import type { Finding } from '../errors.js';
import type { Situation } from '../situation.js';
import type { Source } from '../source.js';
import type { Peer } from '../survey.js';
import { checkHost, checkSurvival, checkSwap } from './hosts.js';
import { checkFenced, checkNobodyForgotten, checkOneCluster, knownPeers } from './membership.js';
import { checkCredentials, checkFits, checkOrigin, originOf } from './snapshot.js';

export interface Consents {
  fenced?: boolean;
  allowOtherCluster?: boolean;
}

export function peersBefore(situation: Situation, source: Source): Peer[] {
  const isOurs = source.kind === 'snapshot' && originOf(situation, source) !== 'other';
  return knownPeers(situation, isOurs ? source.facts.members : []);
}

export function checkRestore(situation: Situation, source: Source, consents: Consents): Finding[] {
  const { members, worker } = situation;
  const peers = peersBefore(situation, source);
  // The upload and the data built from it are on the disk together.
  const bytes = 2 * (source.kind === 'snapshot' ? source.facts.bytes : source.bytes);
  // A password that the running cluster refuses does not matter when the snapshot has no users.
  const needsLogin = source.kind !== 'snapshot' || source.facts.authEnabled;

  return [
    ...checkOneCluster(situation),
    ...checkNobodyForgotten(situation, peers),
    ...checkFenced(situation, peers, consents.fenced ?? false),
    ...members.flatMap((member) => [
      ...checkHost(member),
      ...checkSwap(member, bytes),
      ...checkSurvival(member, worker),
      ...member.clientProblems.filter(({ code }) => needsLogin || code !== 'ETCD_AUTH_FAILED'),
    ]),
    ...(source.kind === 'snapshot'
      ? [
          ...checkOrigin(situation, source, consents.allowOtherCluster ?? false),
          ...checkCredentials(situation, source),
          ...members.flatMap((member) => checkFits(member, source)),
        ]
      : []),
  ];
}
