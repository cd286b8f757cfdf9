import { hostOf, membersIn, type Scene, type Site } from '../../../model/build/scene.js';
import { usersOf } from '../../../model/documents/selection.js';
import { refuseIfAny, type Finding } from '../../../model/errors.js';
import { newestRecord } from '../../../model/record.js';
import type { EtcdCluster, Host } from '../../../model/resources.js';
import { isOurStray } from '../../../model/rollout/strays.js';
import { nameOf } from '../../../model/spares.js';
import { stateDirOf, type Server, type Survey } from '../../../model/survey.js';
import { distinct } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { Inspected } from '../../../activities/provisioning/inspect.js';
import { checkPermits, findRecord, survey } from '../observe.js';

export type Building = Operation<'apply'> | Operation<'deleteCluster'>;

const NOTHING: Survey = { members: [], apiOnly: [], failures: [] };

function inspect(operation: Building, hosts: Host[], reconnectMs: number): Promise<Inspected> {
  if (hosts.length === 0) return Promise.resolve({ setups: [], failures: [] });
  const flags = Object.keys((operation.target.cluster as EtcdCluster).spec.extraArgs ?? {});
  return operation.quietly({ reconnectMs }).inspectHosts({ hosts, flags });
}

function surveyThese(
  operation: Building,
  hosts: Host[],
  title: string | undefined,
  reconnectMs: number,
): Promise<Survey> {
  const { layout, client } = operation.target;
  const actions = title === undefined ? operation.quietly({ reconnectMs }) : operation.step(title, { reconnectMs });
  return hosts.length === 0 ? Promise.resolve(NOTHING) : actions.surveyHosts({ hosts, layout, client });
}

const faultsOn = (host: string, findings: Finding[]): Finding[] =>
  distinct(findings.filter((finding) => finding.host === host && finding.code !== 'ETCD_NOT_FOUND'));

/** The first look at an EtcdCluster's hosts. It refuses only when another operation holds one of them. */
export async function lookAtScene(operation: Building): Promise<Scene> {
  const { asWritten, options } = operation;
  const { without = [] } = options;
  const isAsked = (host: Host): boolean => !without.includes(nameOf(host));
  for (const name of without) operation.seat(name);
  const look = { title: 'look at the hosts', without, thorough: true, reconnectMs: BRIEF_PATIENCE_MS };
  const [seen, selected] = await Promise.all([
    survey(operation, look),
    inspect(operation, asWritten.hosts.filter(isAsked), BRIEF_PATIENCE_MS),
  ]);

  const spareOn = (host: Host): string | undefined => seen.spares?.find((one) => one.host === nameOf(host))?.state;
  const record = await findRecord(operation, seen.members);
  const hasSeat = (host: Host): boolean => seen.memberHosts?.includes(nameOf(host)) ?? asWritten.hosts.includes(host);
  const unselected = (asWritten.pool?.unselected ?? []).filter(
    (host) => hasSeat(host) || spareOn(host) === 'stray' || record?.current.leftOut.includes(host.spec.address),
  );
  const answers = (host: Host): boolean => selected.setups.some((setup) => setup.host === nameOf(host));
  const spares = asWritten.hosts.filter((host) => answers(host) && !hasSeat(host));
  const others = unselected.filter((host) => isAsked(host) && faultsOn(nameOf(host), seen.failures).length === 0);
  const [more, ofOthers] = await Promise.all([
    surveyThese(operation, [...spares, ...others.filter((host) => !hasSeat(host))], undefined, BRIEF_PATIENCE_MS),
    inspect(operation, others, BRIEF_PATIENCE_MS),
  ]);

  const failures = [seen, selected, more, ofOthers].flatMap((part) => part.failures);
  const sites = [...asWritten.hosts, ...unselected].map((host): Site => {
    const isHere = (one: { host: string }): boolean => one.host === nameOf(host);
    const member = [...seen.members, ...more.members].find(isHere);
    return {
      host,
      isSelected: asWritten.hosts.includes(host),
      role: hasSeat(host) ? 'member' : member && isOurStray(member, record) ? 'stray' : 'spare',
      setup: [...selected.setups, ...ofOthers.setups].find(isHere),
      member,
      failures: faultsOn(nameOf(host), failures),
    };
  });
  const cluster = asWritten.cluster as EtcdCluster;
  return { cluster, sites, record, usedBy: usersOf(cluster, operation.documents).map(({ metadata }) => metadata.name) };
}

/** Refuses if an operation that may not be taken over holds any of these hosts. */
export async function requireFree(operation: Building, { sites, record }: Scene, hosts: string[]): Promise<void> {
  const apiOnly = sites
    .filter((site) => hosts.includes(hostOf(site)))
    .map(({ host, setup }): Server => {
      return { host: nameOf(host), address: host.spec.address, stateDir: stateDirOf(host), permit: setup?.permit };
    });
  refuseIfAny(await checkPermits(operation, { members: [], apiOnly, record }, operation.options.takeOver ?? false));
}

export interface Again {
  /** A look with none is bookkeeping. */
  title?: string;
  hosts: string[];
  /** Those whose setup may have changed. */
  inspect?: string[];
  reconnectMs?: number;
}

/** The scene with these hosts as they are now, and the others as they were. */
export async function lookAgain(operation: Building, scene: Scene, again: Again): Promise<Scene> {
  const { title, reconnectMs = BRIEF_PATIENCE_MS } = again;
  const named = (names: string[] = []): Host[] =>
    scene.sites.filter((site) => names.includes(hostOf(site))).map(({ host }) => host);
  const [seen, inspected] = await Promise.all([
    surveyThese(operation, named(again.hosts), title, reconnectMs),
    inspect(operation, named(again.inspect), reconnectMs),
  ]);
  const sites = scene.sites.map((site): Site => {
    const host = hostOf(site);
    if (!again.hosts.includes(host)) return site;
    return {
      ...site,
      setup: inspected.setups.find((setup) => setup.host === host) ?? site.setup,
      member: seen.members.find((member) => member.host === host),
      failures: faultsOn(host, [...seen.failures, ...inspected.failures]),
    };
  });
  const records = membersIn({ sites }).map(({ record }) => record);
  const ours = records.filter((record) => scene.record && record?.clusterId === scene.record.clusterId);
  return { ...scene, sites, record: newestRecord([...ours, scene.record]) };
}
