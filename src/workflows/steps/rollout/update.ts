import { CancellationScope } from '@temporalio/workflow';
import { provisioning } from '../../../distributions/etcd/build/steps.js';
import { differingArguments } from '../../../model/build/arguments.js';
import { siteOf } from '../../../model/build/scene.js';
import type { Fit } from '../../../model/build/setup.js';
import { RefloatError, type Finding } from '../../../model/errors.js';
import { faultTolerance, judgeRemoval } from '../../../model/quorum.js';
import { differencesOf } from '../../../model/rollout/standing.js';
import { isLastOfItsMinor } from '../../../model/rollout/version-rules.js';
import type { Member } from '../../../model/survey.js';
import { asRefloatError, failuresOf, hasCode } from '../../engine/failures.js';
import type { Tenure } from '../build/tenure.js';
import type { Rolling } from './rolling.js';

/** For a host that keeps its own unit. Nothing is sent where the arguments are as the spec says. */
export async function uploadArguments(tenure: Tenure, fit: Fit): Promise<void> {
  const { operation, held, scene } = tenure;
  const { extraArgs = {} } = scene.cluster.spec;
  const { host } = fit;
  const given = siteOf(scene, host)?.setup?.arguments;
  const { service } = tenure.member(host).settings;
  if (!given || service.kind !== 'systemd' || differingArguments(given, extraArgs).length === 0) return;
  // A variable beside the same flag on the command line is fatal to etcd.
  const settable = Object.fromEntries(Object.entries(extraArgs).filter(([flag]) => !given.fixed[flag]));
  const request = { ...held.planner(host).numbered(), fit, unit: service.unit, extraArgs: settable };
  await operation.quietly({ host }).uploadArguments(request);
}

async function requireUpToDate(tenure: Tenure, host: string): Promise<void> {
  await tenure.look({ hosts: [host], inspect: [host], reconnectMs: tenure.operation.timeouts.reconnect });
  const differences = differencesOf(siteOf(tenure.scene, host)!, tenure.scene.cluster.spec);
  if (differences.length === 0) return;
  throw new RefloatError({
    code: 'SETTINGS_NOT_TAKEN',
    host,
    message: `After its restart it still ${differences.join(' and ')}.`,
    remedy: `Look for what overrides that in ${tenure.member(host).settings.sources.join(', ')}.`,
  });
}

/** The member may serve though it failed, and another may have died since it was restarted. */
async function requireDispensable(rolling: Rolling, host: string): Promise<void> {
  if ((await failuresOf(rolling.observe())).length > 0) return;
  const voters = rolling.standing.members.filter(({ isLearner }) => !isLearner);
  const { safe, reason } = judgeRemoval(
    voters.map(({ host: name, health }) => ({ name, health })),
    host,
  );
  const serves = voters.some((voter) => voter.host === host && voter.health === 'healthy');
  if (safe || !serves || faultTolerance(voters.length) === 0) return;
  const remedy = 'Bring the others back, and then apply the earlier spec.';
  throw new RefloatError({ code: 'MEMBER_UNHEALTHY', host, message: `It cannot be stopped: ${reason}.`, remedy });
}

async function putBack(rolling: Rolling, fit: Fit, member: Member): Promise<Finding[]> {
  const { tenure, live } = rolling;
  const { operation, held } = tenure;
  const { host } = member;
  const planner = held.planner(host);
  operation.phase(`put ${host} back`);
  const work = async (): Promise<void> => {
    await planner.halt();
    await requireDispensable(rolling, host);
    await planner.apply(provisioning.putBack(tenure.work(fit), member));
    if (member.status?.hasQuorum)
      await tenure.awaitUp(`${host}: wait until it serves`, [member], { etcdClusterId: live.etcdClusterId });
  };
  const failures = await CancellationScope.nonCancellable(() => failuresOf(work()));
  if (failures.length === 0) operation.next.push(`${host} has its earlier programs and arguments again.`);
  else held.passPointOfNoReturn(`${host} failed on the new settings, and could not be put back. It has its data.`);
  return failures.map((finding) => ({ ...finding, message: `While putting it back: ${finding.message}` }));
}

/** Restarts a member where it is, on the spec's version and arguments. */
export async function update(rolling: Rolling, host: string): Promise<void> {
  const { tenure, live } = rolling;
  const { held, scene } = tenure;
  const { version } = scene.cluster.spec;
  const [fit, member] = [rolling.fitOn(host), tenure.member(host)];
  const running = live.serving.map((one) => ({ host: one.host, version: one.status!.version }));
  const raisesCluster = version !== undefined && isLastOfItsMinor(running, host, version);
  let hasServed = false;

  await uploadArguments(tenure, fit);
  try {
    await CancellationScope.nonCancellable(async () => {
      await held.planner(host).apply(provisioning.update(tenure.work(fit), member));
      await tenure.awaitUp(`${host}: wait until it serves`, [member], { etcdClusterId: live.etcdClusterId });
      hasServed = true;
    });
    await requireUpToDate(tenure, host);
    await rolling.holdSteady(member);
  } catch (error) {
    if (hasCode(error, 'CANCELLED') || hasCode(error, 'PERMIT_LOST')) throw error;
    // One that runs may have reached its peers, even if it could not be asked.
    const neverRan = !hasServed && (hasCode(error, 'MEMBER_STOPPED') || hasCode(error, 'STEP_FAILED'));
    if (raisesCluster && !neverRan) {
      held.passPointOfNoReturn(
        `${host} failed on ${version}, and cannot go back: the whole cluster may have moved on to it.`,
      );
      throw error;
    }
    throw new RefloatError([...asRefloatError(error).findings, ...(await putBack(rolling, fit, member))]);
  }
}
