import { quorumOf } from '../quorum.js';
import type { Place, Placed } from './moves.js';

export const isHealthy = ({ health }: Placed): boolean => health === 'healthy';

export const isOutOfDate = ({ unwanted, differences }: Placed): boolean =>
  unwanted !== undefined || differences.length > 0;

export const countIn = (domain: string, places: Place[]): number =>
  places.filter((one) => one.domain === domain).length;

/** Lowest rank first, and then by name, so that the same cluster always gets the same plan. */
function ranked<One extends Place>(places: One[], rank: (place: One) => (number | boolean)[]): One[] {
  return places.toSorted((a, b) => {
    const [ofA, ofB] = [rank(a), rank(b)];
    const gaps = ofA.map((value, index) => Number(value) - Number(ofB[index]));
    return gaps.find((gap) => gap !== 0) ?? (a.host < b.host ? -1 : 1);
  });
}

/** The spare in the failure domain with the fewest up-to-date members. */
export function bestSpare(spares: Place[], members: Placed[]): Place | undefined {
  const upToDate = members.filter((member) => !isOutOfDate(member));
  const staying = members.filter(({ unwanted }) => !unwanted);
  return ranked(spares, ({ domain }) => [countIn(domain, upToDate), countIn(domain, staying)])[0];
}

/** Annotated Hosts go first, then unhealthy members, then out-of-date ones, each from the fullest domain. */
export function inLeavingOrder(voters: Placed[], last: string | undefined): Placed[] {
  return ranked(voters, (voter) => [
    voter.unwanted !== 'annotated',
    isHealthy(voter),
    // These have to leave, where the other out-of-date ones could be updated.
    voter.unwanted === undefined,
    !isOutOfDate(voter),
    -countIn(voter.domain, voters),
    voter.host === last,
  ]);
}

/** A healthy member votes for its own removal, so those left need only be a quorum of the smaller cluster. */
export function mayLeave(leaver: Placed, voters: Placed[]): boolean {
  const healthy = voters.filter((voter) => voter !== leaver && isHealthy(voter)).length;
  return healthy >= quorumOf(isHealthy(leaver) ? voters.length - 1 : voters.length);
}

/** A member that will not be touched again, if there is one. */
export function bestHeir(leader: Placed, voters: Placed[], last: string | undefined): Placed | undefined {
  return inLeavingOrder(voters, last).findLast((voter) => voter !== leader && isHealthy(voter));
}
