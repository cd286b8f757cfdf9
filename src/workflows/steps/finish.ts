import { CancellationScope } from '@temporalio/workflow';
import { checkProof } from '../../model/checks/verdict.js';
import type { Contact } from '../../model/contact.js';
import { refuseIfAny } from '../../model/errors.js';
import type { Decimal } from '../../model/member.js';
import { withState } from '../../model/record.js';
import { expiredSetAside } from '../../model/set-aside.js';
import { hasData, isMember, setAsideOperations, type Member, type Server } from '../../model/survey.js';
import type { HeldCluster } from '../held-cluster.js';

/** Proves that the members take a write and hold the same data, and as many keys as were restored. */
export async function prove(
  { operation }: HeldCluster,
  members: Member[],
  restored?: { revision: Decimal; keyCount: number },
): Promise<void> {
  const contacts = members.map((member) => operation.contact(member)) as [Contact, ...Contact[]];
  const proof = await operation
    .step('make a probe write, and compare hashes', { timeout: 'start' })
    .proveMembers({ members: contacts, revision: restored?.revision });
  refuseIfAny(checkProof(proof, restored?.keyCount));
}

/**
 * Records how the operation ended, removes its holds and working files, and after a success applies retention.
 * The cluster is past changing back by now, so what fails here is reported and changes no outcome.
 */
function finish(cluster: HeldCluster, servers: Server[], state: 'done' | 'unverified'): Promise<void> {
  const { operation } = cluster;
  const { distribution, id, target } = operation;
  return CancellationScope.nonCancellable(async () => {
    operation.phase('tidy up');
    const unrecorded = await cluster.attemptRecord(withState(cluster.record, id, state));
    const present = [...setAsideOperations(cluster.members), ...(servers.filter(isMember).some(hasData) ? [id] : [])];
    const expired =
      state === 'done' ? expiredSetAside(cluster.record, present, target.cluster.spec.setAside, Date.now()) : [];
    // Until the record says how it ended, the marks among the working files are what tells a successor.
    const recorded = unrecorded.length > 0 ? [] : servers;
    const untidy = await cluster.attemptEach(recorded, (planner, server) =>
      planner.apply(
        ...distribution.liftHold(server),
        ...distribution.discard(server, id),
        ...expired
          .filter((old) => !isMember(server) || setAsideOperations([server]).includes(old))
          .flatMap((old) => distribution.deleteSetAside(server, old)),
      ),
    );
    for (const { code, host, message } of [...unrecorded, ...untidy]) {
      if (code !== 'PERMIT_LOST')
        operation.next.push(`Tidying up failed on ${host}: ${message} Run \`refloat start\` once that is mended.`);
    }
  });
}

/** A failure that cannot be rolled back is recorded and tidied up after too, so that the next operation starts clean. */
export async function verifyAndFinish(
  cluster: HeldCluster,
  servers: Server[],
  verify: () => Promise<void>,
): Promise<void> {
  try {
    await verify();
  } catch (error) {
    if (!cluster.canRollBack) await finish(cluster, servers, 'unverified');
    throw error;
  }
  await finish(cluster, servers, 'done');
}
