import type { Filter } from '../contents/filter.js';
import { RefloatError, type Finding } from '../errors.js';
import { stalePlan, type OptionsOf } from '../operation.js';
import { settlementOf, type Situation } from '../situation.js';
import type { SnapshotSource } from '../source.js';
import { serversOf } from '../survey.js';
import { checkOrigin } from './snapshot.js';

type Options = OptionsOf<'restore'>;

const FOR_WHOLE = {
  fromMember: '--from-member',
  map: '--map',
  fenced: '--fenced',
  token: 'A token',
  allowOlderVersion: '--allow-older-version',
  removeStaleNodes: '--remove-stale-nodes',
  killWorkerPods: '--kill-worker-pods',
  workerBatch: '--worker-batch',
};
const FOR_PART = { overwrite: '--overwrite', encryptionConfig: '--encryption-config' };

/** Either mistake could turn a wish for one namespace into a restore of the whole cluster. */
export function checkPartialOptions(options: Options): Finding[] {
  const { only } = options;
  const idle = Object.entries(only ? FOR_WHOLE : FOR_PART).filter(([name]) => options[name as keyof Options]);
  const findings = idle.map(([, flag]): Finding => ({
    code: 'USAGE',
    message: only
      ? `${flag} is for a restore of the whole cluster, and --only restores part.`
      : `${flag} goes with --only.`,
    remedy: only ? 'Leave one of them out.' : 'Say what to restore, as in --only namespace=shop.',
  }));
  if (!only || Object.values(only).some(Boolean)) return findings;
  return [
    ...findings,
    { code: 'USAGE', message: '`only` chooses nothing.', remedy: 'Give it a namespace, kind, name or prefix.' },
  ];
}

/** `triedBy` is an operation that began the same request, and did not finish it. */
export function checkPartial(
  situation: Situation,
  snapshot: SnapshotSource,
  { only, allowOtherCluster = false }: Options & { only: Filter },
  triedBy?: string,
): Finding[] {
  const findings = checkOrigin(situation, snapshot, allowOtherCluster);
  if (triedBy !== undefined) {
    const message = `${triedBy} began this request, and did not finish it.`;
    findings.push({ code: 'REQUEST_SPENT', message, remedy: 'To try again, make a request of another name.' });
  }
  const unfinished = settlementOf(situation)?.entry.operation;
  if (unfinished !== undefined) {
    const message = `${unfinished} ended halfway, so it is not settled which data the cluster has.`;
    findings.push({ code: 'RESTORE_UNFINISHED', message, remedy: 'Run `refloat start` first.' });
  }
  const hasApi = serversOf(situation).some(({ kubernetes }) => kubernetes?.settings.api);
  if (!hasApi && (only.namespace ?? only.kind ?? only.name)) {
    findings.push({
      code: 'API_NEEDED',
      message: `Objects are restored through an API server, and ${situation.target.name} has none on the hosts that take part.`,
      remedy: 'Name the Cluster that uses this etcd, or choose keys with --only prefix=.',
    });
  }
  return findings;
}

export function stalePart(): RefloatError {
  return new RefloatError(stalePlan('some of what it chose has been created, changed or deleted'));
}
