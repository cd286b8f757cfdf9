import { formatUrl } from '../../distributions/host/urls.js';
import { RefloatError, refuseIfAny, type Finding } from '../../model/errors.js';
import type { Host } from '../../model/resources.js';
import { surveyExternalEtcd, type ExternalEtcd } from './external-etcd.js';
import { NODES_UNKNOWN, noServer, otherCluster, workersLeftOut } from './kubernetes-findings.js';
import { addressFor, besideOf, hostsOf, isSameNode, NodeSearch } from './node-search.js';
import type { Named, NodeSurveyor, NodeVisit, ReachedNode } from './node-search.js';
import { distinct, isSameMember, leftOut, MEMBERS_FROM_FILES, refusals, type Survey } from './survey.js';

type Entry = Survey['members'][number] & { own: Named; machine?: string; visit?: NodeVisit };

/** A given host is refused for these, whatever else speaks of it. */
const FOREIGN = ['DISTRIBUTION_MISMATCH', 'DATASTORE_NOT_ETCD'];
const isForeign = ({ code }: Finding): boolean => FOREIGN.includes(code);

function refuseStrangers({ visits, sighted }: NodeSearch): void {
  const given = visits.filter(({ origin }) => origin === 'given');
  refuseIfAny(given.flatMap(({ failure }) => failure.filter(isForeign)));
  if (sighted.length === 0) throw new RefloatError(given.flatMap(({ failure }) => failure));
  const strangers = given.filter((visit) => visit.seen && !sighted.includes(visit as ReachedNode));
  refuseIfAny(strangers.map(({ host }) => otherCluster(host.metadata.name, 'certificate authority')));

  // Two clusters may have been given one authority.
  const [first, ...others] = given.flatMap(({ host, seen }) =>
    seen?.etcd?.status?.members ? { host, members: seen.etcd.status.members } : [],
  );
  const apart = others.filter(({ members }) => !members.some((a) => first?.members.some((b) => isSameMember(a, b))));
  refuseIfAny(apart.map(({ host }) => otherCluster(host.metadata.name, 'etcd')));
}

function requireServer({ visits, sighted }: NodeSearch): void {
  if (sighted.some(({ seen }) => seen.role === 'server')) return;
  const failures = visits.flatMap(({ failure }) => failure);
  refuseIfAny(failures.filter(isForeign));
  const leads = visits.filter(({ origin }) => origin !== 'given').map(({ host }) => host.spec.address);
  throw new RefloatError([noServer(sighted[0]!.host.metadata.name, leads), ...failures]);
}

function listNodes(search: NodeSearch, warnings: Finding[]): Entry[] {
  const entries = search.reached.map((visit): Entry => {
    const { role, machine, kubernetes, etcd } = visit.seen;
    const roles: Entry['roles'] = [role === 'server' ? 'control-plane' : 'worker'];
    const own = search.ownOf(visit.seen);
    return { host: visit.host, roles, own, machine, visit, kubernetes, settings: etcd?.settings, isChecked: true };
  });
  const taken = new Set(entries.flatMap(({ host, own }) => [own.name, host.spec.address, addressFor(own)]));
  const add = (own: Named, role: 'control-plane' | 'worker'): NodeVisit | undefined => {
    const address = addressFor(own);
    if (address === undefined) warnings.push(leftOut({ name: own.name, peerUrls: own.addresses }));
    if (address === undefined || taken.has(own.name) || taken.has(address)) return undefined;
    taken.add(own.name).add(address);
    const visit = search.visits.find(({ host }) => [own.name, ...own.addresses].includes(host.spec.address));
    entries.push({ host: visit?.host ?? besideOf(search.sighted[0]!.host, address), roles: [role], own, visit });
    return visit;
  };

  for (const server of search.servers.filter((one) => !entries.some(({ own }) => isSameNode(own, one)))) {
    const visit = add(server, 'control-plane');
    warnings.push(...(visit?.seen ? [otherCluster(server.name, 'certificate authority')] : (visit?.failure ?? [])));
  }
  const windows = search.workers.filter(({ labels }) => labels['kubernetes.io/os'] === 'windows');
  if (windows.length > 0)
    warnings.push(
      workersLeftOut(
        windows.map(({ name }) => name),
        'Refloat cannot work on Windows',
      ),
    );
  for (const worker of search.workers.filter((one) => !windows.includes(one))) {
    warnings.push(...(add(worker, 'worker')?.failure ?? []));
  }
  return entries;
}

