import { corruptAlarm } from '../defrag.js';
import { RefloatError, type Finding } from '../errors.js';
import type { ClusterRecord } from '../record.js';
import { alarmsOf, checkClearing, checkOwner } from '../rollout/checks.js';
import { isDeleted } from '../rollout/ledger.js';
import type { WorkerFacts } from '../situation.js';
import { liveClusters, type LiveCluster, type Member } from '../survey.js';
import { isInUse, type Scene } from './scene.js';
import { isBuilt } from './setup.js';

/** The members to clear: those with data or a process, and built ones that have lost both. */
export function doomedIn({ sites }: Scene): Member[] {
  return sites
    .filter((site) => site.role !== 'spare' && site.member && (isInUse(site) || isBuilt(site.member.settings)))
    .map(({ member }) => member!);
}

/** What to take the last snapshot of. A deletion that has already cost the cluster its quorum has had one. */
export function lastToSave(live: LiveCluster | undefined, record: ClusterRecord | undefined): LiveCluster | undefined {
  if (live && alarmsOf(live).includes('CORRUPT')) {
    const remedy = 'No snapshot is taken under that alarm. To go without the last one, pass --no-snapshot.';
    throw new RefloatError({ ...corruptAlarm(), remedy });
  }
  if (live || isDeleted(record)) return live;
  throw new RefloatError({
    code: 'NO_QUORUM',
    message: 'No quorum answers, so no last snapshot can be taken.',
    remedy: 'Run `refloat start` first, or pass --no-snapshot.',
  });
}

export function checkDeletion(scene: Scene, worker: WorkerFacts): Finding[] {
  const { cluster, usedBy, record } = scene;
  const doomed = doomedIn(scene);
  const findings = [...checkOwner(scene), ...doomed.flatMap((member) => checkClearing(member, worker))];
  if (usedBy.length > 0) {
    const message = `${usedBy.join(' and ')} keeps its data in ${cluster.metadata.name}.`;
    findings.push({
      code: 'WOULD_STRAND_CLIENTS',
      message,
      remedy: 'If that cluster is gone, take it out of the file.',
    });
  }
  if (liveClusters(doomed, record).length > 1) {
    const remedy = 'Take the wrong hosts out of the file.';
    findings.push({ code: 'NOT_ONE_CLUSTER', message: 'These hosts serve different clusters.', remedy });
  }
  return findings;
}
