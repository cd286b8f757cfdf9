// How a hosted cluster stands, and what of it is not as its spec says. It changes nothing.
import { findingsOf, type Finding } from '../../model/errors.js';
import { dataLost, type HostedRecord, type Site } from '../../model/hosted/record.js';
import { siteOf } from '../../model/hosted/target.js';
import { nameWithKind, type Kind, type KubeObject } from '../../model/kube-object.js';
import { LABELS } from '../../model/management/names.js';
import type { Permit } from '../../model/permit.js';
import type { HostedCluster, Target } from '../../model/resources.js';
import type { ComponentStatus, Module, Plane } from '../../modules/module.js';
import { KINDS, urlOf } from '../../modules/objects.js';
import { AUTHORITIES } from '../../modules/pki.js';
import { isOn, modulesOf, objectsOf, planeOf } from '../../modules/plane.js';
import type { ObjectApi } from '../kubernetes/objects.js';
import { management } from '../management-api/connection.js';
import { diagnose, podsWith } from '../management-api/pods.js';
import { SshPool } from '../ssh/pool.js';
import { learnFrom } from './modules.js';
import { hostedApi, withTenantEtcd } from './reach.js';
import { readLedger } from './record.js';
import { digestOfTexts, isDue, secretOf, textsIn } from './secrets.js';
import { clientUrlsOf } from './shared-etcd.js';

export interface HostedSight {
  record?: HostedRecord;
  permit?: Permit;
  endpoint?: string;
  /** Its API answers, with the data that it should have. */
  isServing: boolean;
  components: ComponentStatus[];
  /** What an apply would put right. */
  drift: string[];
  problems: Finding[];
}

