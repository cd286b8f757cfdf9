import { messageOf } from '../../model/errors.js';
import { conditionIn, conditionsOf, type Verdict } from '../../model/management/conditions.js';
import { FINALIZER } from '../../model/management/names.js';
import type { AnyObject, Reconciled } from '../../model/management/objects.js';
import type { ClusterResourceStatus, PluginStatus, StatusFinding } from '../../model/management/status.js';
import type { Context } from './context.js';

const LONGEST_EVENT_MESSAGE = 1024;
/** The reasons for not being Ready that are nobody's fault. */
const IN_GOOD_ORDER = [
  'Applying',
  'Installing',
  'Waiting',
  'Saving',
  'Restoring',
  'Observing',
  'Queued',
  'Paused',
  'Deleting',
  'WaitingForApproval',
  'WaitingForEtcd',
];

export type Fields = Pick<ClusterResourceStatus, 'operation' | 'hardwareCheck' | 'appliedAt' | 'touched'> &
  Pick<PluginStatus, 'clusters' | 'installed'> & {
    findings?: StatusFinding[];
  };

/** An Event is a courtesy, so nothing waits for it. */
function announce(
  { resources, identity, warn }: Context,
  resource: Reconciled,
  { status, reason, message }: Verdict,
): void {
  const {
    apiVersion,
    kind,
    metadata: { namespace, name, uid },
  } = resource;
  const now = new Date().toISOString();
  const body = {
    metadata: { generateName: `${name}.` },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    type: (status === 'True' && !reason.startsWith('Already')) || IN_GOOD_ORDER.includes(reason) ? 'Normal' : 'Warning',
    reason,
    message: message.slice(0, LONGEST_EVENT_MESSAGE),
    source: { component: 'refloat' },
    reportingInstance: identity,
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  resources.api
    .send('POST', `/api/v1/namespaces/${namespace}/events`, { body })
    .catch((error: unknown) => warn(`An Event of ${namespace}/${name} is lost: ${messageOf(error)}`));
}

/** Writes the controller's part of a status, if it differs, and an Event when Ready has a new reason. */
export async function report(
  context: Context,
  resource: Reconciled,
  verdicts: Record<string, Verdict | undefined> & { Ready: Verdict },
  { findings = [], ...fields }: Fields,
): Promise<void> {
  const { generation } = resource.metadata;
  const conditions = conditionsOf(verdicts, resource.status?.conditions, generation, new Date());
  await context.resources.setStatus(resource, {
    ...fields,
    findings: findings.length > 0 ? findings : undefined,
    conditions,
    observedGeneration: generation,
  });
  if (conditionIn(resource.status, 'Ready')?.reason !== verdicts.Ready.reason)
    announce(context, resource, verdicts.Ready);
}

export function finalizersOf({ metadata: { finalizers = [] } }: AnyObject, isWanted: boolean): string[] {
  return [...finalizers.filter((one) => one !== FINALIZER), ...(isWanted ? [FINALIZER] : [])];
}

export const hasFinalizer = ({ metadata }: AnyObject): boolean => metadata.finalizers?.includes(FINALIZER) ?? false;

export async function setFinalizer<One extends AnyObject>(
  { resources }: Context,
  object: One,
  isWanted: boolean,
): Promise<One> {
  if (hasFinalizer(object) === isWanted) return object;
  return resources.patch(object, { metadata: { finalizers: finalizersOf(object, isWanted) } });
}
