import { uuid4 } from '@temporalio/workflow';
import { canonicalJson } from '../../../model/digest.js';
import { RefloatError, refuseIfAny } from '../../../model/errors.js';
import { firstHostedRecord, type HostedRecord } from '../../../model/hosted/record.js';
import { CONTROL_PLANE_PHASE } from '../../../model/hosted/target.js';
import { checkSkew } from '../../../model/kubeadm/skew.js';
import type { Plan } from '../../../model/operation.js';
import { nameOf } from '../../../model/spares.js';
import { listOf } from '../../../model/units.js';
import { urlOf } from '../../../modules/objects.js';
import { checkHosted, fixedIn } from '../../../modules/plane.js';
import { PLANNED, type Conclusion, type Operation } from '../../engine/operation.js';
import { OPTIONAL } from '../../engine/steps.js';
import { planSchedules } from '../backups/schedules.js';
import { Tenancy } from './tenancy.js';
import { applyModules, removeModules } from './walk.js';
import { applyWorkers } from './workers.js';

type Apply = Operation<'apply'>;

/** An API that is down cannot tell of its kubelets, and must not keep the apply that mends it from running. */
async function checkKubelets({ operation, cluster, found, seat }: Tenancy): Promise<void> {
  const wanted = cluster.spec.version;
  if ((found?.data.version ?? wanted) === wanted) return;
  const api = await operation
    .quietly(OPTIONAL)
    .viewApi(seat)
    .catch(() => undefined);
  const kubelets = (api?.nodes ?? []).flatMap(({ name, version }) => (version ? { host: name, version } : []));
  refuseIfAny(checkSkew({ wanted, apiServers: [], kubelets, etcd: [], workersOnly: false }));
}

/** A cluster that is created anew is empty, and all that ran on it would be taken for deleted. */
function recordFor({ options }: Apply, { cluster, found, site }: Tenancy): HostedRecord {
  if (found) return found;
  if (!options.existed || options.recreate) return firstHostedRecord(uuid4(), fixedIn(cluster.spec));
  throw new RefloatError({
    code: 'HOSTED_DATA_LOST',
    message: `${site.name} has existed, and both its record and its API server's Deployment are gone.`,
    remedy:
      'Put either back. Or delete the HostedCluster, create it again, and restore a snapshot with --allow-other-cluster.',
  });
}

function factsOf({ asWritten }: Apply, { cluster, found, etcd }: Tenancy): Plan['facts'] {
  const { version } = cluster.spec;
  const running = found?.reached;
  const change =
    running === undefined
      ? `create, at ${version}`
      : running === version
        ? 'apply each module'
        : `upgrade from ${running} to ${version}`;
  return [
    { label: 'Control plane', value: change },
    { label: 'etcd', value: etcd ? `a prefix of ${etcd.name}` : 'its own' },
    ...(asWritten.workers.length > 0
      ? [
          {
            label: 'Workers',
            value: `join, upgrade or remove as the groups say, among ${listOf(asWritten.workers.map(nameOf))}`,
          },
        ]
      : []),
  ];
}

export async function applyHosted(operation: Apply): Promise<Conclusion> {
  const tenancy = new Tenancy(operation);
  const { cluster, site } = tenancy;
  refuseIfAny(checkHosted(cluster));
  await tenancy.look(operation.options.takeOver);
  const record = recordFor(operation, tenancy);
  // Until an API server has run, a mistake in a field that cannot be changed can still be mended.
  if (record.hasApi) refuseIfAny(checkHosted(cluster, record));
  await checkKubelets(tenancy);
  const schedules = await planSchedules(operation, record.clusterId);
  const plan = {
    title: `Apply the spec of ${site.name}`,
    facts: [...factsOf(operation, tenancy), ...schedules.facts],
    hosts: [],
    warnings: schedules.warnings,
  };
  if (!(await operation.agree(plan))) return PLANNED;

  return tenancy.hold(record, async () => {
    operation.phase(CONTROL_PLANE_PHASE);
    operation.failure = { outcome: 'failed', summary: 'Its control plane is only partly as the spec says.' };
    if (!record.hasApi && canonicalJson(record.fixed) !== canonicalJson(fixedIn(cluster.spec))) {
      // Kubernetes lets no StatefulSet's volumes be changed, and these are still empty.
      await removeModules(tenancy, 'etcd');
      await tenancy.note({ fixed: fixedIn(cluster.spec) });
    }
    const { facts } = await applyModules(tenancy);
    const endpoint = urlOf(facts.address!, facts.port!);
    const serves = `${site.name} serves Kubernetes ${cluster.spec.version} at ${endpoint}.`;
    operation.failure = { outcome: 'failed', summary: serves };
    await schedules.carryOut(record.clusterId);
    const workers = await applyWorkers(operation, tenancy);
    const summary = [serves, workers?.summary].filter(Boolean).join(' ');
    operation.failure = { outcome: 'failed', summary };
    refuseIfAny(workers?.failures ?? []);
    return { summary, hosts: workers?.hosts ?? [], result: { changed: true, endpoint, clusterId: record.clusterId } };
  });
}