/** The uid of kube-system, which an API server makes anew when it finds no data. */
export async function markOf(site: Site): Promise<string | undefined> {
  return (await hostedApi(site).objects.get({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system' } }))
    ?.metadata.uid;
}

/** Lists each kind once, however many objects are asked for. */
function finderIn(
  api: ObjectApi,
  namespace: string | undefined,
  { name }: Site,
): (object: KubeObject) => Promise<KubeObject | undefined> {
  const lists = new Map<string, Promise<KubeObject[]>>();
  const listOf = ({ apiVersion, kind }: Kind): Promise<KubeObject[]> =>
    lists.get(kind) ?? lists.set(kind, api.list({ apiVersion, kind }, namespace, { [LABELS.hosted]: name })).get(kind)!;
  return async (wanted) =>
    (await listOf(wanted)).find(
      ({ metadata }) => metadata.name === wanted.metadata.name && metadata.namespace === wanted.metadata.namespace,
    );
}

class Look {
  readonly sight: HostedSight = { isServing: false, components: [], drift: [], problems: [] };
  private readonly apis: Record<Module['place'], ObjectApi>;
  private readonly find: Record<Module['place'], ReturnType<typeof finderIn>>;

  constructor(
    readonly plane: Plane,
    private readonly etcd: Target | undefined,
  ) {
    this.apis = { management, hosted: hostedApi(plane).objects };
    this.find = {
      management: finderIn(management, plane.namespace, plane),
      hosted: finderIn(this.apis.hosted, undefined, plane),
    };
  }

  /** Says whether the modules that need this one can be judged. */
  async at(module: Module): Promise<boolean> {
    const { plane, sight } = this;
    if (module.secrets) return this.atSecrets(module);
    if (module.name === 'shared-etcd') {
      const pool = new SshPool();
      plane.facts.etcdEndpoints = await withTenantEtcd(pool, { site: plane, etcd: this.etcd }, clientUrlsOf).finally(
        () => pool.close(),
      );
    }
    const wanted = objectsOf(module, plane);
    const found = await Promise.all(wanted.map(this.find[module.place]));
    const drifted = await Promise.all(
      wanted.map((object, index) => this.apis[module.place].wouldChange(found[index], object)),
    );
    sight.drift.push(...wanted.filter((_, index) => drifted[index]).map(nameWithKind));
    const live = { objects: found.filter((one) => one !== undefined), nodeAddresses: [] };
    if (live.objects.length < wanted.length) return false;
    if (module.learn && module.lack?.(live, plane)) return false;
    Object.assign(plane.facts, await learnFrom(module, live, plane));
    return true;
  }

  /** From what runs, whatever the spec says. */
  async atPods(module: Module): Promise<void> {
    const { plane, sight } = this;
    const labels = { [LABELS.hosted]: plane.name, [LABELS.module]: module.name };
    const kind = module.cleanUp!.includes(KINDS.statefulSet) ? KINDS.statefulSet : KINDS.deployment;
    const objects = await management.list(kind, plane.namespace, labels);
    const status = objects[0]
      ? module.status!({ objects, nodeAddresses: [] })
      : { name: module.name, replicas: 0, readyReplicas: 0, image: '' };
    sight.components.push(status);
    const isWhole = status.readyReplicas >= Math.max(status.replicas, 1);
    if (isWhole && module.replace?.(objects[0]!, await podsWith(plane.namespace, labels)).length)
      sight.drift.push(`the pods of ${status.name}`);
    if (isWhole) return;
    if (status.replicas === 0) return;
    const { why } = await diagnose(await podsWith(plane.namespace, labels));
    const message = [`${status.readyReplicas} of ${status.replicas} pods of ${status.name} are ready.`, why]
      .filter(Boolean)
      .join(' ');
    sight.problems.push({
      code: 'HOSTED_NOT_READY',
      message,
      remedy: `See \`kubectl -n ${plane.namespace} get pods -l ${LABELS.hosted}=${plane.name}\`.`,
    });
  }

  private async atSecrets(module: Module): Promise<boolean> {
    const { plane, sight } = this;
    const authorities = textsIn(await this.find.management(secretOf(plane, AUTHORITIES)));
    [plane.facts.ca, plane.digests[AUTHORITIES]] = [authorities['ca.crt'], digestOfTexts(authorities)];
    for (const wanted of module.secrets!(plane)) {
      const secret = await this.find.management(secretOf(plane, wanted.part));
      if (isDue(plane, wanted, secret)) sight.drift.push(nameWithKind(secretOf(plane, wanted.part)));
      plane.digests[wanted.part] = digestOfTexts(textsIn(secret));
    }
    return plane.facts.ca !== undefined;
  }
}

export async function lookAtHosted(cluster: HostedCluster, etcd: Target | undefined): Promise<HostedSight> {
  const site = siteOf(cluster);
  const { record, permit, isStored } = await readLedger(site);
  if (record === undefined) return { isServing: false, components: [], drift: ['everything'], problems: [] };
  const look = new Look(planeOf(cluster, record), etcd);
  const { plane, sight } = look;
  const note = (error: unknown): undefined => void sight.problems.push(...findingsOf(error));
  const modules = modulesOf(plane.spec).filter((module) => isOn(module, plane.spec));
  if (!isStored) sight.drift.push('its record');
  for (const module of modules.filter((one) => 'status' in one)) await look.atPods(module);

  const mark = await markOf(site).then((uid) => uid ?? 'none', note);
  const isLost = mark !== undefined && mark !== (record.data.mark ?? mark);
  if (isLost) sight.problems.unshift(dataLost(site));
  const isServing = mark !== undefined && !isLost;
  const unjudged = new Set<string>();
  for (const module of modules) {
    const canBeJudged =
      !module.needs.some((name) => unjudged.has(name)) && (isServing || module.place === 'management');
    if (!canBeJudged || !(await look.at(module).catch(note))) unjudged.add(module.name);
  }
  const { address, port } = plane.facts;
  return { ...sight, record, permit, isServing, endpoint: address && urlOf(address, port!) };
}
