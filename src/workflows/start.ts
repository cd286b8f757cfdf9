import { checkHost } from '../model/checks/hosts.js';
import { checkNobodyForgotten, checkOneCluster } from '../model/checks/membership.js';
import { chooseMembersToStart } from '../model/checks/start.js';
import { refuseIfAny } from '../model/errors.js';
import type { Report } from '../model/operation.js';
import { startPlan } from '../model/plans/start.js';
import { countOf } from '../model/units.js';
import { PLANNED, type Conclusion } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import type { HeldCluster } from './held-cluster.js';
import { holding } from './steps/holding.js';
import { awaitApis } from './steps/kubernetes.js';
import { observe } from './steps/observe.js';
import { awaitReady, startTogether } from './steps/start-members.js';

async function startAll(cluster: HeldCluster): Promise<Conclusion> {
  const { operation } = cluster;
  const { starting, apiOnly, skipped } = chooseMembersToStart(cluster.situation);
  const servers = [...starting, ...apiOnly];

  operation.phase('start');
  cluster.passPointOfNoReturn(
    'Not every member is ready. Those that started were left running, and no data was changed.',
  );
  await startTogether(cluster, servers);
  await awaitReady(cluster, 'wait for the cluster', starting, {});
  await awaitApis(cluster, servers);

  operation.next.push(...skipped.map(({ host }) => `Bring ${host} back with \`refloat member replace ${host}\`.`));
  return {
    summary: `${operation.target.name} is serving on ${countOf(starting.length, 'member')}, with the data it had.`,
    hosts: [
      ...servers.map(({ host }) => ({ host, state: 'serving' })),
      ...skipped.map(({ host, reason }) => ({ host, state: `not started, since ${reason}` })),
    ],
  };
}

/** Starts a stopped cluster on the data that it has. */
export function start(input: unknown): Promise<Report> {
  return runOperation('start', input, async (operation) => {
    const situation = await observe(operation);
    refuseIfAny([...checkOneCluster(situation), ...checkNobodyForgotten(situation, [])]);
    const choice = chooseMembersToStart(situation);
    refuseIfAny(choice.starting.flatMap((member) => [...checkHost(member), ...member.clientProblems]));
    if (!(await operation.agree(startPlan(situation, choice)))) return PLANNED;
    return holding(operation, situation, startAll);
  });
}
