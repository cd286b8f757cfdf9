// A hosted cluster's restore fills a new prefix of keys, and points the API server at it. The old prefix is what is set aside.
import { CancellationScope } from '@temporalio/workflow';
import { checkPartialOptions } from '../../../model/checks/partial.js';
import { checkUndoIsMeant } from '../../../model/checks/undo.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import { begun, switchedTo, withoutExpired, type HostedData } from '../../../model/hosted/record.js';
import {
  checkHostedSnapshot,
  checkHostedVersion,
  hostedRestorePlan,
  setAsideToUndo,
} from '../../../model/hosted/restore.js';
import type { SnapshotSource } from '../../../model/source.js';
import { countOf } from '../../../model/units.js';
import { checkHosted } from '../../../modules/plane.js';
import { failuresOf } from '../../engine/failures.js';
import { PLANNED, type Conclusion, type Operation } from '../../engine/operation.js';
import { cleanUp } from '../clean-up.js';
import { withTenantPreview } from '../restore/preview.js';
import { untilStarted } from '../start-members.js';
import { restoreHostedPart } from './restore-part.js';
import { Tenancy } from './tenancy.js';
import { applyModules } from './walk.js';

type Rewind = Operation<'restore'> | Operation<'undo'>;

/** Nothing, if the request has been carried out before. */
async function begin(operation: Rewind): Promise<Tenancy | undefined> {
  const { takeOver, requestId } = operation.options;
  const tenancy = new Tenancy(operation);
  await tenancy.look(takeOver);
  if (requestId !== undefined && tenancy.record.requests.includes(requestId)) return undefined;
  if (requestId !== undefined && tenancy.record.requests.includes(begun(requestId))) {
    const message = 'An earlier restore began this request, and did not finish it.';
    throw new RefloatError({ code: 'REQUEST_SPENT', message, remedy: 'To try again, make a request of another name.' });
  }
  refuseIfAny(checkHosted(tenancy.cluster, tenancy.record));
  return tenancy;
}

const AFTER_NEW_ETCD =
  "etcd is newer than this data, so whatever watched the cluster before may now see no change. Reboot each worker, and restart the cluster's other clients.";

const ALREADY_DONE: Conclusion = {
  code: 'ALREADY_DONE',
  summary: 'This request was carried out before. Nothing was changed.',
  result: { changed: false },
};

/** Whatever would keep the API server from starting again is found before it is stopped. */
async function prepare(operation: Rewind, tenancy: Tenancy): Promise<void> {
  operation.phase('prepare');
  operation.failure = { outcome: 'failed', summary: 'Its data was not changed, and its API server was not stopped.' };
  await applyModules(tenancy, 'below');
}

async function stage(operation: Rewind, tenancy: Tenancy, source: SnapshotSource): Promise<void> {
  operation.phase('stage');
  const quota = tenancy.cluster.spec.etcd?.extraArgs?.['quota-backend-bytes'];
  try {
    const { isEtcdNew } = await operation
      .step('write its keys beside the live ones', { timeout: 'transfer' })
      .stageTenant({ ...tenancy.data, source, quota });
    await operation.pauseIfAsked();
    if (isEtcdNew) operation.next.push(AFTER_NEW_ETCD);
  } catch (error) {
    await cleanUp(() => operation.quietly().dropUnrecorded(tenancy.data));
    throw error;
  }
}

