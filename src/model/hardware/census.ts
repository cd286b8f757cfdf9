import { foreignData } from '../build/fitness.js';
import { selectHosts } from '../documents/selection.js';
import type { Cluster, EtcdCluster, Host, HostSelector } from '../resources.js';
import { nameOf } from '../spares.js';
import { hasData, isRunning, type Survey } from '../survey.js';
import { authorityOf, checkNotForeign, checkSameEndpoint } from './belonging.js';
import type { HostFacts, Placed } from './facts.js';
import { failureAs, type HardwareFinding } from './findings.js';
import { staff, type Group, type Incumbent } from './staffing.js';

/** What each selected host is or would be. One that did not answer counts as free, having a finding of its own. */
export interface Census {
  placed: Placed[];
  findings: HardwareFinding[];
  creates: boolean;
}

function take(hosts: Host[], groups: Group[], incumbents: Incumbent[], foreign: HardwareFinding[]): Census {
  const domains = new Map(hosts.map((host) => [nameOf(host), host.spec.failureDomain ?? '']));
  const isOurs = (name: string): boolean => !foreign.some(({ host }) => host === name);
  const { roles, findings } = staff(
    groups.map((group) => ({ ...group, selected: group.selected.filter(isOurs) })),
    incumbents,
    (name) => domains.get(name)!,
  );
  const placed = hosts
    .filter((host) => roles.has(nameOf(host)))
    .map((host) => ({
      host,
      role: roles.get(nameOf(host)),
      stays: incumbents.some((one) => one.host === nameOf(host)),
    }));
  return { placed, findings: [...foreign, ...findings], creates: incumbents.length === 0 };
}

export function etcdCensus({ metadata, spec }: EtcdCluster, hosts: Host[], survey: Survey): Census {
  const members = survey.members.filter((member) => hasData(member) || isRunning(member));
  const asFound = hosts.map((host): Host => {
    const member = members.find((one) => one.host === nameOf(host));
    if (member === undefined) return host;
    const { peerUrls, client, dataDir, walDir } = member.settings;
    return {
      ...host,
      spec: { ...host.spec, etcd: { ...host.spec.etcd, peerUrls, clientUrl: client.url, dataDir, walDir } },
    };
  });
  const isAdopted = spec.version === undefined && spec.replicas === undefined;
  const incumbents = isAdopted ? hosts.map(nameOf) : members.map(({ host }) => host);
  const foreign = (survey.spares ?? [])
    .filter(({ state }) => state === 'foreign')
    .map(({ host }) => failureAs('error', 'a free host', foreignData(host, 'It')));
  return take(
    asFound,
    [{ name: `etcd ${metadata.name}`, role: 'etcd', selected: hosts.map(nameOf), replicas: spec.replicas }],
    incumbents.map((host) => ({ host, role: 'etcd' })),
    foreign,
  );
}

/** `ofEtcd` are the hosts of its external etcd, which are never workers. */
export function kubernetesCensus(
  { spec }: Cluster,
  hosts: Host[],
  facts: Map<string, HostFacts>,
  ofEtcd: string[] = [],
): Census {
  const { controlPlane, workers = [], version } = spec;
  const selectedBy = (selector: HostSelector): string[] => selectHosts([selector], hosts).map(nameOf);
  const servers = selectedBy(controlPlane.hostSelector);
  const groups: Group[] = [
    { name: 'the control plane', role: 'controlPlane', selected: servers, replicas: controlPlane.replicas },
    ...workers.map(({ name, hostSelector, replicas, maxSurge }): Group => {
      const selected = selectedBy(hostSelector).filter((host) => !ofEtcd.includes(host));
      return { name: `workers ${name}`, role: 'worker', selected, replicas, maxSurge };
    }),
  ];
  const all = [...new Set(groups.flatMap(({ selected }) => selected))];
  if (version === undefined) {
    const incumbents = all.map((host): Incumbent => ({
      host,
      role: servers.includes(host) ? 'controlPlane' : 'worker',
    }));
    return { ...take(hosts, groups, incumbents, []), creates: false };
  }

  const authority = authorityOf(
    servers.flatMap((host) => facts.get(host) ?? []),
    controlPlane.endpoint,
  );
  const seen = all.flatMap((host) => facts.get(host) ?? []);
  const incumbents = seen.flatMap(({ host, node }): Incumbent[] =>
    node && node.authority === authority
      ? [
          {
            host,
            role: node.hasApiServer ? 'controlPlane' : 'worker',
            isOutdated: (node.version ?? version) !== version,
          },
        ]
      : [],
  );
  // With no control-plane host to ask, a node may well be this cluster's.
  const isKnown = authority !== undefined || servers.every((host) => facts.has(host));
  const census = take(hosts, groups, incumbents, isKnown ? seen.flatMap((one) => checkNotForeign(one, authority)) : []);
  const strange = seen
    .filter(({ node }) => node?.authority === authority)
    .flatMap((one) => checkSameEndpoint(one, controlPlane.endpoint));
  return { ...census, findings: [...census.findings, ...strange], creates: census.creates && isKnown };
}
