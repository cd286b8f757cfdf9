import type { Distribution, Swap } from '../../../distributions/distribution.js';
import type { Decimal } from '../../../model/member.js';
import type { SnapshotSource } from '../../../model/source.js';
import { serversOf, type Member, type Server } from '../../../model/survey.js';
import type { TokenChoice } from '../../../model/token.js';
import { allOf } from '../../engine/failures.js';
import type { HeldCluster } from '../../held-cluster.js';
import type { CheckedRestore } from './check.js';

export function recordDiscard(cluster: HeldCluster, servers: Server[]): void {
  const { distribution, id } = cluster.operation;
  cluster.recordUndo(
    servers.flatMap((server) =>
      distribution.discard(server, id).map((instruction) => ({ host: server.host, instruction })),
    ),
  );
}

/** The members that are given the snapshot. */
export function receiversOf({ tools }: Distribution, swap: Swap): Member[] {
  return tools ? swap.members : [swap.seed];
}

/** Says whether any of these servers is to keep the token over its own settings. */
export async function handOverToken(cluster: HeldCluster, servers: Server[], token: TokenChoice): Promise<boolean> {
  const placing = servers.map(({ host }) =>
    cluster.operation.step('hand over the token', { host }).placeToken({ ...cluster.planner(host).numbered(), token }),
  );
  return (await allOf(placing)).includes(true);
}

/** Puts on the hosts all that the swap needs, and builds each member's new data beside its old where that can be done. */
export async function stage(
  cluster: HeldCluster,
  swap: Swap,
  { path, facts }: SnapshotSource,
  { tools, token }: Pick<CheckedRestore, 'tools' | 'token'>,
  revision: Decimal,
): Promise<void> {
  const { operation } = cluster;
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
    const building = distribution.tools?.stage(swap, member, tool?.lent === false ? tool.path : paths.tool);
    if (building) await planner.apply(building);
  }

  operation.phase('stage');
  recordDiscard(cluster, serversOf(swap));
  if (token) cluster.keepsToken = await handOverToken(cluster, serversOf(swap), token);
  await allOf(receiversOf(distribution, swap).map(stageOn));
}
