import { fitOf } from '../../../distributions/etcd/build/fits.js';
import { isOccupied } from '../../../model/build/fitness.js';
import { hostOf, isAnnotated, type Scene, type Site } from '../../../model/build/scene.js';
import { isBuilt, type Fit } from '../../../model/build/setup.js';
import { RefloatError, refuseIfAny, type Finding } from '../../../model/errors.js';
import { alarmsOf, checkArguments, checkKnown, checkMoves } from '../../../model/rollout/checks.js';
import type { Move, Standing, Wish } from '../../../model/rollout/moves.js';
import { planMoves } from '../../../model/rollout/next-move.js';
import { seatingOf, standingOf } from '../../../model/rollout/standing.js';
import type { WorkerFacts } from '../../../model/situation.js';
import type { LiveCluster } from '../../../model/survey.js';
import { asRefloatError } from '../../engine/failures.js';

export interface Decision {
  wish: Wish;
  standing: Standing;
  moves: Move[];
  /** Of the hosts that are joined or updated. */
  fits: Fit[];
  usable: string[];
  strays: string[];
  /** Why selected hosts with no seat cannot be given one. */
  passedOver: Finding[];
}

/** The moves from the scene to the spec. `last` is who led when they were first planned. */
export function decide(
  scene: Scene,
  live: LiveCluster,
  worker: WorkerFacts,
  given: Pick<Wish, 'heal' | 'last'>,
): Decision {
  refuseIfAny(checkKnown(scene, live));
  const { metadata, spec } = scene.cluster;
  const seated = seatingOf(scene, live);
  const isSeated = (site: Site): boolean => seated.some((one) => one.site === site);
  const strays = scene.sites.filter((site) => !isSeated(site) && site.role === 'stray');
  const isAdopted = seated.some(({ site }) => site?.member && !isBuilt(site.member.settings));

  const joined = {
    cluster: metadata.name,
    like: live.serving[0].settings,
    dbBytes: Math.max(...live.serving.map(({ status }) => status?.dbBytes ?? 0)),
    isAdopted,
  };
  // Without `replicas` there are no spares.
  const candidates = scene.sites.filter((site) => spec.replicas && site.isSelected && !isAnnotated(site));
  const judged = candidates.map((site) => {
    const names = seated.filter((one) => one.site !== site).map(({ seat }) => seat.name);
    return { site, ...fitOf(site, { ...joined, names, isOurs: isSeated(site) || strays.includes(site) }) };
  });
  const joinable = judged.flatMap(({ fit, findings }) => (fit && findings.length === 0 ? fit : []));
  const passedOver = judged.filter(({ site }) => !isSeated(site)).flatMap(({ findings }) => findings);
  const usable = joinable.map(({ host }) => host);

  const standing = standingOf(scene, live, usable, strays.map(hostOf));
  const voters = standing.members.filter(({ isLearner }) => !isLearner).length;
  const inPlace = isAdopted || alarmsOf(live).length > 0;
  const wish = { ...given, replicas: spec.replicas ?? voters, inPlace };
  let moves: Move[];
  try {
    moves = planMoves(standing, wish);
  } catch (error) {
    const { findings } = asRefloatError(error);
    const lacksHosts = findings.some(({ code }) => code === 'TOO_FEW_HOSTS' || code === 'NO_SPARE');
    throw new RefloatError([...(lacksHosts ? passedOver : []), ...findings]);
  }

  const hostsOf = (kind: Move['kind']): string[] => moves.filter((move) => move.kind === kind).map(({ host }) => host);
  const joining = judged.filter(({ site }) => hostsOf('join').includes(hostOf(site)));
  refuseIfAny([
    ...(moves.length > 0 && given.heal === undefined ? passedOver.filter(isOccupied) : []),
    // A member's host is judged as a spare only once the plan frees it and uses it again.
    ...joining.flatMap(({ findings }) => findings),
    ...joining.flatMap(({ site, fit }) => (fit?.blueprint ? [] : checkArguments(scene, hostOf(site)))),
    ...checkMoves(scene, live, moves, worker),
  ]);
  const updated = scene.sites
    .filter((site) => hostsOf('update').includes(hostOf(site)))
    .map(({ member, setup }): Fit => ({ host: member!.host, arch: setup!.arch, binary: member!.settings.binary }));
  const fits = [...joinable.filter(({ host }) => hostsOf('join').includes(host)), ...updated];
  return { wish, standing, moves, fits, usable, strays: strays.map(hostOf), passedOver };
}
