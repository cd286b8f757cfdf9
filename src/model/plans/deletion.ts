import { doomedIn } from '../build/deletion.js';
import type { Scene } from '../build/scene.js';
import { isBuilt } from '../build/setup.js';
import { describeCluster } from '../describe.js';
import type { Plan } from '../operation.js';
import { permitWarnings } from './rollout.js';

export function deletionPlan(scene: Scene, saves: boolean): Plan {
  const { name } = scene.cluster.metadata;
  const doomed = doomedIn(scene);
  return {
    title: `Delete ${name}`,
    facts: [
      { label: 'Cluster now', value: describeCluster(doomed, scene.record) },
      { label: 'Last snapshot', value: saves ? 'yes' : 'none' },
      { label: 'Schedules', value: 'deleted' },
      { label: 'Kept', value: 'the data on each host, and every snapshot' },
    ],
    hosts: doomed.map(({ host, settings, facts }) => ({
      host,
      steps: [
        'stop etcd',
        `set its data aside in ${facts.dataWork}`,
        isBuilt(settings) ? 'set its unit, settings and certificates aside' : 'keep its own etcd from starting',
      ],
    })),
    warnings: [`${name} serves no client from then on.`, ...permitWarnings(scene)],
  };
}