/** Until the record is switched, a failure starts the old data again. */
async function switchTo(operation: Rewind, tenancy: Tenancy, next: HostedData): Promise<number> {
  const { id, options, timeouts } = operation;
  const restart = (): Promise<unknown> => CancellationScope.nonCancellable(() => applyModules(tenancy, 'outside'));
  operation.phase('switch');
  let keys: number;
  try {
    await operation
      .step('stop the API server and its controllers', untilStarted(operation))
      .stopHostedPrograms({ ...tenancy.seat, waitMs: timeouts.start });
    keys = await operation.quietly().outrunWatches({ ...tenancy.data, generation: next.generation });
    if (keys === 0)
      throw new RefloatError({
        code: 'NOTHING_TO_UNDO',
        message: 'That data is no longer in etcd.',
        remedy: 'Restore a snapshot.',
      });
  } catch (error) {
    const isBack = (await failuresOf(restart())).length === 0;
    operation.failure = {
      outcome: 'failed',
      summary: `Its data was not changed, and its control plane ${isBack ? 'runs again' : 'has not come back yet'}.`,
    };
    throw error;
  }
  operation.failure = {
    outcome: 'stopped',
    summary: 'The control plane has not come up on the new data. `refloat undo` goes back to the old.',
  };
  const by = { operation: id, at: new Date().toISOString(), requestId: options.requestId };
  await tenancy.note(switchedTo(tenancy.record, { ...next, version: tenancy.record.data.version }, by));
  operation.phase('start');
  await restart();
  return keys;
}

async function conclude(operation: Rewind, tenancy: Tenancy, what: string, keys: number): Promise<Conclusion> {
  const tidy = async (): Promise<void> => {
    await tenancy.note(withoutExpired(tenancy.record, tenancy.cluster.spec.setAside, Date.now()));
    await operation.quietly().dropUnrecorded(tenancy.data);
  };
  for (const { message } of await cleanUp(tidy))
    operation.next.push(`Older set-aside data is still in etcd. ${message}`);
  operation.next.push('The data from before is set aside. `refloat undo` brings it back.');
  return {
    summary: `${tenancy.site.name} serves ${what}: ${countOf(keys, 'key')}.`,
    hosts: [],
    result: { changed: true, keyCount: keys },
  };
}

export async function restoreHosted(operation: Operation<'restore'>): Promise<Conclusion> {
  const { id, options, target } = operation;
  const { snapshot: wanted, allowDbFile = false } = options;
  refuseIfAny(checkPartialOptions(options));
  if (wanted === undefined || (options.fromMember ?? options.map) !== undefined)
    throw new RefloatError({
      code: 'SOURCE_NEEDED',
      message: 'A hosted cluster is restored from a snapshot alone.',
      remedy: 'Pass --snapshot NAME, FILE or latest.',
    });
  const tenancy = await begin(operation);
  if (tenancy === undefined) return ALREADY_DONE;
  const servers = { hosts: [], layout: target.layout };
  const source = await operation
    .step('check the snapshot', { timeout: 'transfer' })
    .checkSnapshot({ operation: id, cluster: target.cluster, servers, wanted, allowDbFile });
  const findings = checkHostedSnapshot(source, tenancy.cluster, tenancy.record, options);
  // Objects that go through the API server are converted and decrypted on the way.
  refuseIfAny(findings.filter(({ code }) => !options.only || code === 'SNAPSHOT_OF_OTHER_CLUSTER'));
  if (options.only) return restoreHostedPart(operation, tenancy, source, options.only);
  const plan = hostedRestorePlan(tenancy.cluster, tenancy.record, source);
  if (!(await operation.agree(await withTenantPreview(operation, plan, tenancy.data, source)))) return PLANNED;

  return tenancy.hold(tenancy.record, async () => {
    await prepare(operation, tenancy);
    await stage(operation, tenancy, source);
    const keys = await switchTo(operation, tenancy, { generation: id });
    return conclude(operation, tenancy, `the snapshot ${source.name}`, keys);
  });
}

export async function undoHosted(operation: Operation<'undo'>): Promise<Conclusion> {
  const tenancy = await begin(operation);
  if (tenancy === undefined) return ALREADY_DONE;
  const { cluster, record } = tenancy;
  const { operation: by, at, ...data } = setAsideToUndo(record, operation.options.operation);
  refuseIfAny(checkUndoIsMeant(record.setAside, operation.options, operation.permit().startedAt));
  const what = `the data that ${by} set aside`;
  refuseIfAny(checkHostedVersion(data.version, cluster, operation.options));
  if (!(await operation.agree(hostedRestorePlan(cluster, record, { name: what, at })))) return PLANNED;
  return tenancy.hold(record, async () => {
    await prepare(operation, tenancy);
    return conclude(operation, tenancy, what, await switchTo(operation, tenancy, data));
  });
}
