// Walks a hosted cluster's modules: forwards to apply them, and backwards to take them away.
import type { ModuleRequest } from '../../../activities/hosted/modules.js';
import { RefloatError } from '../../../model/errors.js';
import { dataLost } from '../../../model/hosted/record.js';
import type { Module, Plane } from '../../../modules/module.js';
import { isOn, modulesOf, planeOf, walk } from '../../../modules/plane.js';
import { allOf } from '../../engine/failures.js';
import type { StepOptions } from '../../engine/steps.js';
import { untilStarted } from '../start-members.js';
import type { Tenancy } from './tenancy.js';

function stepFor({ operation, etcd, record }: Tenancy, plane: Plane, module: Module): [StepOptions, ModuleRequest] {
  const waitMs = operation.timeouts.start;
  const request = { operation: operation.id, plane: { ...plane, record }, module: module.name, etcd, waitMs };
  return [untilStarted(operation), request];
}

/** Nothing is written into a cluster that has come up on other data than its own. */
async function checkData(tenancy: Tenancy, version: string): Promise<void> {
  const { operation, site } = tenancy;
  const mark = await operation.quietly().readHostedMark(site);
  const { data } = tenancy.record;
  if (data.mark !== undefined && mark !== data.mark) throw new RefloatError(dataLost(site));
  await tenancy.note({ data: { ...data, mark, version } });
}

/** `below` stops short of the API server, and `outside` of the hosted cluster's own API. */
const EXTENTS = {
  below: (modules: Module[]) =>
    modules.slice(
      0,
      modules.findIndex(({ name }) => name === 'api-server'),
    ),
  outside: (modules: Module[]) => modules.filter(({ place }) => place === 'management'),
  all: (modules: Module[]) => modules,
};

/** Each module is ready before those that need it are touched, which is also the order that version skew asks for. */
export async function applyModules(tenancy: Tenancy, extent: keyof typeof EXTENTS = 'all'): Promise<Plane> {
  const { operation, cluster } = tenancy;
  const plane = planeOf(cluster, tenancy.record);
  const { spec, facts } = plane;
  const modules = EXTENTS[extent](modulesOf(spec)).filter((module) => isOn(module, spec) || module.place === 'hosted');
  const apply = async (module: Module): Promise<void> => {
    if (module.name === 'api-server') {
      const isOnNodes = spec.apiServer?.service === 'NodePort';
      const address = isOnNodes && spec.apiServer?.address === undefined ? facts.address : undefined;
      const nodePort = isOnNodes ? facts.port : undefined;
      await tenancy.note({ hasAuthority: true, hasApi: true, isGoing: undefined, address, nodePort });
    }
    const [options, request] = stepFor(tenancy, plane, module);
    const title = `${isOn(module, spec) ? 'apply' : 'leave out'} ${module.title}`;
    const learned = await operation.step(title, options).applyModule(request);
    Object.assign(facts, learned.facts);
    Object.assign(plane.digests, learned.digests);
    if (module.name === 'api-server') await checkData(tenancy, spec.version);
  };
  await allOf(walk(modules, apply));
  if (extent !== 'below') await tenancy.note({ reached: spec.version });
  return plane;
}

/** What is inside the cluster goes with its data. */
export async function removeModules(tenancy: Tenancy, only?: string): Promise<void> {
  const plane = planeOf(tenancy.cluster, tenancy.record);
  const modules = EXTENTS.outside(modulesOf(plane.spec)).filter(
    (module) => isOn(module, plane.spec) && module.name === (only ?? module.name),
  );
  for (const module of modules.toReversed()) {
    const [options, request] = stepFor(tenancy, plane, module);
    await tenancy.operation.step(`remove ${module.title}`, options).removeModule(request);
  }
}
