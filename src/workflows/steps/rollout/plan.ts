import { uuid4 } from '@temporalio/workflow';
import { hostOf, siteOf, type Scene } from '../../../model/build/scene.js';
import { isBuilt } from '../../../model/build/setup.js';
import { describeCluster } from '../../../model/describe.js';
import { refuseIfAny } from '../../../model/errors.js';
import { releaseFacts, rolloutFacts, rolloutWarnings } from '../../../model/plans/rollout.js';
import { firstRecord } from '../../../model/record.js';
import { checkSameMoves } from '../../../model/rollout/checks.js';
import { checkVersionStep, needsAuthOff } from '../../../model/rollout/version-rules.js';
import type { LiveCluster, Member } from '../../../model/survey.js';
import type { Operation } from '../../engine/operation.js';
import { saveSnapshotOf } from '../backups/save.js';
import { findSupplies, releasesIn, withProgramsStaged } from '../build/programs.js';
import { Tenure } from '../build/tenure.js';
import type { Change } from '../change.js';
import { checkHardware, type HardwareRequest } from '../hardware/check.js';
import { peersIn } from '../members/seats.js';
import { decide, type Decision } from './decide.js';
import { roll } from './roll.js';
import { findUsers, usersFacts, withUsersFollowing } from './users.js';
import { liveIn, Rolling } from './rolling.js';

type Apply = Operation<'apply'>;

const seatedIn = (scene: Scene, { standing }: Decision): Member[] =>
  standing.members.flatMap(({ host }) => siteOf(scene, host)?.member ?? []);

async function checkVersion(operation: Apply, scene: Scene, live: LiveCluster, members: Member[]): Promise<void> {
  const { version } = scene.cluster.spec;
  if (version === undefined) return;
  const running = members.map(({ host, status, settings }) => ({ host, version: status?.version ?? settings.version }));
  const isAuthOn =
    needsAuthOff(running, version) && (await operation.quietly().isAuthOn(operation.contact(live.serving[0])));
  refuseIfAny(checkVersionStep(running, version, isAuthOn));
}

/** Also refuses a `spec.ca` that the members do not trust, so that it is not taken for applied. */
async function templateWarnings(
  operation: Apply,
  { cluster }: Scene,
  live: LiveCluster,
  { fits }: Decision,
): Promise<string[]> {
  const builds = fits.some(({ blueprint }) => blueprint);
  if (!builds && cluster.spec.ca === undefined) return [];
  const members = live.serving.toSorted((a, b) => Number(isBuilt(b.settings)) - Number(isBuilt(a.settings)));
  const holders = members.map(({ host, settings }) => ({ host: operation.seat(host).host, settings }));
  const flags = await operation.quietly().checkTemplate({ cluster, holders });
  if (!builds || flags.length === 0) return [];
  const named = flags.map((flag) => `--${flag}`).join(', ');
  return [`New members get the flags of ${members[0]!.host}, but not ${named}, which name its own files or addresses.`];
}

/** A heal waits for no check that a slow disk or a skewed clock could fail. */
async function checkHosts(operation: Apply, { standing, fits }: Decision): ReturnType<typeof checkHardware> {
  const placed = (hosts: { host: string }[]): HardwareRequest['joining'] =>
    hosts.map(({ host }) => ({ host, role: 'etcd' }));
  const joining = standing.spares.filter((spare) =>
    fits.some(({ host, blueprint }) => host === spare.host && blueprint),
  );
  if (fits.length === 0 || operation.options.heal !== undefined) return { errors: [], warnings: [] };
  const staying = standing.members.filter(({ health }) => health === 'healthy');
  return checkHardware(operation, { joining: placed(joining), staying: placed(staying), creates: false });
}

