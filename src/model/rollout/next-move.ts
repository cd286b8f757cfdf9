import { RefloatError, type Finding } from '../errors.js';
import { quorumOf } from '../quorum.js';
import { DELETE_ANNOTATION } from '../spec/etcd-rollout.js';
import { countOf } from '../units.js';
import { afterMove, type Move, type Place, type Placed, type Standing, type Wish } from './moves.js';
import { bestHeir, bestSpare, countIn, inLeavingOrder, isHealthy, isOutOfDate, mayLeave } from './placement.js';
import { healNotNeeded, inTheWay, noQuorum, noSpare, tooFewHosts } from './refusals.js';

/** With neither a move nor a refusal, the cluster is as wished. */
export interface Next {
  move?: Move;
  refusal?: Finding;
}

const votersOf = ({ members }: Standing): Placed[] => members.filter(({ isLearner }) => !isLearner);

function faultOf(member: Placed): string | undefined {
  if (member.unwanted === 'annotated') return `is annotated ${DELETE_ANNOTATION}`;
  if (member.unwanted === 'unselected') return 'is no longer selected';
  if (member.differences.length > 0) return member.differences.join(' and ');
  return isHealthy(member) ? undefined : 'is not healthy';
}

/** The move itself, once its member no longer leads. */
function offLeader(move: Move, member: Placed, voters: Placed[], { last }: Wish): Next {
  const heir = member.isLeader ? bestHeir(member, voters, last) : undefined;
  if (heir === undefined) return { move };
  const reason = `it is about to ${move.kind === 'remove' ? 'leave' : 'restart'}`;
  return { move: { kind: 'moveLeader', host: member.host, to: heir.host, reason } };
}

function remove(leaver: Placed, voters: Placed[], wish: Wish): Next {
  const fault = faultOf(leaver);
  const where = leaver.domain && `, and ${leaver.domain} has the most`;
  const reason = fault ? `it ${fault}` : `${countOf(voters.length, 'member')} are more than ${wish.replicas}${where}`;
  return offLeader({ kind: 'remove', host: leaver.host, reason }, leaver, voters, wish);
}

function update(member: Placed, voters: Placed[], wish: Wish): Next {
  const isOutage = isHealthy(member) && voters.length - 1 < quorumOf(voters.length);
  const reason = `it ${faultOf(member)}`;
  return offLeader({ kind: 'update', host: member.host, reason, ...(isOutage && { isOutage }) }, member, voters, wish);
}

function join({ host, domain }: Place, why: string): Next {
  const where = domain && `, and ${domain} has the fewest up-to-date members`;
  return { move: { kind: 'join', host, reason: why + where } };
}

function grow(standing: Standing, { replicas }: Wish): Next {
  const spare = bestSpare(standing.spares, standing.members);
  const { length } = standing.members;
  if (spare) return join(spare, `the cluster has ${length} of ${countOf(replicas, 'member')}`);
  return { refusal: tooFewHosts(replicas, standing.members.filter(({ unwanted }) => !unwanted).length) };
}

/** etcd allows one learner, and it blocks every other change until it has become a voter or left. */
function settleLearner(learner: Placed, voters: Placed[], wish: Wish): Next {
  const { replicas, heal, inPlace } = wish;
  const isReplaced = (voter: Placed): boolean => (inPlace ? voter.unwanted !== undefined : isOutOfDate(voter));
  const mayReplace = heal === undefined && voters.some(isReplaced);
  const isNeeded = voters.length < replicas || (voters.length === replicas && mayReplace);
  const { host } = learner;
  const fault = faultOf(learner);
  if (fault === undefined && isNeeded && voters.every(isHealthy))
    return { move: { kind: 'promote', host, reason: 'a learner has no vote' } };
  return { move: { kind: 'remove', host, reason: `it is a learner that ${fault ?? 'cannot be given a vote now'}` } };
}

