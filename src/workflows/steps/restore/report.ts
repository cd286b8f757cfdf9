import { RefloatError } from '../../../model/errors.js';
import type { Report } from '../../../model/operation.js';
import { absentHosts, type Situation } from '../../../model/situation.js';
import type { SnapshotSource, Source } from '../../../model/source.js';
import { hasData, hexId, setAsidePath } from '../../../model/survey.js';
import { countOf } from '../../../model/units.js';
import type { Conclusion } from '../../engine/operation.js';
import type { HeldCluster } from '../../held-cluster.js';
import type { Goal } from './goal.js';

export function alreadyRun({ operation, verified }: { operation: string; verified: boolean }): Conclusion {
  const summary = `This request was carried out by ${operation}, and is not run again.`;
  if (verified) return { code: 'ALREADY_DONE', summary, result: { operation } };
  throw new RefloatError({
    code: 'REQUEST_UNVERIFIED',
    message: `${operation} started this request's restored data, and ended before verifying it.`,
    remedy: 'Run `refloat status`, and then `refloat start`. To restore once more, use another request id.',
  });
}

export function refuseIfTried({ record }: Situation, requestId: string | undefined): void {
  const tried = record?.entries.find((entry) => requestId !== undefined && entry.requestId === requestId);
  if (tried === undefined) return;
  throw new RefloatError({
    code: 'REQUEST_SPENT',
    message: `${tried.operation} began this request, and did not finish it.`,
    remedy: 'To try again, make a request of another name.',
  });
}

export function concludeRestore(
  cluster: HeldCluster,
  source: Source,
  { facts }: SnapshotSource,
  goal: Goal,
  kubernetes: Required<Pick<Report, 'hosts' | 'result'>>,
): Conclusion {
  const { operation, members, situation } = cluster;
  const { etcdClusterId } = cluster.record.current;
  const absent = absentHosts(situation).map(({ metadata }) => metadata.name);
  if (members.some(hasData)) operation.next.push('To go back to the data from before this, run `refloat undo`.');
  operation.next.push(
    ...absent.map((host) => `Keep clients off ${host} until \`refloat member replace ${host}\` has run.`),
  );

  return {
    summary:
      `Restored ${operation.target.name} from ${source.name}: ${countOf(facts.keyCount, 'key')} on ` +
      `${countOf(members.length, 'member')}, verified.`,
    hosts: [
      ...members.map((member) => ({
        host: member.host,
        state: hasData(member) ? `serving; earlier data is in ${setAsidePath(member, operation.id)}` : 'serving',
      })),
      ...situation.apiOnly.map(({ host }) => ({ host, state: 'serving' })),
      ...absent.map((host) => ({ host, state: 'left out, with its old data' })),
      ...kubernetes.hosts,
    ],
    result: {
      source: source.name,
      keyCount: facts.keyCount,
      sourceRevision: facts.revision,
      revision: goal.revision,
      clusterId: cluster.record.clusterId,
      etcdClusterId,
      etcdClusterIdHex: etcdClusterId && hexId(etcdClusterId),
      ...kubernetes.result,
    },
  };
}