/** A member may share its machine with a node. If all servers do so, in static pods, etcd is stacked after all. */
function addMembers(entries: Entry[], { members }: ExternalEtcd): void {
  for (const entry of entries) delete entry.settings;
  for (const { host, settings, machine } of members) {
    const addresses = [host.spec.address, ...hostsOf(settings?.peerUrls ?? [])];
    const shared = entries.find(
      (entry) =>
        entry.host.spec.address === host.spec.address ||
        (machine !== undefined && entry.machine === machine) ||
        isSameNode(entry.own, { name: '', addresses }),
    );
    const own = { name: host.metadata.name, addresses };
    if (shared) Object.assign(shared, { settings, roles: [shared.roles[0], 'etcd'] });
    else entries.push({ host, roles: ['etcd'], own, settings, isChecked: settings !== undefined });
  }
  const servers = entries.filter(({ roles }) => roles.join() !== 'worker');
  const kinds = new Set(servers.flatMap(({ settings }) => settings?.service.kind ?? []));
  if (servers.every(({ roles }) => roles.join() === 'control-plane,etcd') && [...kinds].join() === 'staticPod') {
    for (const { roles } of servers) roles.pop();
  }
}

function sharedEndpoint({ sighted }: NodeSearch, entries: Entry[]): string | undefined {
  const isOwn = (host: string): boolean =>
    entries.some(({ own }) => own.addresses.includes(host) || own.name === host.toLowerCase());
  const endpoint = sighted.flatMap(({ seen }) => seen.endpoint ?? []).find(({ host }) => !isOwn(host));
  return endpoint && formatUrl({ scheme: 'https', ...endpoint }).replace('https://', '');
}

/** Hosts take their Nodes' names. Where two would share one, each takes its address. */
function named(entries: Entry[]): Survey['members'] {
  const names = entries.map(({ own }) => own.name);
  return entries
    .map(({ host, own: { name }, roles, isChecked, settings, kubernetes }) => {
      const isUnique = names.indexOf(name) === names.lastIndexOf(name);
      const metadata = { name: isUnique ? name : host.spec.address };
      return { host: { ...host, metadata }, roles, isChecked, settings, kubernetes };
    })
    .sort((a, b) => (a.host.metadata.name < b.host.metadata.name ? -1 : 1));
}

/** Finds the servers, the workers and any external etcd of the cluster that the given hosts belong to. */
export async function surveyKubernetes(given: Host[], surveyor: NodeSurveyor): Promise<Survey> {
  const search = new NodeSearch(surveyor);
  await search.visit(given, 'given');
  refuseStrangers(search);
  await search.follow();
  requireServer(search);

  const unexplained = (entries: Entry[]): NodeVisit[] =>
    search.visits.filter((one) => one.origin === 'given' && !one.seen && !entries.some(({ visit }) => visit === one));
  const others = unexplained(listNodes(search, []));
  // Nothing shows which node such a host is, so listing it could list one machine twice.
  if (!search.hasExternalEtcd) refuseIfAny(others.flatMap(({ failure }) => failure));
  const external =
    search.hasExternalEtcd &&
    (await surveyExternalEtcd(
      search,
      others.map(({ host }) => host),
      surveyor,
    ));
  if (external) await search.follow(external.members.map(({ host }) => host.spec.address));

  const warnings: Finding[] = [];
  const entries = listNodes(search, warnings);
  if (external) addMembers(entries, external);
  const { source } = external || search.ownEtcd;
  const ofOwnEtcd = [
    ...refusals(search.reached.flatMap(({ seen }) => seen.etcd ?? [])),
    ...(source === 'files' ? [MEMBERS_FROM_FILES] : []),
  ];
  const ofApi = search.nodes ? [] : [...search.apiFailures.filter(({ code }) => code !== 'API_DOWN'), NODES_UNKNOWN];
  return {
    members: named(entries),
    source,
    endpoint: sharedEndpoint(search, entries),
    warnings: [
      ...(external ? external.warnings : ofOwnEtcd),
      ...distinct(ofApi, (a, b) => a.code === b.code),
      ...warnings,
    ],
  };
}
