// Runs `refloat controller`. Every replica watches the resources and serves the task queue, and one of them leads.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { confine, readSecretsWith } from '../../activities/local/trust.js';
import { ManagementApi } from '../../activities/management-api/api.js';
import { useManagementApi } from '../../activities/management-api/connection.js';
import { requireCurrentCrds } from '../../activities/management/installed-crds.js';
import { Resources } from '../../activities/management/resources.js';
import { messageOf } from '../../model/errors.js';
import { withSession } from '../cli/operations/session.js';
import { note } from '../cli/output.js';
import { announce, drain, drainLimitOf, metricsOf, startWorker } from '../cli/serve.js';
import { stopSignal } from '../cli/signals.js';
import { findService } from '../temporal/service.js';
import { Election } from './election.js';
import { Reconciler } from './reconciler.js';
import { settingsOf, type ControllerFlags } from './settings.js';

const log = (level: string, message: string): void => note(`${new Date().toISOString()} ${level} ${message}`);
const warn = (message: string): void => log('WARN', message);

export async function control(flags: ControllerFlags): Promise<void> {
  const { role, watchFilter, maxOperations, namespace: namespaces = [] } = flags;
  const { name, taskQueue, folderRoot, leaseMs, ...pace } = settingsOf(flags);
  const drainMs = drainLimitOf(flags);
  const api = await ManagementApi.connect(flags.context);
  const resources = new Resources(api, { namespaces: [...new Set(namespaces)], watchFilter }, warn);
  useManagementApi(api);
  confine({ folderRoot });
  readSecretsWith((...where) => resources.readSecret(...where));
  const metrics = await metricsOf({ ...flags, file: undefined });
  await resources.start();
  await requireCurrentCrds(api);

  const session = await withSession(findService(flags, note), (found) => Promise.resolve(found));
  const identity = `${hostname()}_${randomBytes(4).toString('hex')}`;
  const election = new Election(api, {
    namespace: flags.leaseNamespace ?? api.ownNamespace,
    name,
    identity,
    durationMs: leaseMs,
  });
  const serve = async (): ReturnType<typeof startWorker> => {
    const { managementActivities } = await import('../../activities/management/activities.js');
    return startWorker(session, taskQueue, metrics, managementActivities(resources));
  };
  const worker = role === 'controller' ? undefined : await serve();
  const stopped = stopSignal();
  if (role !== 'worker') {
    const uiUrl = flags.temporalUi ?? session.service.uiUrl;
    const isLeading = (): boolean => election.isLeading;
    const settings = {
      ...pace,
      taskQueue,
      uiUrl,
      maxOperations,
      confinement: { folderRoot },
      identity,
      isLeading,
      warn,
    };
    const reconciler = new Reconciler(resources, session.client, settings);
    await election.start(() => {
      log('INFO', `${identity} leads.`);
      reconciler.resync();
    }, warn);
  }
  announce(flags, session, taskQueue, metrics);

  await Promise.race([stopped, ...(worker ? [worker.running] : [])]);
  if (role !== 'worker')
    await election.resign().catch((error: unknown) => warn(`The Lease is left to run out: ${messageOf(error)}`));
  if (worker) await drain(worker, drainMs);
}
