import type { Finding } from '../errors.js';
import type { Situation } from '../situation.js';
import { bytesToStage, type Source } from '../source.js';
import { serversOf, type Peer } from '../survey.js';
import { checkHost, checkSurvival, checkSwap } from './hosts.js';
import { checkNotInside } from './kubernetes.js';
import { checkFenced, checkNobodyForgotten, checkOneCluster, knownPeers } from './membership.js';
import { checkCredentials, checkFits, checkOrigin, originOf } from './snapshot.js';

export interface Consents {
  fenced?: boolean;
  allowOtherCluster?: boolean;
  /** The cluster has moved, and its old members were accounted for when the move was planned. */
  map?: object;
}

export function peersBefore(situation: Situation, source: Source): Peer[] {
  const isOurs = source.kind === 'snapshot' && originOf(situation, source) !== 'other';
  return knownPeers(situation, isOurs ? source.facts.members : []);
}

/** The login that matters is the one that the restored cluster will take. */
function weighClientProblem(problem: Finding, source: Source): Finding[] {
  if (problem.code !== 'ETCD_AUTH_FAILED') return [problem];
  if (source.kind === 'snapshot' && !source.facts.authEnabled) return [];
  const otherwise =
    'If it is right for the data to be restored and has changed since, stop etcd on every member first.';
  return [{ ...problem, remedy: `${problem.remedy} ${otherwise}` }];
}

export function checkRestore(situation: Situation, source: Source, consents: Consents): Finding[] {
  const { members, worker } = situation;
  const peers = peersBefore(situation, source);

  return [
    ...checkOneCluster(situation),
    ...(consents.map
      ? []
      : [...checkNobodyForgotten(situation, peers), ...checkFenced(situation, peers, consents.fenced ?? false)]),
    ...checkNotInside(serversOf(situation), worker),
    ...members.flatMap((member) => [
      ...checkHost(member),
      ...checkSwap(member, bytesToStage(source)),
      ...checkSurvival(member, worker),
      ...member.clientProblems.flatMap((problem) => weighClientProblem(problem, source)),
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
