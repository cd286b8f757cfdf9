import type { LeavesRequest } from '../../../activities/certificates/leaves.js';
import { onEach } from '../../../distributions/distribution.js';
import { leafFiles, leafSet, listenersOf } from '../../../distributions/etcd/leaves.js';
import { discardFiles, oldFilesFolder, placeFiles, putFilesBack } from '../../../distributions/host/files.js';
import {
  checkReissue,
  checkSameStarts,
  isRenewable,
  orderReissue,
  selfSigned,
  usesTls,
} from '../../../model/certificates/reissue.js';
import type { Leaf, Reissue } from '../../../model/certificates/reissue.js';
import { checkNobodyForgotten, checkOneCluster } from '../../../model/checks/membership.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import { beyondReissue, reissuePlan } from '../../../model/plans/reissue.js';
import { memberOn, type Situation } from '../../../model/situation.js';
import type { Member } from '../../../model/survey.js';
import { countOf, listOf } from '../../../model/units.js';
import { allOf, asRefloatError, hasCode } from '../../engine/failures.js';
import { PLANNED, type Conclusion, type Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { HeldCluster } from '../../held-cluster.js';
import { holding } from '../holding.js';
import { observe } from '../observe.js';
import { awaitReady, startTogether } from '../start-members.js';

const requestOf = (operation: Operation, { members }: Situation): LeavesRequest => ({
  cluster: operation.target.cluster,
  members: members.map(({ host, settings }) => ({ host: operation.seat(host).host, settings })),
});

const renewedOn = (leaves: Leaf[], host: string): Leaf[] =>
  leaves.filter((leaf) => leaf.host === host && isRenewable(leaf));

async function placeNew(cluster: HeldCluster, leaves: Leaf[], members: Member[]): Promise<void> {
  const { operation } = cluster;
  const { id } = operation;
  cluster.recordUndo(onEach(members, (member) => discardFiles(leafSet(member, id))));
  const uploads = members.map(({ host }) => ({
    ...cluster.planner(host).numbered(),
    files: renewedOn(leaves, host).map(({ file }) => file),
  }));
  await operation.step('issue new certificates').uploadLeaves({ ...requestOf(operation, cluster.situation), uploads });
  await cluster.run(
    onEach(
      members,
      (member) => placeFiles('put the new certificates in place', leafSet(member, id)),
      (member) => putFilesBack('put the old certificates back', leafSet(member, id)),
    ),
  );
}

function seePresented({ operation }: HeldCluster, leaves: Leaf[], { host, settings }: Member): Promise<void> {
  const step = operation.step('see that it presents the new certificates', { host, reconnectMs: BRIEF_PATIENCE_MS });
  return step.requireNewCertificates({
    host: operation.seat(host).host,
    listeners: listenersOf(settings),
    old: renewedOn(leaves, host).map(({ file, fingerprint }) => ({ file, fingerprint })),
    client: operation.target.client,
  });
}

/** False when the worker's own credentials are in the way, which may well have expired with the members'. */
async function awaitServing(cluster: HeldCluster, members: Member[]): Promise<boolean> {
  const { operation } = cluster;
  try {
    await awaitReady(cluster, 'see that the members serve', members, {});
    return true;
  } catch (error) {
    const isAboutClient = hasCode(error, 'ETCD_TLS_FAILED') && operation.target.client?.cert !== undefined;
    if (!isAboutClient && !hasCode(error, 'ETCD_AUTH_FAILED')) throw error;
    const { message } = asRefloatError(error).findings[0]!;
    operation.next.push(`${message} Correct spec.client, for which \`refloat credentials\` issues a certificate.`);
    return false;
  }
}

async function renewFiles(cluster: HeldCluster, { together, inTurn }: Reissue, leaves: Leaf[]): Promise<string[]> {
  const { operation, situation } = cluster;
  const renewed: string[] = [];
  for (const hosts of [together, ...inTurn.map((host) => [host])]) {
    const wave = hosts.filter((host) => renewedOn(leaves, host).length > 0).map((host) => memberOn(situation, host));
    if (wave.length === 0) continue;
    const done = renewed.length > 0 ? `${listOf(renewed)} got new certificates. ` : '';
    const summary = `It failed. ${done}Every ${done && 'other '}member has the certificates that it had.`;
    operation.failure = { outcome: 'failed', summary };
    await operation.pauseIfAsked();
    operation.phase(`renew ${listOf(hosts)}`);
    await placeNew(cluster, leaves, wave);
    if (hosts !== together) {
      await seePresented(cluster, leaves, wave[0]!);
      await awaitReady(cluster, 'see that it serves', wave, {});
    }
    // The new files are good whatever comes next, and the old ones may have expired.
    cluster.forgetUndos();
    renewed.push(...wave.map(({ host }) => host));
  }
  return renewed;
}

async function renewAll(cluster: HeldCluster, planned: Reissue, leaves: Leaf[]): Promise<Conclusion> {
  const { operation, situation } = cluster;
  const { id, target } = operation;
  const order = orderReissue(situation);
  const { starting, awaited, inTurn, obstacle } = order;
  const on = (hosts: string[]): Member[] => hosts.map((host) => memberOn(situation, host));
  refuseIfAny(checkSameStarts(planned, order));
  const renewed = await renewFiles(cluster, order, leaves);

  operation.phase('verify');
  cluster.passPointOfNoReturn('The certificates are renewed, but not every member serves. No data was changed.');
  await startTogether(cluster, on(starting));
  const late = on(awaited.filter((host) => !inTurn.includes(host)));
  const isSeen = late.length === 0 || (await awaitServing(cluster, late));
  await allOf(late.map((member) => seePresented(cluster, leaves, member)));

  const idle = cluster.members.filter(({ host, status }) => !awaited.includes(host) && !status?.isLearner);
  operation.next.push(
    ...(obstacle
      ? [obstacle.remedy]
      : idle.map(({ host }) => `Bring ${host} back with \`refloat member replace ${host}\`.`)),
    ...beyondReissue(situation, leaves),
    'Certificates that clients hold were not touched, and end when they did before. `refloat credentials` issues one.',
  );
  const stateOf = (member: Member): string => {
    if (!renewed.includes(member.host)) return 'not renewed';
    const serves = inTurn.includes(member.host) || (isSeen && awaited.includes(member.host));
    return `renewed; ${serves ? 'serving; ' : ''}old files in ${oldFilesFolder(leafSet(member, id))}`;
  };
  const standing = isSeen ? 'It is serving, with the data it had.' : 'It could not be asked whether it serves.';
  return {
    summary:
      `${target.name} has new certificates on ${countOf(renewed.length, 'member')}. ` +
      (obstacle ? `It was not started: ${obstacle.message}` : standing),
    hosts: cluster.members.map((member) => ({ host: member.host, state: stateOf(member) })),
    result: { serving: !obstacle && isSeen, renewed, started: starting },
  };
}

/** Signs the members' certificates again, for the same keys. etcd reads them at each handshake, so none restarts. */
export async function reissueCertificates(operation: Operation<'certsRenew'>): Promise<Conclusion> {
  const { name } = operation.target;
  const situation = await observe(operation);
  const { members } = situation;
  refuseIfAny([...checkOneCluster(situation), ...checkNobodyForgotten(situation, [])]);
  if (!members.some(usesTls)) {
    return { summary: `${name} uses no TLS, so it has no certificates to renew.`, result: { renewed: [] } };
  }
  const leaves = members.some(({ settings }) => leafFiles(settings).length > 0)
    ? await operation.step('read the certificates').inspectLeaves(requestOf(operation, situation))
    : [];
  if (leaves.length === 0) throw new RefloatError(selfSigned(name));

  const order = orderReissue(situation);
  refuseIfAny(checkReissue(situation, order, leaves));
  if (!(await operation.agree(reissuePlan(situation, order, leaves)))) return PLANNED;
  return holding(operation, situation, (cluster) => renewAll(cluster, order, leaves));
}
