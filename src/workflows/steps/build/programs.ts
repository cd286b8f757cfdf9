import { CancellationScope } from '@temporalio/workflow';
import type { ProgramSource } from '../../../activities/provisioning/programs.js';
import { provisioning } from '../../../distributions/etcd/build/steps.js';
import { siteOf, type Scene } from '../../../model/build/scene.js';
import type { Fit, Release } from '../../../model/build/setup.js';
import { RefloatError } from '../../../model/errors.js';
import type { Member } from '../../../model/survey.js';
import { allOf, failuresOf } from '../../engine/failures.js';
import type { Building } from './scene.js';
import type { Tenure } from './tenure.js';

/** The programs that one host is to run. */
export interface Supply {
  fit: Fit;
  version: string;
  source?: ProgramSource;
}

function lentBy(operation: Building, lenders: Member[], { host, arch }: Fit, scene: Scene): Supply['source'] {
  const lender = lenders.find((member) => siteOf(scene, member.host)?.setup?.arch === arch);
  if (lender) return { lender: operation.seat(lender.host).host, settings: lender.settings };
  const message = `It is ${arch}, and no member has programs for that to pass on.`;
  throw new RefloatError({ code: 'ARTIFACT_MISSING', host, message, remedy: 'Set spec.version.' });
}

/** Fetches and checks what the hosts lack. With no `version`, a new member gets a copy of what `lenders` run. */
export async function findSupplies(
  operation: Building,
  scene: Scene,
  fits: Fit[],
  lenders: Member[] = [],
): Promise<Supply[]> {
  const { version: wanted, artifacts } = scene.cluster.spec;
  const releases = new Map<string, Release>();
  const supplies: Supply[] = [];
  for (const fit of fits) {
    const own = siteOf(scene, fit.host)?.member?.settings;
    const version = wanted ?? (fit.blueprint ? lenders[0]?.settings : own)!.version;
    if (own?.binary === fit.binary && own.version === version) {
      supplies.push({ fit, version });
    } else if (wanted === undefined) {
      const alike = lenders.filter(({ settings }) => settings.version === version);
      supplies.push({ fit, version, source: lentBy(operation, alike, fit, scene) });
    } else {
      const { arch } = fit;
      const step = operation.step(`fetch and check etcd ${version} for ${arch}`, { timeout: 'transfer' });
      const release = releases.get(arch) ?? (await step.obtainRelease({ artifacts, version, arch }));
      releases.set(arch, release);
      supplies.push({ fit, version, source: { release, artifacts } });
    }
  }
  return supplies;
}

export function releasesIn(supplies: Supply[]): Release[] {
  return [...new Set(supplies.flatMap(({ source }) => (source && 'release' in source ? source.release : [])))];
}

/** Runs `work` once every host has its programs and they take their flags, and leaves no upload behind. */
export async function withProgramsStaged<T>(tenure: Tenure, supplies: Supply[], work: () => Promise<T>): Promise<T> {
  const { operation, held } = tenure;
  const { extraArgs = {} } = tenure.scene.cluster.spec;
  const stage = (supply: Supply): Promise<void> => {
    const { host } = supply.fit;
    const title = `${supply.source ? 'copy and ' : ''}try etcd ${supply.version}`;
    const request = { ...held.planner(host).numbered(), ...supply, extraArgs };
    return operation.step(title, { host, timeout: 'transfer' }).stagePrograms(request);
  };
  const discard = async ({ fit }: Supply): Promise<void> => {
    if (siteOf(tenure.scene, fit.host)?.failures.length) return;
    await held.planner(fit.host).halt();
    await held.planner(fit.host).apply(provisioning.discard(tenure.work(fit)));
  };
  try {
    operation.phase('stage');
    await allOf(supplies.map(stage));
    return await work();
  } catch (error) {
    await CancellationScope.nonCancellable(() => failuresOf(allOf(supplies.map(discard))));
    throw error;
  }
}
