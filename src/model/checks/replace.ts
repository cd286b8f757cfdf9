import { refuseIfAny, type Finding } from '../errors.js';
import type { ListedMember } from '../member.js';
import { judgeRemoval, type Voter } from '../quorum.js';
import { memberOn, type Situation } from '../situation.js';
import { peerOf, samePeer, type LiveCluster, type Member } from '../survey.js';
import { minorRank } from '../versions.js';
import { checkHost, checkNothingUnfinished, checkSurvival, checkSwap } from './hosts.js';
import { checkOneCluster } from './membership.js';
import { servingCluster } from './serving.js';

export interface Replacement {
  member: Member;
  cluster: LiveCluster;
  /** Its place in the cluster now, if it still has one. */
  seat?: ListedMember;
  /** A healthy member that is asked to make the changes. */
  sponsor: Member;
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
  const remedy = 'Bring the other members back first, or remove the dead ones with `etcdctl member remove`.';
  if (!verdict.safe)
    return [{ code: 'QUORUM_AT_RISK', host, message: `It cannot be spared: ${verdict.reason}.`, remedy }];
  if (blockers.length === 0) return [];
  return [
    { code: 'CLUSTER_NOT_WHOLE', host, message: `etcd admits no member while ${blockers.join(' and ')}.`, remedy },
  ];
}

function checkVersion({ host, settings }: Member, sponsor: Member): Finding[] {
  if (minorRank(settings.version) === minorRank(sponsor.settings.version)) return [];
  const message = `It runs etcd ${settings.version}, and ${sponsor.host} runs ${sponsor.settings.version}.`;
  return [{ code: 'VERSION_MISMATCH', host, message, remedy: "Install the cluster's minor version there." }];
}

export function chooseReplacement(situation: Situation, host: string): Replacement {
  const member = memberOn(situation, host);
  const others = situation.members.filter((other) => other !== member);
  const cluster = servingCluster({ ...situation, members: others });
  const [sponsor] = cluster.serving;
  const seat = cluster.listed.find((listed) => samePeer(listed, peerOf(member)));

  refuseIfAny([
    ...checkNothingUnfinished(situation),
    ...checkOneCluster(situation),
    ...checkOthers(host, cluster, seat),
    ...checkVersion(member, sponsor),
    ...checkHost(member),
    ...checkSwap(member, 2 * (sponsor.status?.dbBytes ?? 0)),
    ...checkSurvival(member, situation.worker),
  ]);
  return { member, cluster, seat, sponsor };
}
