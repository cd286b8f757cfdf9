import { CancellationScope } from '@temporalio/workflow';
import type { Swap } from '../../distributions/distribution.js';
import type { Observation } from '../../model/checks/verdict.js';
import type { Decimal } from '../../model/member.js';
import type { HeldCluster } from '../held-cluster.js';
import { awaitReady } from './start-members.js';

const SERVED =
  'The restored cluster may have served clients, so it was not rolled back, and both sets of data are kept. ' +
  'Mend the cause and run `refloat start`, or go back with `refloat undo`.';

/** A host that cannot be asked may have served. */
async function anyHasServed(cluster: HeldCluster, swap: Swap): Promise<boolean> {
  const answers: (string | undefined)[] = [];
  const failures = await cluster.attemptEach(swap.members, async (planner, member) => {
    const question = cluster.operation.distribution.hasServed(swap, member);
    await planner.apply(question);
    answers.push(planner.output()[question.name]);
  });
  return failures.length > 0 || answers.some((answer) => answer !== 'no');
}

/** True only once every member is down again, and none of them can have served a client. */
async function retreat(cluster: HeldCluster, swap: Swap): Promise<boolean> {
  const { distribution, id } = cluster.operation;
  if (await anyHasServed(cluster, swap)) return false;
  const failures = await cluster.attemptEach(swap.members, async (planner, member) => {
    await planner.halt();
    await planner.apply(distribution.stopAgain(member, id));
  });
  // A quorum may have formed between the first look and the kill.
  if (failures.length === 0 && !(await anyHasServed(cluster, swap))) return true;
  await cluster.attemptEach(swap.members, (planner, member) => planner.apply(distribution.startAsItIs(member, id)));
  return false;
}

/** Starts the restored members. Their first quorum is the point of no return. */
export async function startRestored(cluster: HeldCluster, swap: Swap, etcdClusterId: Decimal): Promise<Observation[]> {
  const { operation } = cluster;
  operation.phase('start');
  try {
    await CancellationScope.nonCancellable(() => cluster.run(...operation.distribution.start(swap)));
    const seen = await awaitReady(cluster, 'wait for the restored cluster', swap.members, { etcdClusterId });
    cluster.passPointOfNoReturn(SERVED);
    return seen;
  } catch (error) {
    if (!(await CancellationScope.nonCancellable(() => retreat(cluster, swap)))) cluster.passPointOfNoReturn(SERVED);
    throw error;
  }
}
