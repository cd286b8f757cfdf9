import type { Report } from '../model/operation.js';
import { countOf } from '../model/units.js';
import { PLANNED } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { holding } from './steps/holding.js';
import { depart, departedState } from './steps/members/depart.js';
import { lookAround } from './steps/members/look.js';
import { decide, planOf } from './steps/members/plan.js';

/** Takes one server out of a serving cluster for good, whether or not it can be reached. */
export function memberRemove(input: unknown): Promise<Report> {
  return runOperation('memberRemove', input, async (operation) => {
    const { target, options } = operation;
    const request = { leave: options.host };
    const { situation, around } = await lookAround(operation, request);
    const planned = decide(operation, situation, around, request);
    if (planned.departure === undefined) {
      if (target.hosts.some(({ metadata }) => metadata.name === options.host))
        operation.next.push(`Take the Host ${options.host} out of the file.`);
      return { summary: `${options.host} is not in ${target.name}. Nothing was changed.`, result: { changed: false } };
    }
    if (!(await operation.agree(planOf(operation, situation, around, planned)))) return PLANNED;

    return holding(operation, situation, async (held) => {
      const change = decide(operation, held.situation, around, request);
      const { cluster, departure } = change;
      await depart({ ...change, held, around });
      return {
        summary: `${options.host} has left ${target.name}, which has ${countOf(cluster.listed.length, 'member')}.`,
        hosts: [...cluster.serving.map(({ host }) => ({ host, state: 'serving' })), ...departedState(departure)],
        result: { changed: true, removedMemberId: departure?.seat?.id, removedNode: departure?.node },
      };
    });
  });
}
