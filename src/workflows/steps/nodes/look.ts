import { patchedValue, USUAL_DATA_DIR } from '../../../distributions/kubeadm/build/configs.js';
import { etcdClusterOf, hostsBesides, targetOf } from '../../../model/documents/selection.js';
import type { Finding } from '../../../model/errors.js';
import { censusOf } from '../../../model/kubeadm/census.js';
import type { Machine } from '../../../model/kubeadm/machine.js';
import { mayServe, type NodeScene } from '../../../model/kubeadm/scene.js';
import { newestRecord } from '../../../model/record.js';
import type { Cluster, Host } from '../../../model/resources.js';
import { nameOf, poolRequestOf } from '../../../model/spares.js';
import { liveClusters, serversOf, type Server, type Survey } from '../../../model/survey.js';
import { asRefloatError } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import type { Building } from '../build/scene.js';
import { apiContact } from '../kubernetes.js';
import { findRecord } from '../observe.js';

const BRIEFLY = { reconnectMs: BRIEF_PATIENCE_MS };
const NOTHING: Survey = { members: [], apiOnly: [], failures: [] };

/** Where a control-plane host has, or would have, its stacked etcd. */
export function dataDirOf(cluster: Cluster): string {
  if (cluster.spec.etcdRef) return '';
  return (
    (patchedValue(cluster, 'ClusterConfiguration', 'etcd', 'local', 'dataDir') as string | undefined) ?? USUAL_DATA_DIR
  );
}

/** The control planes on these hosts, with their etcd if it is stacked. */
export function surveyServers(
  operation: Operation,
  hosts: Host[],
  isStacked: boolean,
  reconnectMs = BRIEF_PATIENCE_MS,
): Promise<Survey> {
  if (hosts.length === 0) return Promise.resolve(NOTHING);
  const external = isStacked ? undefined : { etcd: [], controlPlane: hosts.map(nameOf) };
  return operation.quietly({ reconnectMs }).surveyHosts({ hosts, layout: { distribution: 'kubeadm', external } });
}

/** The CA of the servers that have this cluster's record or, where none has any, that of the most. */
function authorityOf(machines: Machine[], name: string, reset: string[]): string | undefined {
  const servers = machines.filter(({ host, isServer, isUnfinished, record }) => {
    return isServer && !isUnfinished && !reset.includes(host) && (record?.kubeadm?.name ?? name) === name;
  });
  const weightOf = (ca: string | undefined): number =>
    servers
      .filter(({ caSha256 }) => caSha256 === ca)
      .reduce((sum, { record }) => sum + (record ? servers.length + 1 : 1), 0);
  return servers.map(({ caSha256 }) => caSha256).sort((a, b) => weightOf(b) - weightOf(a))[0];
}

async function askApi(operation: Operation, servers: Server[], problems: Finding[]): Promise<NodeScene['api']> {
  for (const server of servers) {
    const contact = apiContact(operation, server);
    try {
      if (contact) return { ...(await operation.quietly({ reconnectMs: 0 }).viewApi(contact)), host: server.host };
    } catch (error) {
      const { findings } = asRefloatError(error);
      if (findings.some(({ code }) => code === 'CANCELLED')) throw error;
      problems.push(...findings);
    }
  }
  return undefined;
}

function surveyExternal(operation: Building, { external }: Pick<NodeScene, 'external'>): Promise<Survey> {
  if (external === undefined) return Promise.resolve(NOTHING);
  const { without } = operation.options;
  const target = targetOf(external, operation.documents);
  const { hosts, layout, client } = target;
  const pool = poolRequestOf(target, without);
  return operation.quietly(BRIEFLY).surveyHosts({ hosts: hostsBesides(hosts, without), layout, client, pool });
}

/** Looks at every selected Host, and changes nothing. `problems` says why the API, or an external etcd, did not answer. */
export async function lookAtNodes(operation: Building, title: string): Promise<NodeScene & { problems: Finding[] }> {
  const { asWritten, options, documents } = operation;
  const cluster = asWritten.cluster as Cluster;
  const { without = [] } = options;
  const reset = ('reset' in options && options.reset) || [];
  for (const name of [...without, ...reset]) operation.seat(name);
  const external = etcdClusterOf(cluster, documents);
  const all = [...asWritten.hosts.filter((host) => mayServe({ host }, cluster)), ...asWritten.workers];
  const asked = hostsBesides(all, without).map((host) => ({
    host,
    dataDir: mayServe({ host }, cluster) ? dataDirOf(cluster) : '',
  }));
  const [{ machines, failures }, ofEtcd] = await Promise.all([
    operation.step(title, BRIEFLY).inspectMachines(asked),
    surveyExternal(operation, { external }),
  ]);

  const machineOn = (host: Host): Machine | undefined => machines.find((machine) => machine.host === nameOf(host));
  // Somebody else's server may be among the hosts that were meant for workers.
  const offered = all.filter((host) => mayServe({ host }, cluster)).flatMap((host) => machineOn(host) ?? []);
  const caSha256 = authorityOf(offered, asWritten.name, reset);
  const isOurServer = (host: Host): boolean => {
    const machine = machineOn(host);
    return machine !== undefined && machine.isServer && !machine.isUnfinished && machine.caSha256 === caSha256;
  };
  const seen = await surveyServers(operation, caSha256 ? all.filter(isOurServer) : [], external === undefined);
  const servers = serversOf(seen);
  const members = external ? ofEtcd.members : seen.members;
  const problems = [...ofEtcd.failures, ...seen.failures];
  const [api, found] = await Promise.all([askApi(operation, servers, problems), findRecord(operation, members)]);
  const record = newestRecord([
    found,
    ...servers.map((one) => one.record).filter((one) => one?.clusterId === found?.clusterId),
  ]);
  const [live] = liveClusters(members, record);

  const sightings = all.map((host) => ({
    host,
    machine: machineOn(host),
    server: servers.find((server) => server.host === nameOf(host)),
    failures: [...failures, ...seen.failures].filter((finding) => finding.host === nameOf(host)),
  }));
  const seats = external ? undefined : (live?.listed ?? []);
  const citizens = censusOf(sightings, { cluster: asWritten.name, caSha256, nodes: api?.nodes ?? [], seats, reset });
  return { cluster, citizens, exists: caSha256 !== undefined, api, members, live, external, record, problems };
}
