// Applies one module and waits for it, or takes it away.
import { lookup } from 'node:dns/promises';
import { valueAt } from '../../model/documents/problem.js';
import { RefloatError, sentenceOf } from '../../model/errors.js';
import type { HostedSeat, Site } from '../../model/hosted/record.js';
import { hasCondition, nameWithKind, pathOfObject, satisfies, type KubeObject } from '../../model/kube-object.js';
import { LABELS } from '../../model/management/names.js';
import type { Target } from '../../model/resources.js';
import { formatAge } from '../../model/units.js';
import type { Facts, Live, Module, Plane } from '../../modules/module.js';
import { KINDS, labelsOf } from '../../modules/objects.js';
import { AUTHORITIES } from '../../modules/pki.js';
import { isOn, moduleNamed, objectsOf } from '../../modules/plane.js';
import type { ObjectApi } from '../kubernetes/objects.js';
import { hasStatus } from '../management-api/api.js';
import { management } from '../management-api/connection.js';
import { diagnose, podsWith } from '../management-api/pods.js';
import { lackAfter } from '../patience.js';
import type { SshPool } from '../ssh/pool.js';
import { hostedApi } from './reach.js';
import { confirmPermit, requireOurs } from './record.js';
import { digestOfTexts, ensureAuthorities, ensureSecret } from './secrets.js';
import { closeAccount, openAccount } from './shared-etcd.js';

export interface ModuleRequest {
  operation: string;
  plane: Plane;
  module: string;
  etcd?: Target;
  waitMs: number;
}

export type Learned = Pick<Plane, 'facts' | 'digests'>;

/** How long a member that has just been started is waited for, while the others have a quorum. */
const STRAGGLER_MS = 120_000;

const seatOf = ({ operation, plane: { namespace, name } }: ModuleRequest): HostedSeat => ({
  operation,
  site: { namespace, name },
});

async function nodeAddresses(): Promise<string[]> {
  type NodeStatus = { addresses?: { type: string; address: string }[] };
  const nodes = await management.list({ apiVersion: 'v1', kind: 'Node' }, undefined).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    const message = 'spec.apiServer.address is missing, and the controller may not list Nodes to find one.';
    throw new RefloatError({
      code: 'FIELD_MISSING',
      message,
      remedy: "Set it to a management Node's address, or to one that leads there.",
    });
  });
  return nodes
    .filter((node) => hasCondition(node, 'Ready'))
    .map(({ status }) => status as NodeStatus)
    .flatMap(({ addresses }) => addresses?.find(({ type }) => type === 'InternalIP')?.address ?? []);
}

/** A Service's endpoints are addresses. Of a name that has several, the lowest is taken, so that it stays the same. */
export async function learnFrom(module: Module, live: Live, plane: Plane): Promise<Partial<Facts>> {
  const facts = module.learn?.(live, plane) ?? {};
  if (facts.address === undefined) return facts;
  const found = await lookup(facts.address, { all: true }).catch((error: unknown) => {
    const message = `The API's address ${facts.address} cannot be resolved: ${sentenceOf(error)}`;
    throw new RefloatError({
      code: 'HOSTED_NOT_READY',
      message,
      remedy: 'Add it to DNS, or set spec.apiServer.address to an IP address.',
    });
  });
  const family = plane.spec.network!.services!.split(',')[0]!.includes(':') ? 6 : 4;
  const fitting = found.filter((one) => one.family === family);
  return { ...facts, endpointIp: (fitting.length > 0 ? fitting : found).map(({ address }) => address).sort()[0] };
}

async function applyAll(api: ObjectApi, objects: KubeObject[]): Promise<KubeObject[]> {
  const apply = async (object: KubeObject): Promise<KubeObject> => {
    const applied = await api.apply(object);
    if (applied) return applied;
    const message = `The API server has no place for the ${nameWithKind(object)} yet.`;
    throw new RefloatError({ code: 'HOSTED_NOT_READY', message, remedy: 'Read its log.' }, { transient: true });
  };
  return Promise.all(objects.map(apply));
}

/** Even a write that changes nothing asks the cluster's own webhooks, which may be on the workers that come next. */
async function applyInside(plane: Plane, objects: KubeObject[]): Promise<void> {
  const api = hostedApi(plane).objects;
  const found = await Promise.all(objects.map((object) => api.get(object)));
  await applyAll(
    api,
    objects.filter((object, index) => !satisfies(found[index], object)),
  );
}

