import type { OwnTools } from '../../../distributions/distribution.js';
import { RefloatError } from '../../../model/errors.js';
import { memberOn } from '../../../model/situation.js';
import type { FolderSource, SnapshotSource } from '../../../model/source.js';
import { setAsidePath, type Member } from '../../../model/survey.js';
import { asRefloatError, failuresOf } from '../../engine/failures.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { HeldCluster } from '../../held-cluster.js';
import { haltStandIns, runStandIns } from '../start-members.js';
import { recordDiscard } from './stage.js';

const CAPTURE_TRIES = 2;

export const READ_DATABASE = 'read its database file';

async function runOnCopies(
  cluster: HeldCluster,
  tools: OwnTools,
  members: Member[],
  source: FolderSource,
): Promise<SnapshotSource> {
  const { operation } = cluster;
  const { distribution, id } = operation;
  const standIns = members.map((member) => tools.recover(member, id, source));

  recordDiscard(cluster, members);
  for (let tries = 1; ; tries++) {
    await runStandIns(cluster, 'wait for the copies to agree', standIns, {});
    const [{ host, endpoint }] = standIns as [(typeof standIns)[number]];
    const snapshot = await operation
      .step('take a snapshot of the copy', { host, timeout: 'transfer', reconnectMs: BRIEF_PATIENCE_MS })
      .captureSnapshot(operation.contact(memberOn(cluster, host), endpoint))
      .catch((error: unknown) => {
        // A reboot ends a stand-in, and nothing else would start it again.
        if (tries === CAPTURE_TRIES || !asRefloatError(error).transient) throw error;
      });
    await haltStandIns(cluster, standIns);
    if (snapshot === undefined) continue;
    await cluster.applyEach(members, (member) => distribution.discard(member, id));
    return snapshot;
  }
}

/** An acknowledged write is in the database of the member that took it, so the highest revision has them all. */
async function readDatabases(
  { operation }: HeldCluster,
  members: Member[],
  { setAsideBy }: FolderSource,
): Promise<SnapshotSource> {
  const reads = members.map((member) => {
    const folder = setAsideBy ? setAsidePath(member, setAsideBy.operation) : member.facts.dataDir;
    return operation
      .step(READ_DATABASE, { host: member.host, timeout: 'transfer' })
      .fetchDatabase({ ...operation.seat(member.host), path: `${folder}/member/snap/db` });
  });
  const failures = (await Promise.all(reads.map(failuresOf))).flat();
  const read = (await Promise.allSettled(reads)).flatMap((one) => (one.status === 'fulfilled' ? one.value : []));
  const [newest] = read.toSorted((a, b) => Number(BigInt(b.facts.revision) - BigInt(a.facts.revision)));
  if (newest === undefined || failures.some(({ code }) => code === 'CANCELLED')) throw new RefloatError(failures);
  operation.next.push(...failures.map(({ host, message }) => `The data on ${host} was passed over: ${message}`));
  return newest;
}

/** Turns data folders into a snapshot. The members themselves must be down. */
export function recoverSnapshot(cluster: HeldCluster, source: FolderSource): Promise<SnapshotSource> {
  const { tools } = cluster.operation.distribution;
  const members = source.hosts.map((host) => memberOn(cluster, host));
  cluster.operation.phase('recover');
  return tools ? runOnCopies(cluster, tools, members, source) : readDatabases(cluster, members, source);
}
