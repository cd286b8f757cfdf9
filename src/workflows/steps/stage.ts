import type { Decimal } from '../../model/member.js';
import { memberOn } from '../../model/situation.js';
import type { FolderSource, SnapshotSource } from '../../model/source.js';
import type { Member } from '../../model/survey.js';
import { allOf, asRefloatError } from '../engine/failures.js';
import { BRIEF_PATIENCE_MS } from '../engine/steps.js';
import type { HeldCluster } from '../held-cluster.js';
import type { CheckedRestore } from './check-restore.js';
import { haltStandIns, runStandIns } from './start-members.js';

const CAPTURE_TRIES = 2;

export function recordDiscard(cluster: HeldCluster, members: Member[]): void {
  const { distribution, id } = cluster.operation;
  cluster.recordUndo(members.map((member) => ({ host: member.host, instruction: distribution.discard(member, id) })));
}

/** Builds each member's new data beside its old data. */
export async function stage(
  cluster: HeldCluster,
  { path, facts }: SnapshotSource,
  tools: CheckedRestore['tools'],
  revision: Decimal,
): Promise<void> {
  const { operation, members } = cluster;
  const { distribution, id } = operation;

  async function stageOn(member: Member): Promise<void> {
    const { host } = member;
    const planner = cluster.planner(host);
    const paths = distribution.uploadPaths(member, id);
    const tool = tools[host];
    if (tool?.lent) {
      const lender = tool.lender === undefined ? undefined : operation.seat(tool.lender).host;
      await operation
        .step('borrow a restore tool', { host, timeout: 'transfer' })
        .lendTool({ ...planner.upload(paths.tool), lender, tool: tool.path });
    }
    await operation
      .step('copy the snapshot', { host, timeout: 'transfer' })
      .uploadSnapshot({ ...planner.upload(paths.snapshot), path, sha256: facts.sha256, revision });
    await planner.apply(
      distribution.stage({ operation: id, members }, member, tool?.lent === false ? tool.path : paths.tool),
    );
  }

  operation.phase('stage');
  recordDiscard(cluster, members);
  await allOf(members.map(stageOn));
}

/** Turns data folders into a snapshot, by running etcd on copies of them. The members themselves must be down. */
export async function recoverSnapshot(cluster: HeldCluster, source: FolderSource): Promise<SnapshotSource> {
  const { operation } = cluster;
  const { distribution, id } = operation;
  const members = source.hosts.map((host) => memberOn(cluster, host));
  const standIns = members.map((member) => distribution.recover(member, id, source));

  operation.phase('recover');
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