async function awaitReady(
  { plane, waitMs }: ModuleRequest,
  module: Module,
  applied: KubeObject[],
  signal: AbortSignal,
): Promise<Live> {
  const live: Live = { objects: applied, nodeAddresses: [] };
  const pods = (): Promise<KubeObject[]> => podsWith(plane.namespace, labelsOf(plane, module.name));
  let isFresh = true;
  let patientUntil = plane.record.hasApi ? 0 : Date.now() + STRAGGLER_MS;
  const lack = await lackAfter(waitMs, signal, async () => {
    if (module.wantsNodes?.(plane)) live.nodeAddresses = await nodeAddresses();
    // The first object is the one that has to become ready.
    if (!isFresh) live.objects = applied.with(0, (await management.get(applied[0]!)) ?? applied[0]!);
    isFresh = false;
    const doomed = module.replace?.(live.objects[0]!, await pods()) ?? [];
    await Promise.all(doomed.map((pod) => management.remove(pod)));
    if (doomed.length > 0) patientUntil = Date.now() + STRAGGLER_MS;
    const isTakenUp =
      valueAt(live.objects[0], ['status', 'observedGeneration']) === live.objects[0]?.metadata.generation;
    const { replicas = 0, readyReplicas = 0 } = module.serves ? module.status!(live) : {};
    const goesOnWithout = readyReplicas < replicas && isTakenUp && Date.now() > patientUntil && module.serves!(live);
    return goesOnWithout ? undefined : module.lack?.(live, plane);
  });
  if (lack === undefined) return live;
  const { why, log } = module.status ? await diagnose(await pods()) : {};
  throw new RefloatError({
    code: 'HOSTED_NOT_READY',
    message: [`After ${formatAge(waitMs)}, ${lack}.`, why].filter(Boolean).join(' '),
    remedy: 'Mend that, or allow longer with spec.timeouts.start.',
    log,
  });
}

async function issueSecrets({ plane, etcd }: ModuleRequest, module: Module): Promise<Learned> {
  const authorities = await ensureAuthorities(plane);
  const digests: Plane['digests'] = { [AUTHORITIES]: digestOfTexts(authorities) };
  const issuing = { ...plane, digests: { ...digests } };
  await Promise.all(
    module.secrets!(plane).map(
      async (wanted) => (digests[wanted.part] = await ensureSecret(issuing, module.name, wanted, authorities, etcd)),
    ),
  );
  return { digests, facts: { ca: authorities['ca.crt'] } };
}

/** What the cluster's own administrators have put under the same names stays. */
async function removeAddon(plane: Plane, module: Module): Promise<void> {
  const api = hostedApi(plane).objects;
  const remove = async (object: KubeObject): Promise<void> => {
    if ((await api.get(object))?.metadata.labels?.[LABELS.module] === module.name) await api.remove(object);
  };
  await Promise.all(objectsOf(module, plane).map(remove));
}

export async function applyModule(pool: SshPool, request: ModuleRequest, signal: AbortSignal): Promise<Learned> {
  const { plane, etcd } = request;
  const module = moduleNamed(plane.spec, request.module);
  const objects = objectsOf(module, plane);
  const guarded = module.place === 'management' ? objects : [];
  await Promise.all([
    confirmPermit(seatOf(request)),
    ...guarded.map(async (one) => requireOurs(plane, await management.get(one))),
  ]);
  if (!isOn(module, plane.spec)) return removeAddon(plane, module).then(() => ({ facts: {}, digests: {} }));
  if (module.secrets) return issueSecrets(request, module);
  if (module.name === 'shared-etcd')
    return {
      digests: {},
      facts: { etcdEndpoints: await openAccount(pool, { site: plane, record: plane.record, etcd: etcd! }) },
    };

  if (module.place === 'hosted') return applyInside(plane, objects).then(() => ({ facts: {}, digests: {} }));
  const applied = await applyAll(management, objects);
  return { digests: {}, facts: await learnFrom(module, await awaitReady(request, module, applied, signal), plane) };
}

function stuck(what: string, waitMs: number): RefloatError {
  const remedy = 'See what holds it with `kubectl describe`. A pod on a Node that is down goes only with that Node.';
  return new RefloatError({
    code: 'HOSTED_NOT_STOPPED',
    message: `After ${formatAge(waitMs)}, the ${what} is still there.`,
    remedy,
  });
}

/** Ends once they are gone, so that nothing is taken from under a pod that still runs. */
export async function removeModule(pool: SshPool, request: ModuleRequest, signal: AbortSignal): Promise<void> {
  const { plane, etcd, waitMs } = request;
  const module = moduleNamed(plane.spec, request.module);
  if (module.name === 'shared-etcd') return etcd && closeAccount(pool, { site: plane, record: plane.record, etcd });
  for (const kind of module.cleanUp ?? []) {
    const left = await lackAfter(waitMs, signal, async () => {
      const found = await management.list(kind, plane.namespace, labelsOf(plane, module.name));
      // Pods go with what made them.
      const doomed = kind === KINDS.pod ? [] : found.filter(({ metadata }) => !metadata.deletionTimestamp);
      await Promise.all(doomed.map((object) => management.remove(object)));
      return found[0] && nameWithKind(found[0]);
    });
    if (left) throw stuck(left, waitMs);
  }
}

/** Stops every program that reads or writes the cluster's keys. The next apply of their modules starts them. */
export async function stopPrograms(
  { operation, site, waitMs }: { operation: string; site: Site; waitMs: number },
  signal: AbortSignal,
): Promise<void> {
  await confirmPermit({ operation, site });
  const ours = { [LABELS.hosted]: site.name };
  for (const deployment of await management.list(KINDS.deployment, site.namespace, ours))
    await management.send('PATCH', pathOfObject(deployment), { spec: { replicas: 0 } });
  const left = await lackAfter(waitMs, signal, async () => {
    const runs = ({ metadata, status }: KubeObject): boolean =>
      metadata.labels?.[LABELS.module] !== 'etcd' &&
      !['Succeeded', 'Failed'].includes((status as { phase: string }).phase);
    const pod = (await podsWith(site.namespace, ours)).find(runs);
    return pod && nameWithKind(pod);
  });
  if (left) throw stuck(left, waitMs);
}