function nextHeal(standing: Standing, wish: Wish, host: string): Next {
  const voters = votersOf(standing);
  const dead = voters.find((voter) => voter.host === host);
  const hasRoom = standing.spares.length > 0;
  if (dead && !isHealthy(dead)) {
    const canRejoin = dead.isReachable && !dead.unwanted;
    const isMissed = voters.length <= wish.replicas;
    return isMissed && !hasRoom && !canRejoin ? { refusal: noSpare(host) } : remove(dead, voters, wish);
  }
  // etcd takes no new member while another is dead. Healing that one then makes up for both.
  if (voters.length >= wish.replicas || !voters.every(isHealthy) || !hasRoom) return {};
  // The host itself may be what is broken.
  const others = standing.spares.filter((spare) => spare.host !== host);
  return grow({ ...standing, spares: others.length > 0 ? others : standing.spares }, wish);
}

/** All are healthy, and they are as many as wished. */
function nextOfRollout(standing: Standing, wish: Wish): Next {
  const voters = votersOf(standing);
  const [stale] = inLeavingOrder(voters, wish.last).filter(isOutOfDate);
  if (stale === undefined) return {};
  if (wish.inPlace && !stale.unwanted) return update(stale, voters, wish);

  const spare = bestSpare(standing.spares, voters);
  if (spare === undefined) return stale.unwanted ? grow(standing, wish) : update(stale, voters, wish);
  const joined = afterMove(standing, { kind: 'join', host: spare.host, reason: '' });
  const [leaver = stale] = inLeavingOrder(joined.members, wish.last);
  // A rollout that crowded members into one rack would cost the cluster what the domains are for.
  const crowds = spare.domain !== leaver.domain && countIn(spare.domain, voters) >= countIn(leaver.domain, voters);
  if (crowds && !leaver.unwanted) return update(leaver, voters, wish);
  return join(spare, `${leaver.host} ${faultOf(leaver)}`);
}

/** The one safe move that brings a cluster nearer to the wish. It needs no memory of earlier moves. */
export function nextMove(standing: Standing, wish: Wish): Next {
  const voters = votersOf(standing);
  if (voters.filter(isHealthy).length < quorumOf(voters.length)) return { refusal: noQuorum(voters) };

  const stray = standing.strays.find(({ host }) => wish.heal === undefined || host === wish.heal);
  if (stray) return { move: { kind: 'retire', host: stray.host, reason: 'it has no seat' } };
  const learner = standing.members.find(({ isLearner }) => isLearner);
  if (learner) return settleLearner(learner, voters, wish);
  if (wish.heal !== undefined) return nextHeal(standing, wish, wish.heal);

  const order = inLeavingOrder(voters, wish.last);
  const surplus = voters.length > wish.replicas ? order.find((voter) => mayLeave(voter, voters)) : undefined;
  if (surplus) return remove(surplus, voters, wish);

  // etcd takes no new member while one is dead, so a dead one that is to leave goes first.
  const unhealthy = order.filter((voter) => !isHealthy(voter));
  const unwanted = unhealthy.find((voter) => voter.unwanted);
  if (unwanted) return remove(unwanted, voters, wish);
  const mendable = unhealthy.find((voter) => voter.canRestart && isOutOfDate(voter));
  if (mendable) return update(mendable, voters, wish);
  const isShort = voters.length < wish.replicas;
  if (unhealthy[0]) return isShort || voters.some(isOutOfDate) ? { refusal: inTheWay(unhealthy[0]) } : {};
  return isShort ? grow(standing, wish) : nextOfRollout(standing, wish);
}

/** Every move from here to the wish. A refusal anywhere on the way is thrown now, before the first is made. */
export function planMoves(start: Standing, wish: Wish): Move[] {
  const healed = votersOf(start).find(({ host }) => host === wish.heal);
  if (healed && isHealthy(healed)) throw new RefloatError(healNotNeeded(healed.host));
  const moves: Move[] = [];
  for (let standing = start; ;) {
    const { move, refusal } = nextMove(standing, wish);
    if (refusal) throw new RefloatError(refusal);
    if (move === undefined) return moves;
    moves.push(move);
    standing = afterMove(standing, move);
  }
}
