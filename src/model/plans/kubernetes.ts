import { kubernetesVersionOf, versionOfSource } from '../checks/kubernetes.js';
import { hostsBesides } from '../documents/selection.js';
import { namesInFile, nodesBesides } from '../nodes.js';
import type { OptionsOf, Plan } from '../operation.js';
import type { Situation } from '../situation.js';
import type { Source } from '../source.js';
import { serversOf } from '../survey.js';
import type { TokenChoice } from '../token.js';
import { countOf, listOf } from '../units.js';

export const DEFAULT_WORKER_BATCH = 10;

type Options = Pick<OptionsOf<'restore'>, 'removeStaleNodes' | 'killWorkerPods' | 'workerBatch'>;

function describeWorkers({ target, without }: Situation, options: Options): string {
  const names = hostsBesides(target.workers, without).map(({ metadata }) => metadata.name);
  if (names.length === 0) return 'none takes part, so none is restarted';
  const pods = options.killWorkerPods ? 'pods there are killed' : 'pods there keep running';
  const batch = options.workerBatch ?? DEFAULT_WORKER_BATCH;
  const order = names.length > batch ? `, ${batch} at a time` : '';
  return `${listOf(names)} restarted afterwards${order}; ${pods}`;
}

function nodeWarnings(situation: Situation, source: Source, { removeStaleNodes }: Options): string[] {
  const names = (source.kind === 'snapshot' && source.facts.kubernetes?.nodes) || [];
  const strangers = nodesBesides(
    names.map((name) => ({ name, addresses: [] })),
    namesInFile(situation),
  );
  if (strangers.length === 0) return [];
  const fate = removeStaleNodes ? 'removed' : 'reported, or with --remove-stale-nodes removed';
  return [
    `The snapshot has ${countOf(strangers.length, 'Node')} that the file does not name (${listOf(strangers.map(({ name }) => name))}). ` +
      `Any that is on no Host and stays silent is ${fate}.`,
  ];
}

/** What a restore's plan says of Kubernetes. */
export function kubernetesPlan(
  situation: Situation,
  source: Source,
  options: Options,
  token: TokenChoice | undefined,
): Pick<Plan, 'facts' | 'warnings'> {
  const { distribution } = situation.target.layout;
  if (distribution === 'etcd') return { facts: [], warnings: [] };
  const [now, then] = [kubernetesVersionOf(serversOf(situation)), versionOfSource(source)];
  const isUnknown = source.kind === 'snapshot' && (now === undefined || then === undefined);
  return {
    facts: [
      { label: 'Kubernetes', value: [distribution, now].filter(Boolean).join(' ') },
      { label: 'Workers', value: describeWorkers(situation, options) },
    ],
    warnings: [
      ...(isUnknown ? ["The snapshot's version of Kubernetes could not be compared with the servers'."] : []),
      ...(now && then && now !== then ? [`The data is from Kubernetes ${then}, and the servers run ${now}.`] : []),
      ...(token?.isChange ? ["The server token goes back to the snapshot's, on the servers and their agents."] : []),
      ...nodeWarnings(situation, source, options),
    ],
  };
}
