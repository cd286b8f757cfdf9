import { CancellationScope, uuid4 } from '@temporalio/workflow';
import { fitOf } from '../../../distributions/etcd/build/fits.js';
import { founding, provisioning } from '../../../distributions/etcd/build/steps.js';
import { isOccupied } from '../../../model/build/fitness.js';
import {
  checkFoundingSize,
  chooseFounders,
  clusterExisted,
  earlierRecord,
  mayExistUnseen,
} from '../../../model/build/founding.js';
import { hostOf, isAnnotated, isInUse, replicasOf, siteOf, type Scene } from '../../../model/build/scene.js';
import type { Fit } from '../../../model/build/setup.js';
import { canonicalJson } from '../../../model/digest.js';
import { RefloatError, refuseIfAny, type Finding } from '../../../model/errors.js';
import { stalePlan } from '../../../model/operation.js';
import { afterwards } from '../../../model/plans/common.js';
import { permitWarnings, releaseFacts } from '../../../model/plans/rollout.js';
import { firstRecord, type ClusterRecord } from '../../../model/record.js';
import { isDeleted } from '../../../model/rollout/ledger.js';
import { tooFewHosts } from '../../../model/rollout/refusals.js';
import { placeOf } from '../../../model/rollout/standing.js';
import { peerOf } from '../../../model/survey.js';
import { countOf } from '../../../model/units.js';
import { allOf, asRefloatError, failuresOf } from '../../engine/failures.js';
import type { Conclusion, Operation } from '../../engine/operation.js';
import type { Change } from '../change.js';
import { prove } from '../finish.js';
import { checkHardware } from '../hardware/check.js';
import { clear, installBuilt } from './hosts.js';
import { findSupplies, releasesIn, withProgramsStaged } from './programs.js';
import { requireFree } from './scene.js';
import { Tenure } from './tenure.js';

type Founder = Required<Fit>;

/** `passedOver` says why other selected hosts could not have been used. */
function foundersOf(scene: Scene): { founders: Founder[]; passedOver: Finding[] } {
  // A host that does not answer may be where the cluster is.
  refuseIfAny(scene.sites.flatMap(({ failures }) => failures));
  const sites = scene.sites.filter((site) => site.isSelected && !isAnnotated(site));
  const judged = sites.map((site) => ({ site, ...fitOf(site, { cluster: scene.cluster.metadata.name }) }));
  const passedOver = judged.flatMap(({ findings }) => findings);
  refuseIfAny([...passedOver.filter(isOccupied), ...checkFoundingSize(scene)]);

  const usable = judged.filter(({ fit, findings }) => fit && findings.length === 0);
  const replicas = replicasOf(scene);
  if (usable.length < replicas) throw new RefloatError([...passedOver, tooFewHosts(replicas, usable.length)]);
  const chosen = chooseFounders(
    usable.map(({ site }) => placeOf(site)),
    replicas,
  ).map(({ host }) => host);
  const founders = usable.filter(({ site }) => chosen.includes(hostOf(site))).map(({ fit }) => fit as Founder);
  return { founders, passedOver };
}

/** Nobody has been told of the cluster yet, so whatever fails, it is taken down again. */
async function takeDown(tenure: Tenure, founders: Founder[], hasStarted: boolean): Promise<Finding[]> {
  const { operation, held } = tenure;
  operation.phase('roll back');
  const undo = async (fit: Founder): Promise<void> => {
    const planner = held.planner(fit.host);
    await planner.halt();
    if (hasStarted) await clear(tenure, tenure.member(fit.host), operation.id);
    else await planner.apply(provisioning.uninstall(tenure.work(fit), fit.blueprint));
  };
  const failures = await failuresOf(allOf(founders.map(undo)));
  if (failures.length > 0)
    held.passPointOfNoReturn('It failed, and so did part of its rollback. `refloat delete` clears what is left.');
  return failures.map((finding) => ({ ...finding, message: `While rolling back: ${finding.message}` }));
}

/** Each step does only what is left, so this also ends a creation that was cut short. Gives etcd's cluster id. */
async function startFounders(tenure: Tenure, token: string): Promise<string> {
  const { operation, held, hosts } = tenure;
  const members = hosts.map((host) => tenure.member(host));
  operation.phase('start');
  await held.applyEach(members, (member) => [founding.start(member, token)]);
  const [first] = await tenure.awaitUp('wait for every member', members, {});
  await held.applyEach(members, (member) => [founding.end(member)]);

  operation.phase('verify');
  await prove(held, members);
  await tenure.look();
  return first!.status!.clusterId;
}

async function recordCreation(tenure: Tenure, etcdClusterId: string): Promise<Conclusion> {
  const { operation, hosts } = tenure;
  const { name } = operation.target;
  const members = hosts.map((host) => tenure.member(host));
  operation.failure = {
    outcome: 'failed',
    summary: `${name} serves, but is not recorded. Run \`refloat apply\` again.`,
  };
  await CancellationScope.nonCancellable(() =>
    tenure.note({ etcdClusterId, ready: members.map(peerOf), leftOut: [] }, hosts),
  );

  operation.next.push('Run `refloat credentials --out DIR` for the endpoints and a client certificate.');
  return {
    summary: `${name} serves, with ${countOf(hosts.length, 'member')} on etcd ${members[0]!.settings.version}.`,
    hosts: tenure.states(),
    result: { created: true, endpoints: members.flatMap(({ settings }) => settings.clientUrls) },
  };
}

