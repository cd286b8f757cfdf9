import { artifactsFor } from '../../../distributions/kubeadm/build/artifacts.js';
import { cgroupDriverOf, rewritingOf } from '../../../distributions/kubeadm/build/configs.js';
import { RefloatError, refuseIfAny, type Finding } from '../../../model/errors.js';
import { checkEndpoint, checkEntrant, checkEtcd, checkFixedSettings } from '../../../model/kubeadm/checks.js';
import { checkFilesFit, checkJoiningEtcd, checkOurs, checkVersions } from '../../../model/kubeadm/checks.js';
import { checkHandEdits, handEditWarnings } from '../../../model/kubeadm/hand-edits.js';
import { groupsIn, joinersOf, planNodes, upgradedBy, type NodePlan } from '../../../model/kubeadm/node-plan.js';
import { bodiesOf, citizenOf, groupOf, servingIn, wishOf, type NodeScene } from '../../../model/kubeadm/scene.js';
import { asRefloatError } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { checkHardware } from '../hardware/check.js';
import { externalEtcdOf } from './enter.js';

type Apply = Operation<'apply'>;

export interface Decision {
  plan: NodePlan;
  /** Why free hosts cannot be given a node. */
  passedOver: Finding[];
}

export function requireServing(scene: NodeScene & { problems: Finding[] }): void {
  const { exists, api, live, external, problems } = scene;
  if (exists ? live && api && servingIn(scene).length > 0 : live || !external) return;
  const name = external?.metadata.name;
  const remedy =
    external && !exists
      ? `Run \`refloat apply ${name}\` first.`
      : 'Run `refloat status` for the least destructive fix.';
  const message = live
    ? 'No control-plane host serves, with its kubelet and its Node.'
    : `No quorum of ${name ?? 'its etcd'} answers.`;
  throw new RefloatError([...problems, { code: live ? 'API_DOWN' : 'NO_QUORUM', message, remedy }]);
}

/** `faults` are what the hardware checks have found on free hosts. */
export function decide({ options, target }: Apply, scene: NodeScene, faults: Finding[]): Decision {
  const { cluster, citizens } = scene;
  const { reset = [] } = options;
  const workersOnly = target.hosted !== undefined || (options.workersOnly ?? false);
  const rewriting = rewritingOf(cluster);
  refuseIfAny([
    ...checkOurs(scene, reset),
    ...checkFixedSettings(scene),
    ...checkVersions(scene, workersOnly, rewriting.keepsEtcd),
  ]);
  const unfit = [...citizens.flatMap((citizen) => checkEntrant(citizen, cgroupDriverOf(cluster))), ...faults];
  const isFree = ({ host }: Finding): boolean => !['server', 'worker'].includes(citizenOf(scene, host!).presence);
  const passedOver = [...citizens.flatMap(({ failures }) => failures), ...unfit].filter(isFree);
  try {
    const plan = planNodes(
      bodiesOf(
        scene,
        unfit.map(({ host }) => host!),
      ),
      wishOf(scene, workersOnly),
    );
    refuseIfAny([
      ...checkEndpoint(scene, plan),
      ...checkEtcd(scene, plan),
      ...checkJoiningEtcd(scene, plan),
      ...checkFilesFit(scene, plan),
      ...checkHandEdits(scene, plan, rewriting),
    ]);
    return { plan, passedOver };
  } catch (error) {
    const { findings } = asRefloatError(error);
    throw new RefloatError([...(findings.some(({ code }) => code === 'TOO_FEW_HOSTS') ? passedOver : []), ...findings]);
  }
}

/** Hosts that are cleared first cannot be judged as blank ones yet, and kubeadm's own checks still see them. */
async function validate(
  operation: Apply,
  scene: NodeScene,
  plan: NodePlan,
): Promise<{ errors: Finding[]; warnings: string[] }> {
  const { cluster, exists } = scene;
  const groups = groupsIn(plan);
  const [joiners, upgraded] = [joinersOf(plan), upgradedBy(plan).filter((host) => citizenOf(scene, host).machine)];
  if (joiners.length + upgraded.length === 0) return { errors: [], warnings: [] };
  const placed = (hosts: string[]): { host: string; role: 'controlPlane' | 'worker' }[] =>
    [...new Set(hosts)].map((host) => ({ host, role: groups.get(host) === undefined ? 'controlPlane' : 'worker' }));
  const blank = joiners.filter((host) => citizenOf(scene, host).presence === 'blank');
  const staying = placed([...servingIn(scene).map(({ host }) => host), ...upgraded]);
  // A server that is cleared first may hold the control-plane address until then.
  const isFresh = !exists && plan.clear.every((host) => groups.get(host) !== undefined);

  const needs = [...joiners, ...upgraded].flatMap((host) =>
    artifactsFor(cluster, citizenOf(scene, host).machine!, {
      isServer: groups.get(host) === undefined,
      joins: joiners.includes(host),
    }),
  );
  const { artifacts, images, version, controlPlane } = cluster.spec;
  const stock = {
    artifacts,
    wanted: [...new Map(needs.map((one) => [one.path, one])).values()],
    archives: images?.archives === undefined ? undefined : { folder: images.archives, version: version! },
    files: [...new Set(joiners.map((host) => groups.get(host)))].flatMap(
      (group) => groupOf(cluster, group).files ?? [],
    ),
    staticPods: (plan.joinServers.length > 0 && controlPlane.staticPods) || [],
    etcd: exists ? undefined : externalEtcdOf(operation, scene),
  };
  const [{ errors, warnings }, lacking] = await Promise.all([
    checkHardware(operation, { joining: placed(blank), staying, creates: isFresh }),
    operation
      .step('fetch and check the programs', { timeout: 'transfer' })
      .checkStock(stock)
      .then(
        () => [],
        (error: unknown) => asRefloatError(error).findings,
      ),
  ]);
  return {
    errors: [...errors, ...lacking],
    warnings: [...handEditWarnings(scene, plan, rewritingOf(cluster)), ...warnings],
  };
}

/** Decides again without the blank hosts that fail their checks, for as long as others can take their places. */
export async function decideAndValidate(
  operation: Apply,
  scene: NodeScene,
): Promise<Decision & { faults: Finding[]; warnings: string[] }> {
  const isOfBlank = ({ host }: Finding): boolean =>
    scene.citizens.some(({ name, presence }) => name === host && presence === 'blank');
  for (const faults: Finding[] = []; ;) {
    const decision = decide(operation, scene, faults);
    const { errors, warnings } = await validate(operation, scene, decision.plan);
    if (errors.length === 0) return { ...decision, faults, warnings };
    if (!errors.every(isOfBlank)) throw new RefloatError([...faults, ...errors]);
    faults.push(...errors);
  }
}
