import type { Finding } from '../errors.js';
import type { BlankHost, Surroundings } from '../joining.js';
import type { ListedMember } from '../member.js';
import { judgeRemoval, type Voter } from '../quorum.js';
import { unknownHost, type Situation } from '../situation.js';
import { isLeftOut, isMember, serversOf, type LiveCluster, type Member, type Server } from '../survey.js';
import { minorRank } from '../versions.js';
import { checkHost, checkSurvival, checkSwap } from './hosts.js';
import { identify, isServerNode, type Identity } from './identify.js';
import { checkNotInside } from './kubernetes.js';

/** A server that joins with fresh data. Its seat and its Node, if it has any, are from before. */
export interface Arrival extends Identity {
  server: Server;
}

export const isBlank = (server: Server): server is BlankHost => 'recipe' in server;

export const getsSeat = (server: Server): boolean =>
  isBlank(server) ? server.recipe.dataDir !== '' : isMember(server);

export function chooseArrival(
  situation: Situation,
  cluster: LiveCluster,
  { api, blank }: Surroundings,
  name: string,
): Arrival {
  const servers = serversOf(situation);
  const server = blank ?? servers.find(({ host }) => host === name);
  if (server === undefined) {
    const names = servers.map(({ host }) => host);
    throw unknownHost(name, names);
  }
  return { ...identify(situation, cluster, api?.nodes ?? [], name, blank && [blank.nodeName]), server };
}

export function hasJoined({ record }: Situation, cluster: LiveCluster, { server, node }: Arrival): boolean {
  if (!isMember(server)) return node !== undefined && (server.kubernetes?.facts.unitRunning ?? false);
  const { hasQuorum = false, clusterId } = server.status ?? {};
  return hasQuorum && clusterId === cluster.etcdClusterId && !isLeftOut(server, record);
}

function checkOthers(host: string, cluster: LiveCluster, seat: ListedMember | undefined): Finding[] {
  const voters = cluster.listed
    .filter((listed) => !listed.isLearner)
    .map((listed): Voter => {
      const serving = cluster.serving.find(({ status }) => status?.memberId === listed.id);
      const name = listed === seat ? host : (serving?.host ?? (listed.name || listed.peerUrls.join()));
      return { name, health: serving ? 'healthy' : 'unknown' };
    });
  const verdict = judgeRemoval(voters, host);
  const learners = cluster.listed.filter((listed) => listed.isLearner && listed !== seat);
  const blockers = [
    ...voters
      .filter(({ name, health }) => name !== host && health !== 'healthy')
      .map(({ name }) => `${name} is not healthy`),
    ...learners.map(({ peerUrls }) => `${peerUrls.join()} is still a learner`),
  ];
  const remedy = 'Bring the other members back first, or remove the dead ones with `refloat member remove`.';
  if (!verdict.safe)
    return [{ code: 'QUORUM_AT_RISK', host, message: `It cannot be spared: ${verdict.reason}.`, remedy }];
  if (blockers.length === 0) return [];
  return [
    { code: 'CLUSTER_NOT_WHOLE', host, message: `etcd admits no member while ${blockers.join(' and ')}.`, remedy },
  ];
}

function checkVersions(server: Server, sponsor: Member): Finding[] {
  const versions = [
    ['etcd', isMember(server) && server.settings.version, sponsor.settings.version],
    ['Kubernetes', server.kubernetes?.settings.version, sponsor.kubernetes?.settings.version],
  ] as const;
  return versions.flatMap(([program, own, theirs]): Finding[] => {
    if (!own || !theirs || minorRank(own) === minorRank(theirs)) return [];
    const message = `It runs ${program} ${own}, and ${sponsor.host} runs ${theirs}.`;
    const remedy = "Install the cluster's minor version there.";
    return [{ code: 'VERSION_MISMATCH', host: server.host, message, remedy }];
  });
}

function inUse(host: string, message: string): Finding {
  const remedy =
    'Check the address. If that cluster can spare the host, take it out of there, stop it and move its data away.';
  return { code: 'HOST_IN_USE', host, message, remedy };
}

/** Nothing shows that it has ever been in this cluster, so its address may be a slip. */
export function isStranger({ record }: Situation, { server, seat, node }: Arrival): boolean {
  const isRecorded =
    record !== undefined &&
    (server.record?.clusterId === record.clusterId || record.current.leftOut.includes(server.address));
  return !seat && !node && !isRecorded;
}

/** A host that is new here, or takes another's place, must not be a part of some other cluster. */
export function checkSpare({ record }: Situation, cluster: LiveCluster, { server }: Arrival): Finding[] {
  if (!isMember(server) || isLeftOut(server, record)) return [];
  const isElsewhere = server.status !== undefined && server.status.clusterId !== cluster.etcdClusterId;
  return isElsewhere ? [inUse(server.host, 'It runs the etcd of another cluster.')] : [];
}

export function checkSameAuthority({ server }: Arrival, sponsor: Member): Finding[] {
  const [own, theirs] = [server, sponsor].map(({ kubernetes }) => kubernetes?.facts.caSha256);
  if (!own || !theirs || own === theirs) return [];
  return [inUse(server.host, `Its certificate authority is not that of ${sponsor.host}, so it is of another cluster.`)];
}

/** `freed` are the Nodes that go before it joins. */
export function checkNodeName(
  { server, seat }: Arrival,
  { api }: Surroundings,
  freed: (string | undefined)[],
): Finding[] {
  const { host } = server;
  const nodeName = isBlank(server) ? server.nodeName : server.kubernetes?.settings.nodeName;
  const node = api?.nodes.find(({ name }) => name === nodeName);
  if (node === undefined) return [];
  if (isBlank(server) ? server.halfJoined || freed.includes(nodeName) : seat || isServerNode(node)) return [];
  const message = `Its host name is ${nodeName}, and another node of the cluster has that name.`;
  return [
    {
      code: 'NODE_NAME_TAKEN',
      host,
      message,
      remedy: 'Give it a host name of its own, or delete that Node if it is out of date.',
    },
  ];
}

/** `cluster` is as it will be once any other server has left. */
export function checkArrival(situation: Situation, cluster: LiveCluster, arrival: Arrival, sponsor: Member): Finding[] {
  const { server, seat } = arrival;
  const others = getsSeat(server) || seat ? checkOthers(server.host, cluster, seat) : [];
  if (isBlank(server)) return [...others, ...server.problems];
  const ofEtcd = isMember(server)
    ? [
        ...checkHost(server),
        ...checkSwap(server, 2 * (sponsor.status?.dbBytes ?? 0)),
        ...checkSurvival(server, situation.worker),
      ]
    : [];
  return [...others, ...checkVersions(server, sponsor), ...ofEtcd, ...checkNotInside([server], situation.worker)];
}
