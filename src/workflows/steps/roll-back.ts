import type { Finding } from '../../model/errors.js';
import { unfinishedEntry, withState } from '../../model/record.js';
import { hasData, isMember, type Server } from '../../model/survey.js';
import { failuresOf } from '../engine/failures.js';
import type { HeldCluster } from '../held-cluster.js';
import { awaitReady } from './start-members.js';

/**
 * Runs the recorded undos, newest first, and returns those that failed. A host whose undo fails is left alone from
 * then on, so it stays held, while the others go back into service.
 */
export async function rollBack(cluster: HeldCluster): Promise<Finding[]> {
  const { operation } = cluster;
  const failures: Finding[] = [];
  const going = (): Server[] => cluster.servers.filter((server) => !failures.some(({ host }) => host === server.host));
  const isRecorded = unfinishedEntry(cluster.record)?.operation === operation.id;
  const record = async (state: 'rolling-back' | 'rolled-back'): Promise<Finding[]> =>
    isRecorded ? cluster.attemptRecord(withState(cluster.record, operation.id, state), going()) : [];

  operation.phase('roll back');
  failures.push(...(await cluster.attemptEach(going(), (planner) => planner.halt())));
  // Recorded before anything moves, so that whoever takes over goes on in the same direction.
  failures.push(...(await record('rolling-back')));
  for (const wave of cluster.undoWaves.toReversed()) {
    const undosOn = (host: string): typeof wave => wave.filter((step) => step.host === host);
    const attempt = cluster.attemptEach(going(), (planner) =>
      planner.apply(...undosOn(planner.host).map(({ instruction }) => instruction)),
    );
    failures.push(...(await attempt));
  }
  if (failures.length === 0) failures.push(...(await record('rolled-back')));

  const served = going()
    .filter(isMember)
    .filter((member) => member.status?.hasQuorum && hasData(member));
  if (failures.length === 0 && served.length > 0) {
    failures.push(...(await failuresOf(awaitReady(cluster, 'wait for the old cluster to serve', served, {}))));
  }
  if (failures.length > 0) {
    operation.failure = {
      outcome: 'stopped',
      summary: 'It failed, and so did part of its rollback. No data was deleted.',
    };
  }
  return failures.map((finding) => ({ ...finding, message: `While rolling back: ${finding.message}` }));
}
