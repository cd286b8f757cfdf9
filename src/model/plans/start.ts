import type { StartChoice } from '../checks/start.js';
import type { Plan } from '../operation.js';
import type { Situation } from '../situation.js';
import { isRunning } from '../survey.js';
import { clusterNow, takeOverWarnings } from './common.js';

export function startPlan(situation: Situation, { starting, apiOnly, skipped }: StartChoice): Plan {
  return {
    title: `Start ${situation.target.name} as it is`,
    facts: [clusterNow(situation), { label: 'Lost', value: 'nothing' }],
    hosts: [
      ...starting.map((member) => ({
        host: member.host,
        steps: [
          ...(member.facts.held ? ['lift the hold'] : []),
          isRunning(member) ? 'keep running' : 'start etcd on the data it has',
        ],
      })),
      ...apiOnly.map(({ host }) => ({ host, steps: ['start its API server, unless that runs'] })),
      ...skipped.map(({ host, reason }) => ({ host, steps: [`not started, since ${reason}`] })),
      ...situation.without.map((host) => ({ host, steps: ['not contacted'] })),
    ],
    warnings: takeOverWarnings(situation),
  };
}
