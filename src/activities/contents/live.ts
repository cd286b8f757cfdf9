// The two ways of reading a cluster that serves: all of it, or only its keys.
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { servingCluster } from '../../model/checks/serving.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { SnapshotFacts } from '../../model/snapshot.js';
import type { PooledTarget } from '../../model/spares.js';
import { newestRecord } from '../../model/record.js';
import { withMember, type MemberClient } from '../etcd/member-client.js';
import { surveyHosts, surveyOf } from '../hosts/survey.js';
import { inspectSnapshot } from '../snapshots/inspect.js';
import { PartFile } from '../snapshots/part-file.js';
import type { SshPool } from '../ssh/pool.js';
import type { Entries } from '../snapshots/entries.js';
import { makeFolder } from './guarded.js';

/** A snapshot of the cluster as it is now, in `scratchDir`. */
export async function captureLive(
  pool: SshPool,
  target: PooledTarget,
  scratchDir: string,
): Promise<{ plainPath: string; facts: SnapshotFacts }> {
  const { members, failures } = await surveyHosts(pool, surveyOf(target));
  const { serving } = servingCluster({ members, record: newestRecord(members.map(({ record }) => record)) }, failures);
  // The leader has the most to do.
  const { host, settings } = serving.find(({ status }) => !status?.isLeader) ?? serving[0];
  const shell = pool.shell(target.hosts.find(({ metadata }) => metadata.name === host)!);

  const plainPath = join(await makeFolder(scratchDir), 'live.db');
  const file = await PartFile.create(plainPath);
  try {
    await withMember(shell, settings.client, target.client, (member) => member.snapshot(file.stream));
    await finished(file.stream.end());
  } catch (error) {
    if (file.failure === undefined) throw error;
    throw new RefloatError({
      code: 'SCRATCH_UNWRITABLE',
      message: `The cluster's data cannot be copied into ${scratchDir}: ${messageOf(file.failure)}.`,
      remedy: 'Free some space there, or point REFLOAT_HOME at a larger disk.',
    });
  } finally {
    await file.close();
  }
  return { plainPath, facts: await inspectSnapshot(plainPath, { label: `the data from ${host}` }) };
}

export function keysOf(member: MemberClient, signal: AbortSignal): Entries {
  return async (visit) => {
    for await (const page of member.keys.pages()) {
      signal.throwIfAborted();
      for (const { key, value, mod_revision: revision, lease } of page) {
        visit({ key, value, modRevision: Number(revision), isLeased: lease !== '0' });
      }
    }
  };
}
