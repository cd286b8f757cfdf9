import { RefloatError } from '../errors.js';
import { quorumOf } from '../quorum.js';
import { hasDataOnceSettled, settlementOf, type Situation } from '../situation.js';
import { isLeftOut, isRemoved, type Member, type Server } from '../survey.js';
import { knownPeers } from './membership.js';

export interface StartChoice {
  starting: Member[];
  /** The servers with no etcd that start too. */
  apiOnly: Server[];
  skipped: { host: string; reason: string }[];
}

/** A member with no data would found an empty cluster, and one that was left out would serve stale reads. */
export function chooseMembersToStart(situation: Situation): StartChoice {
  const settlement = settlementOf(situation);
  const kept = settlement?.action === 'keep' ? settlement.entry.after : undefined;
  const record = situation.record && { ...situation.record, current: kept ?? situation.record.current };

  const choice: StartChoice = { starting: [], apiOnly: [], skipped: [] };
  for (const server of situation.apiOnly) {
    if (isRemoved(server, record)) choice.skipped.push({ host: server.host, reason: 'it was removed' });
    else choice.apiOnly.push(server);
  }
  for (const member of situation.members) {
    const { host } = member;
    if (isLeftOut(member, record)) choice.skipped.push({ host, reason: 'it was left out of the cluster' });
    else if (!hasDataOnceSettled(member, settlement)) choice.skipped.push({ host, reason: 'it has no data' });
    else choice.starting.push(member);
  }

  // Servers that join one at a time were no voters yet when their restore ended.
  const last = settlement?.entry ?? situation.record?.entries.findLast(({ state }) => state !== 'rolled-back');
  const endedGrowing = last?.grows && (kept !== undefined || last.state === 'unverified');
  const voters =
    (endedGrowing ? choice.starting : (kept?.members ?? knownPeers(situation))).length || situation.members.length;
  const alreadyServing = choice.starting.some(({ status }) => status?.hasQuorum);
  if (alreadyServing || choice.starting.length >= quorumOf(voters)) return choice;
  const survivor = choice.starting[0]?.host;
  throw new RefloatError({
    code: 'TOO_FEW_MEMBERS',
    message: `${choice.starting.length} of ${voters} members can start with their data, and a quorum is ${quorumOf(voters)}.`,
    remedy: `Run \`refloat restore --snapshot latest\`${survivor ? `, or \`refloat restore --from-member ${survivor}\`` : ''}.`,
  });
}
