import { CancellationScope } from '@temporalio/workflow';
import type { Swap } from '../../../distributions/distribution.js';
import type { Observation } from '../../../model/checks/verdict.js';
import type { Decimal } from '../../../model/member.js';
import { isMember, serversOf, type Server } from '../../../model/survey.js';
import type { TokenChoice } from '../../../model/token.js';
import type { HeldCluster } from '../../held-cluster.js';
import { awaitApis } from '../kubernetes.js';
import { awaitReady } from '../start-members.js';
import { handOverToken } from './stage.js';

const SERVED =
  'The restored cluster may have served clients, so it was not rolled back, and both sets of data are kept. ' +
  'Mend the cause and run `refloat start`, or go back with `refloat undo`.';

/** A host that cannot be asked may have served. */
async function anyHasServed(cluster: HeldCluster, swap: Swap, started: Server[]): Promise<boolean> {
  const answers: (string | undefined)[] = [];
  const failures = await cluster.attemptEach(started.filter(isMember), async (planner, member) => {
    const question = cluster.operation.distribution.hasServed(swap, member);
    await planner.apply(question);
    answers.push(planner.output()[question.name]);
  });
  return failures.length > 0 || answers.some((answer) => answer !== 'no');
}

/** True only once every server is down again, and none of them can have served a client. */
async function retreat(cluster: HeldCluster, swap: Swap, started: Server[]): Promise<boolean> {
  const { distribution, id } = cluster.operation;
  if (await anyHasServed(cluster, swap, started)) return false;
  const failures = await cluster.attemptEach(started, async (planner, server) => {
    await planner.halt();
    await planner.apply(...distribution.stopAgain(server, id));
  });
  // A quorum may have formed between the first look and the kill.
  if (failures.length === 0 && !(await anyHasServed(cluster, swap, started))) return true;
  await cluster.attemptEach(started, (planner, server) => planner.apply(...distribution.startAsItIs(server, id)));
  return false;
}

function startOnly(cluster: HeldCluster, swap: Swap, servers: Server[]): Promise<void> {
  const waves = cluster.operation.distribution.start(swap);
  return cluster.run(...waves.map((wave) => wave.filter((step) => servers.some(({ host }) => host === step.host))));
}

/** Starts the servers that make up the restored cluster's first quorum, which is the point of no return. */
async function startQuorum(
  cluster: HeldCluster,
  swap: Swap,
  servers: Server[],
  etcdClusterId?: Decimal,
): Promise<Observation[]> {
  try {
    await CancellationScope.nonCancellable(() => startOnly(cluster, swap, servers));
    const seen = await awaitReady(cluster, 'wait for the restored cluster', servers.filter(isMember), {
      etcdClusterId,
    });
    cluster.passPointOfNoReturn(SERVED);
    return seen;
  } catch (error) {
    if (!(await CancellationScope.nonCancellable(() => retreat(cluster, swap, servers))))
      cluster.passPointOfNoReturn(SERVED);
    throw error;
  }
}

/** Starts a server that joins the seed's cluster by itself, and waits until it is healthy. */
async function joinSeed(cluster: HeldCluster, swap: Swap, server: Server, etcdClusterId?: Decimal): Promise<void> {
  const { host } = server;
  await startOnly(cluster, swap, [server]);
  if (isMember(server))
    await awaitReady(cluster, `${host}: wait for it to become a voter`, [server], { etcdClusterId });
  await awaitApis(cluster, [server]);
}

/** Starts the restored cluster, and says how each member stands once all are ready. */
export async function startRestored(
  cluster: HeldCluster,
  swap: Swap,
  etcdClusterId?: Decimal,
  liveToken?: TokenChoice,
): Promise<Observation[]> {
  const { operation } = cluster;
  operation.phase('start');
  if (operation.distribution.tools) return startQuorum(cluster, swap, serversOf(swap), etcdClusterId);

  const [seed] = await startQuorum(cluster, swap, [swap.seed]);
  const wanted = { etcdClusterId: seed?.status?.clusterId };
  cluster.learnOutcome(wanted);
  await awaitApis(cluster, [swap.seed]);
  operation.phase('join');
  const joiners = serversOf(swap).filter(({ host }) => host !== swap.seed.host);
  // Only now is it known which CA the joiners are to expect.
  if (liveToken && (await handOverToken(cluster, joiners, liveToken))) cluster.keepsToken = true;
  for (const server of joiners) await joinSeed(cluster, swap, server, wanted.etcdClusterId);
  return awaitReady(cluster, 'wait for every member', swap.members, wanted);
}
