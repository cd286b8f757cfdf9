import { etcdClusterOf, hostsBesides, targetOf } from '../../../model/documents/selection.js';
import { etcdCensus, kubernetesCensus, type Census } from '../../../model/hardware/census.js';
import type { Examined, HostFacts } from '../../../model/hardware/facts.js';
import { failureAs, type HardwareFinding } from '../../../model/hardware/findings.js';
import { checkList, listFor } from '../../../model/hardware/list-checks.js';
import type { Rules } from '../../../model/hardware/rules.js';
import type { AnyCluster, Document, Host } from '../../../model/resources.js';
import { nameOf, poolRequestOf } from '../../../model/spares.js';
import { failuresOf } from '../../engine/failures.js';
import { checkBmcs, gather, judge, lookFor, withFacts, type Stepper } from './examine.js';

async function takeCensus(
  stepper: Stepper,
  { cluster }: Rules,
  documents: Document[],
  hosts: Host[],
  facts: Map<string, HostFacts>,
): Promise<Census> {
  if (cluster === undefined)
    return { placed: hosts.map((host) => ({ host, stays: false })), findings: [], creates: false };
  const etcd = etcdClusterOf(cluster, documents);
  let ofEtcd: Census = { placed: [], findings: [], creates: false };
  if (etcd) {
    const target = targetOf(etcd, documents);
    const silent = target.hosts.map(nameOf).filter((name) => !facts.has(name));
    const survey = await stepper.step("find etcd's members", { reconnectMs: 0 }).surveyHosts({
      hosts: hostsBesides(target.hosts, silent),
      layout: target.layout,
      client: target.client,
      pool: poolRequestOf(target, silent, { thorough: true }),
    });
    ofEtcd = etcdCensus(etcd, target.hosts, survey);
  }
  if (cluster.kind === 'EtcdCluster') return ofEtcd;
  const own = kubernetesCensus(
    cluster,
    hosts,
    facts,
    ofEtcd.placed.map(({ host }) => nameOf(host)),
  );
  const apart = ofEtcd.placed.filter(({ host }) => !own.placed.some((one) => nameOf(one.host) === nameOf(host)));
  return { ...own, placed: [...apart, ...own.placed], findings: [...ofEtcd.findings, ...own.findings] };
}

async function checkArtifacts(
  stepper: Stepper,
  { kind, spec: { version, artifacts } }: AnyCluster,
  all: Examined[],
): Promise<HardwareFinding[]> {
  if (version === undefined) return [];
  const isEtcd = kind === 'EtcdCluster';
  const users = all.filter(({ role }) => (role === 'etcd') === isEtcd);
  const expected = `the programs of ${isEtcd ? 'etcd' : 'Kubernetes'} ${version}`;
  const failures = await Promise.all(
    [...new Set(users.map(({ facts }) => facts.arch))].map((arch) => {
      const [step, request] = [stepper.step(`find ${expected}`), { artifacts, version, arch }];
      return isEtcd ? failuresOf(step.obtainRelease(request)) : step.findKubernetesPrograms(request);
    }),
  );
  return failures.flat().map((failure) => failureAs('error', expected, failure, 'artifacts'));
}

async function checkMachines(
  stepper: Stepper,
  rules: Rules,
  documents: Document[],
  hosts: Host[],
): Promise<HardwareFinding[]> {
  const { cluster } = rules;
  const looks = hosts.map((host) => lookFor({ host, stays: false }, rules, false));
  const first = await gather(stepper, looks);
  const { placed, findings, creates } = await takeCensus(stepper, rules, documents, hosts, first.facts);

  // Only now is it known which hosts run etcd, and where its data goes.
  const closer = withFacts(placed, first.facts)
    .filter(({ role }) => rules.runsEtcd(role))
    .map((one) => lookFor(one, rules, true));
  const second = closer.length > 0 ? await gather(stepper, closer) : undefined;
  const all = withFacts(placed, new Map([...first.facts, ...(second?.facts ?? [])]));

  const clusters =
    cluster && rules.wants('artifacts') ? [...new Set([cluster, etcdClusterOf(cluster, documents) ?? cluster])] : [];
  const judged = await Promise.all([
    judge(stepper, all, rules, creates),
    ...clusters.map((one) => checkArtifacts(stepper, one, all)),
  ]);
  return [...first.failures, ...(second?.failures ?? []), ...findings, ...judged.flat()];
}

/** Every check, on every host that the cluster selects, or on every Host when there is no cluster. */
export async function checkEverything(
  stepper: Stepper,
  rules: Rules,
  documents: Document[],
): Promise<{ hosts: string[]; findings: HardwareFinding[] }> {
  const { distinct, hosts, namesakes } = listFor(rules.cluster, documents);
  const found = await Promise.all([checkMachines(stepper, rules, distinct, hosts), checkBmcs(stepper, hosts, rules)]);
  const findings = [...checkList([...hosts, ...namesakes]), ...found.flat()].filter(({ check }) => rules.wants(check));
  return { hosts: hosts.map(nameOf), findings };
}
