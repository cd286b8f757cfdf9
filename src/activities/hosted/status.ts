import type { Diagnosis } from '../../model/diagnosis.js';
import { describePermit } from '../../model/permit.js';
import type { HostedSight } from './look.js';

/** In the words that every cluster's status uses. */
export function diagnoseHosted({
  record,
  permit,
  isServing,
  components,
  drift,
  problems,
  endpoint,
}: HostedSight): Diagnosis & { summary: string } {
  const isWhole = components.every(({ replicas, readyReplicas }) => readyReplicas >= Math.max(replicas, 1));
  const advice = [
    ...problems.map(({ message, remedy }) => `${message} ${remedy}`),
    ...(drift.length > 0 && !permit
      ? [`The controller puts right what is not as the spec says: ${drift.join(', ')}.`]
      : []),
    ...(permit ? [`It is held by ${describePermit(permit)}.`] : []),
  ];
  if (!isServing)
    return {
      health: 'down',
      summary: record ? 'its API does not serve its data' : 'it has not been created',
      problems,
      advice,
    };
  const summary = `serving Kubernetes ${record!.data.version ?? ''}${endpoint ? ` at ${endpoint}` : ''}`;
  return { health: isWhole ? 'healthy' : 'degraded', summary, problems, advice };
}
