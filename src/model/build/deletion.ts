import type { Finding } from '../errors.js';
import { checkClearing, checkOwner } from '../rollout/checks.js';
import type { WorkerFacts } from '../situation.js';
import { liveClusters, type Member } from '../survey.js';
import { isInUse, type Scene } from './scene.js';
import { isBuilt } from './setup.js';

/** The members to clear: those with data or a process, and built ones that have lost both. */
export function doomedIn({ sites }: Scene): Member[] {
  return sites
    .filter((site) => site.role !== 'spare' && site.member && (isInUse(site) || isBuilt(site.member.settings)))
    .map(({ member }) => member!);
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
