import { uuid4 } from '@temporalio/workflow';
import { firstHostedRecord } from '../../../model/hosted/record.js';
import { fixedIn } from '../../../modules/plane.js';
import { PLANNED, type Conclusion, type Operation } from '../../engine/operation.js';
import { removeSchedules } from '../backups/schedules.js';
import { saveTenant } from './snapshots.js';
import { Tenancy } from './tenancy.js';
import { removeModules } from './walk.js';
import { resetWorkers } from './workers.js';

export async function deleteHosted(operation: Operation<'deleteCluster'>): Promise<Conclusion> {
  const { id, options } = operation;
  const tenancy = new Tenancy(operation);
  const { cluster, site } = tenancy;
  await tenancy.look(options.takeOver);
  const { found } = tenancy;
  const hasData = found !== undefined && (found.data.version !== undefined || found.isRecovered) && !found.isGoing;
  const saves = cluster.spec.backup !== undefined && options.snapshot !== false && hasData;
  const plan = {
    title: `Delete ${site.name}`,
    facts: [
      { label: 'Last snapshot', value: saves ? 'yes' : 'none' },
      {
        label: 'Deleted',
        value: `its pods, Services, keys and ${tenancy.etcd ? `its prefix of ${tenancy.etcd.name}` : "etcd's volumes"}`,
      },
      { label: 'Kept', value: 'every snapshot' },
    ],
    hosts: operation.target.workers.map(({ metadata }) => ({
      host: metadata.name,
      steps: ['if it is a worker, remove every pod, and set its files aside'],
    })),
    warnings: [`${site.name} runs nothing from then on, and only a snapshot brings its data back.`],
  };
  if (!(await operation.agree(plan))) return PLANNED;

  const takeDown = async (): Promise<Conclusion> => {
    operation.failure = {
      outcome: 'failed',
      summary: `No last snapshot could be taken, so ${site.name} still runs. Without spec.backup none is tried.`,
    };
    const snapshot = saves ? (await saveTenant(tenancy, `final-${id}`)).name : undefined;
    operation.failure = { outcome: 'failed', summary: `${site.name} is only partly taken down.` };
    const schedules = await removeSchedules(operation, found?.clusterId);
    await resetWorkers(operation, tenancy);
    operation.phase('take down');
    await tenancy.note({ isGoing: true });
    await removeModules(tenancy);
    await operation.quietly().deleteHostedRecord(tenancy.seat);
    if (snapshot) operation.next.push(`The last snapshot is ${snapshot}.`);
    return { summary: `${site.name} is deleted.`, result: { changed: true, snapshot, schedules } };
  };
  if (found && (await tenancy.isStored())) return tenancy.hold(found, takeDown);
  // Its namespace may be going, where no record can be made to hold it by.
  tenancy.found = { ...(found ?? firstHostedRecord(uuid4(), fixedIn(cluster.spec))), isGoing: true };
  return takeDown();
}