async function create(tenure: Tenure, founders: Founder[]): Promise<Conclusion> {
  const { operation, hosts } = tenure;
  const token = operation.id;
  let hasStarted = false;
  let etcdClusterId: string;
  operation.failure = { outcome: 'failed', summary: 'No cluster was created, and the hosts are free again.' };
  try {
    operation.phase('install');
    const peers = founders.map(({ blueprint: { name, peerUrls } }) => ({ name, peerUrls }));
    await installBuilt(tenure, founders, peers, []);
    await tenure.note({ ready: peers, leftOut: [], founding: { token, hosts } }, hosts);
    hasStarted = true;
    etcdClusterId = await startFounders(tenure, token);
  } catch (error) {
    const failures = await CancellationScope.nonCancellable(() => takeDown(tenure, founders, hasStarted));
    throw new RefloatError([...asRefloatError(error).findings, ...failures]);
  }
  return recordCreation(tenure, etcdClusterId);
}

/** Clients may have found a cluster whose creation was cut short, so it is finished, and never begun again. */
export function planRestOfCreation(operation: Operation<'apply'>, scene: Scene): Change {
  const record = scene.record!;
  const { token, hosts } = record.founding!;
  for (const host of hosts) operation.seat(host);
  refuseIfAny(hosts.flatMap((host) => siteOf(scene, host)?.failures ?? []));
  return {
    facts: [{ label: 'Finish', value: `the creation that ${token} began` }, afterwards(hosts)],
    hosts: hosts.map((host) => ({ host, steps: ['start etcd, unless it runs'] })),
    warnings: permitWarnings(scene),
    carryOut() {
      const tenure = new Tenure(operation, scene, hosts, record);
      return tenure.run(async () => {
        tenure.held.passPointOfNoReturn('Its creation is still unfinished. `refloat delete --no-snapshot` clears it.');
        const done = await recordCreation(tenure, await startFounders(tenure, token));
        operation.next.push('If the file has changed since the creation began, apply it once more.');
        return done;
      });
    },
  };
}

function checkSameFounders(planned: Founder[], scene: Scene): Finding[] {
  if (!scene.sites.some(isInUse) && canonicalJson(foundersOf(scene).founders) === canonicalJson(planned)) return [];
  return [stalePlan('the hosts have changed')];
}

/** A new id keeps retention from the earlier cluster's snapshots, and a higher generation outranks its records. */
function newRecord({ sites }: Scene, earlier: ClusterRecord | undefined): ClusterRecord {
  const generation = Math.max(earlier?.generation ?? 0, ...sites.map(({ setup }) => setup?.record?.generation ?? 0));
  return { ...firstRecord(uuid4(), { members: [], leftOut: [] }), generation };
}

/** The part of `apply` for an EtcdCluster of which no host has any data. */
export async function planCreation(operation: Operation<'apply'>, scene: Scene): Promise<Change> {
  const { cluster } = scene;
  await requireFree(operation, scene, scene.sites.map(hostOf));
  const earlier = earlierRecord(scene, await operation.quietly({ reconnectMs: 0 }).askStoreForRecord(cluster));
  if ((earlier ?? operation.options.existed) && !operation.options.recreate)
    throw new RefloatError(clusterExisted(cluster.metadata.name, isDeleted(earlier)));
  const unseen = scene.sites.filter(({ setup, failures }) => !setup && failures.length === 0).map(hostOf);
  if (unseen.length > 0 && !operation.options.recreate)
    throw new RefloatError(mayExistUnseen(cluster.metadata.name, unseen));
  const { founders, passedOver } = foundersOf(scene);
  if (cluster.spec.ca) await operation.quietly().checkGivenAuthority(cluster);
  const supplies = await findSupplies(operation, scene, founders);
  const hosts = founders.map(({ host }) => host);
  const joining = hosts.map((host) => ({ host, role: 'etcd' as const }));
  const hardware = await checkHardware(operation, { joining, staying: [], creates: true });
  refuseIfAny(hardware.errors);
  const domainOf = (host: string): string | undefined => siteOf(scene, host)?.host.spec.failureDomain;

  return {
    facts: [
      { label: 'Create', value: `an empty cluster on etcd ${cluster.spec.version}` },
      afterwards(hosts),
      ...releaseFacts(releasesIn(supplies)),
      { label: 'Certificates', value: cluster.spec.ca ? 'from spec.ca' : 'from a new CA, whose key the members keep' },
      ...founders.map(({ host, blueprint: { clientUrl, dataDir } }) => ({
        label: host,
        value: [clientUrl, `data in ${dataDir}`, domainOf(host)].filter(Boolean).join(', '),
      })),
    ],
    hosts: founders.map(({ host, blueprint: { binary, folder, unit } }) => ({
      host,
      steps: [
        `install ${binary}`,
        `write ${unit}, and settings and certificates in ${folder}`,
        'start it, also at boot',
      ],
    })),
    warnings: [
      ...(earlier ? [`${cluster.metadata.name} has existed. The new cluster has none of its data.`] : []),
      ...hardware.warnings,
      ...passedOver.map(({ host, message }) => `${host} cannot hold a member. ${message}`),
      ...permitWarnings(scene),
    ],
    carryOut() {
      const record = newRecord(scene, earlier);
      const tenure = new Tenure(operation, { ...scene, record }, hosts, record);
      return tenure.run(() => {
        refuseIfAny(checkSameFounders(founders, tenure.scene));
        return withProgramsStaged(tenure, supplies, () => create(tenure, founders));
      });
    },
  };
}
