import type { GroupPlan } from '../../../model/kubeadm/node-plan.js';
import { citizenOf } from '../../../model/kubeadm/scene.js';
import { maxUnavailableOf } from '../../../model/plans/nodes.js';
import { listOf } from '../../../model/units.js';
import { allOf } from '../../engine/failures.js';
import type { Crew } from './crew.js';
import { enterWorker, prepare } from './enter.js';
import { removeWorker } from './leave.js';
import { upgradeWorker } from './upgrade.js';

const DEFAULT_BATCH = 10;

const hasFailed = ({ failures }: Crew, host: string): boolean => failures.some((finding) => finding.host === host);

/** Runs `work` for each host that has not failed yet, a batch at a time. Gives those for which it succeeded. */
export async function inBatches(crew: Crew, hosts: string[], work: (host: string) => Promise<void>): Promise<string[]> {
  const { operation } = crew;
  const size = ('workerBatch' in operation.options && operation.options.workerBatch) || DEFAULT_BATCH;
  const waiting = hosts.filter((host) => !hasFailed(crew, host));
  const done: string[] = [];
  while (waiting.length > 0) {
    await operation.pauseIfAsked();
    const batch = waiting.splice(0, size);
    const results = await allOf(batch.map((host) => crew.attempt(host, () => work(host))));
    done.push(...batch.filter((_, index) => results[index]));
  }
  return done;
}

/** A worker that fails out of service, now or in an earlier upgrade, uses up one of `maxUnavailable`. */
async function upgradeInPlace(crew: Crew, { name, upgrade, kept }: GroupPlan): Promise<void> {
  const { operation, scene } = crew;
  const unreached = upgrade.filter((host) => !citizenOf(scene, host).machine);
  crew.failures.push(...unreached.flatMap((host) => citizenOf(scene, host).failures));
  const waiting = upgrade.filter((host) => !unreached.includes(host));
  const isBroken = (host: string): boolean => {
    const { machine, node } = citizenOf(scene, host);
    return crew.expectsReady && !upgrade.includes(host) && machine !== undefined && !node?.isReady;
  };
  let room = maxUnavailableOf(scene, name) - kept.filter(isBroken).length;
  while (waiting.length > 0 && room > 0) {
    const drained = new Set<string>();
    const batch = waiting.splice(0, room);
    const done = await inBatches(crew, batch, (host) => upgradeWorker(crew, host, name, () => drained.add(host)));
    room -= [...drained].filter((host) => !done.includes(host)).length;
  }
  if (waiting.length > 0)
    operation.next.push(`${listOf(waiting)} was not upgraded, since no more workers of ${name} may be unavailable.`);
}

/** An old worker leaves only once a new one is Ready in its place. */
async function surge(crew: Crew, { name, waves }: GroupPlan): Promise<void> {
  for (const [index, wave] of waves.entries()) {
    const joined = await inBatches(crew, wave.join, async (host) => {
      await prepare(crew, host, name);
      await enterWorker(crew, host, name);
    });
    const freed = await removeEach(crew, wave.remove.slice(0, joined.length), name);
    if (freed.length === wave.remove.length) continue;
    const left = waves.slice(index).flatMap(({ remove }) => remove.filter((host) => !freed.includes(host)));
    return void crew.operation.next.push(`${listOf(left)} still runs the old version.`);
  }
}

async function removeEach(crew: Crew, hosts: string[], group: string): Promise<string[]> {
  const unreached = hosts.filter((host) => !citizenOf(crew.scene, host).machine);
  for (const host of unreached) await removeWorker(crew, host, group);
  const reached = hosts.filter((host) => !unreached.includes(host));
  return [...unreached, ...(await inBatches(crew, reached, (host) => removeWorker(crew, host, group)))];
}

/** The hosts in `join` have been prepared. */
export async function changeGroup(crew: Crew, group: GroupPlan): Promise<void> {
  const { name, join, remove } = group;
  crew.operation.phase(`workers ${name}`);
  const joined = await inBatches(crew, join, (host) => enterWorker(crew, host, name));
  await surge(crew, group);
  await upgradeInPlace(crew, group);
  // Those that leave are kept for as long as those that were to take their place are missing.
  await removeEach(crew, remove.slice(0, Math.max(0, remove.length - (join.length - joined.length))), name);
}