/** Nothing is to be done, which is not to say that all is well. */
function tellWhatIsLeft(operation: Apply, scene: Scene, { standing, passedOver }: Decision): void {
  const unwell = standing.members.filter(({ health }) => health !== 'healthy').map(({ host }) => host);
  const unused = scene.sites.map(hostOf).filter((host) => !standing.members.some((member) => member.host === host));
  operation.next.push(
    ...unwell.map((host) => `The member on ${host} is not seen to be healthy. Run \`refloat status\` for what to do.`),
    ...passedOver.map(({ host, message }) => `${host} is of no use as a spare. ${message}`),
    ...(scene.cluster.spec.replicas === undefined && unused.length > 0
      ? [`${unused.join(', ')} holds no member. Set spec.replicas to grow the cluster, or to keep spares.`]
      : []),
  );
}

/** The snapshot is of the cluster as the documents describe it, so that it is kept like any other. */
export async function saveSnapshotFirst(tenure: Tenure, live: LiveCluster, name: string): Promise<string> {
  const { operation, held } = tenure;
  operation.phase('take a snapshot');
  const members = held.members.filter(({ host }) => siteOf(tenure.scene, host)?.role === 'member');
  return (await saveSnapshotOf(operation, { members, apiOnly: [], record: held.record }, live, name)).name;
}

/** The part of `apply` for an EtcdCluster that serves. Nothing when its members are as the spec says. */
export async function planRollout(operation: Apply, scene: Scene): Promise<Change | undefined> {
  const { worker, options } = operation;
  const live = liveIn(scene);
  const given = { heal: options.heal, last: live.serving.find(({ status }) => status?.isLeader)?.host };
  const decision = decide(scene, live, worker, given);
  const { standing, moves, wish, fits, passedOver } = decision;
  const members = seatedIn(scene, decision);
  await checkVersion(operation, scene, live, members);
  const warnings = await templateWarnings(operation, scene, live, decision);
  if (moves.length === 0) return void tellWhatIsLeft(operation, scene, decision);

  const answering = standing.members.filter(({ isReachable }) => isReachable).map(({ host }) => host);
  const moved = moves.filter(({ kind }) => kind !== 'remove').map(({ host }) => host);
  const hosts = [...new Set([...answering, ...moved])];
  const users = await findUsers(operation, moves);
  const { errors, warnings: ofHardware } = await checkHosts(operation, decision);
  refuseIfAny(errors);
  const supplies = await findSupplies(operation, scene, fits, live.serving);
  // Taking a dead member's seat away puts no data at risk, and must not wait for a store.
  const saves = scene.cluster.spec.backup !== undefined && options.heal === undefined;

  return {
    facts: [
      { label: 'Cluster now', value: describeCluster(members, scene.record) },
      ...releaseFacts(releasesIn(supplies)),
      ...(options.heal
        ? []
        : [{ label: 'Snapshot first', value: saves ? 'yes' : 'no, since there is no backup.store' }]),
      ...rolloutFacts(standing, moves),
      ...usersFacts(users),
    ],
    hosts: [],
    warnings: [
      ...rolloutWarnings(scene, standing, moves),
      ...warnings,
      ...ofHardware,
      ...passedOver.map(({ host, message }) => `${host} is of no use as a spare. ${message}`),
    ],
    carryOut() {
      const record =
        scene.record ??
        firstRecord(uuid4(), { etcdClusterId: live.etcdClusterId, members: peersIn(live.listed), leftOut: [] });
      const tenure = new Tenure(operation, { ...scene, record }, hosts, record);
      return tenure.run(() => {
        const now = liveIn(tenure.scene, live);
        const { moves: needed, usable, strays } = decide(tenure.scene, now, worker, given);
        refuseIfAny(checkSameMoves(moves, needed));
        const rolling = new Rolling(tenure, now, fits, usable, strays);
        return withProgramsStaged(tenure, supplies, async () => {
          await rolling.record({});
          operation.failure = { outcome: 'failed', summary: 'No snapshot could be taken, so no member was touched.' };
          const snapshot = saves ? await saveSnapshotFirst(tenure, now, `before-${operation.id}`) : undefined;
          const done = await withUsersFollowing(rolling, users, () => roll(rolling, wish, moves));
          return { ...done, result: { ...done.result, snapshot } };
        });
      }, users.flat());
    },
  };
}
