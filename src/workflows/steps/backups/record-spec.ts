import { uuid4 } from '@temporalio/workflow';
import { withApplied } from '../../../model/applied.js';
import { refuseIfAny } from '../../../model/errors.js';
import { firstRecord, newestRecord, unfinishedEntry, type ClusterRecord } from '../../../model/record.js';
import { liveClusters, peerOf, serversOf } from '../../../model/survey.js';
import { allOf } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import { survey } from '../observe.js';
import { writeRecordCopy } from '../record-copy.js';
import { withServerPermits } from '../server-permits.js';
import { seesEnough, type Glance } from './glance.js';

/** Why the hosts' record is best left alone for now. */
export function obstacleToRecording(operation: Operation, seen: Glance): string | undefined {
  const unfinished = unfinishedEntry(seen.record);
  if (unfinished) return `${unfinished.operation} is unfinished`;
  const ids = new Set(serversOf(seen).flatMap(({ record }) => record?.clusterId ?? []));
  if (ids.size > 1) return 'they hold the records of different clusters';
  return seesEnough(operation, seen) ? undefined : 'too few of them could be looked at';
}

/** Writes on the hosts that answered which documents were applied. */
export function recordSpec(operation: Operation<'apply'>, seen: Glance): Promise<ClusterRecord> {
  const servers = serversOf(seen).map(({ host }) => host);
  return withServerPermits(operation, seen, 'record', async (seat) => {
    const without = operation.target.hosts.map(({ metadata }) => metadata.name).filter((one) => !servers.includes(one));
    const held = await survey(operation, { title: 'read the record', without });
    refuseIfAny(held.failures);
    // By this id the store's copy is told from that of another cluster at the same addresses.
    const [live, ...rivals] = liveClusters(held.members, undefined);
    const etcdClusterId = rivals.length === 0 ? live?.etcdClusterId : undefined;
    const known =
      newestRecord([...serversOf(held).map(({ record }) => record), seen.record]) ??
      firstRecord(uuid4(), { etcdClusterId, members: held.members.map(peerOf), leftOut: [] });
    const applied = { operation: operation.id, by: operation.permit().startedBy, at: new Date().toISOString() };
    const record = { ...withApplied(known, operation.asWritten, applied), generation: known.generation + 1 };

    operation.failure = { outcome: 'failed', summary: 'The file is only partly applied. Run `refloat apply` again.' };
    await allOf(
      servers.map((host) =>
        operation.step('record the file as applied', { host }).writeRecord({ ...seat(host), record }),
      ),
    );
    await writeRecordCopy(operation, record);
    return record;
  });
}
