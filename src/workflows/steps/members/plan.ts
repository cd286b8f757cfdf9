import { chooseChange, type MemberChange } from '../../../model/checks/member-change.js';
import { isBlank } from '../../../model/checks/replace.js';
import type { MemberRequest, Surroundings } from '../../../model/joining.js';
import type { Plan } from '../../../model/operation.js';
import { stepsOn } from '../../../model/plans/common.js';
import { memberPlan } from '../../../model/plans/replace.js';
import type { Situation } from '../../../model/situation.js';
import { isMember, type Server } from '../../../model/survey.js';
import type { Operation } from '../../engine/operation.js';
import { swapOfOne } from './seats.js';

export function decide(
  { distribution }: Operation,
  situation: Situation,
  around: Surroundings,
  request: MemberRequest,
): MemberChange {
  const traits = { check: (server: Server) => distribution.check(server), joinsByItself: !distribution.tools };
  return chooseChange(situation, around, request, traits);
}

export function planOf(operation: Operation, situation: Situation, around: Surroundings, change: MemberChange): Plan {
  const { distribution, id } = operation;
  const { sponsor, departure, arrival } = change;

  function stop(server: Server): string[] {
    const swap = swapOfOne(id, server, sponsor);
    return stepsOn(server.host, [...distribution.hold(swap), ...distribution.kill(swap)]);
  }
  function join(server: Server): string[] {
    const installer = distribution.joining?.blank;
    if (isBlank(server) && installer) return [installer.check(server).name, installer.join(server).name];
    const swap = swapOfOne(id, server, sponsor);
    const start = stepsOn(server.host, [...distribution.setServerUrl(swap), ...distribution.start(swap)]);
    if (!isMember(server)) return start;
    return [...(distribution.tools ? ["fetch the cluster's data as a learner"] : []), ...start, 'become a voter'];
  }

  const restarted = arrival?.server.kubernetes?.facts.unitRunning ? arrival.server : undefined;
  const warnings = restarted ? distribution.warnings(swapOfOne(id, restarted, sponsor), 'snapshot') : [];
  if (departure?.server?.kubernetes) warnings.push(`${departure.name} is stopped without being drained.`);
  return memberPlan(situation, around, change, { stop, join, warnings });
}
