// What restore tests do to a lab's cluster, and what they hold it to. Only etcdctl and the hosts' disks are believed.
import assert from 'node:assert/strict';
import { quote } from 'shlex';
import { spawnRefloat } from '../lab/index.js';
import { resetTraps } from './step-traps.js';

/** Runs the CLI, asserts its exit code, and gives its JSON. */
export async function expectExit(lab, code, ...args) {
  return assertExit(await lab.refloat(...args, '-o', 'json'), code);
}

export function assertExit(result, code) {
  assert.equal(result.code, code, `${result.stderr.slice(-3000)}\n${result.stdout}`);
  return result.json;
}

export const findingOf = (report, code) =>
  report.findings.find((finding) => finding.code === code) ??
  assert.fail(`No ${code} in ${JSON.stringify(report.findings)}`);

/** Writes some keys and saves them as the snapshot `base`, whose contents become `lab.saved`. */
export async function saveBase(lab) {
  for (const key of ['a', 'b', 'spaced $(key)']) await lab.put(key, `saved ${key}`);
  await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base');
  lab.saved = await lab.dump();
  await resetTraps(lab);
}

/** Makes the cluster differ from the snapshot, and gives how it then stands. */
export async function moveOn(lab) {
  await resetTraps(lab);
  await lab.put('later', `written at ${process.hrtime.bigint()}`);
  return { data: await lab.dump(), ...(await headerOf(lab)) };
}

/** Ids are read as text, which JSON.parse would round. */
export async function headerOf(lab, host) {
  const text = await lab.etcdctl(['get', 'nothing', '-w', 'json'], { host });
  return { clusterId: /"cluster_id":(\d+)/.exec(text)[1], revision: BigInt(/"revision":(\d+)/.exec(text)[1]) };
}

/** The hosts are one cluster, of no other members, and each holds exactly `data`. */
export async function assertServes(lab, data, hosts = lab.hosts) {
  await lab.awaitHealthy(hosts);
  for (const host of hosts) assert.deepEqual(await lab.dump(host), data, `the data on ${host.name}`);
  const headers = await Promise.all(hosts.map((host) => headerOf(lab, host)));
  assert.equal(new Set(headers.map(({ clusterId }) => clusterId)).size, 1, 'one cluster id');
  const { members } = JSON.parse(await lab.etcdctl(['member', 'list', '-w', 'json'], { host: hosts[0] }));
  assert.deepEqual(members.map(({ name }) => name).sort(), hosts.map(({ name }) => name).sort());
  assert.ok(!members.some(({ isLearner }) => isLearner), 'no learner');
}

const workOf = (host) => `${quote(`${host.dataDir}.refloat`)} ${quote(`${host.dataDir}/.refloat`)}`;
const lines = (text) => text.split('\n').filter(Boolean).sort();

/** The `db` files that are set aside on a host. */
export async function setAsideOn(host) {
  return lines(await host.sh(`find ${workOf(host)} -path '*/old/member/snap/db' 2>/dev/null || true`));
}

/** No permit, hold or working file is left. */
export async function assertTidy(lab, hosts = lab.hosts) {
  for (const host of hosts) {
    const state = quote(host.stateDir);
    const left =
      await host.sh(`ls -d ${state}/permit ${state}/hold /etc/systemd/system/etcd.service.d/*refloat* 2>/dev/null
      find ${workOf(host)} -mindepth 2 -maxdepth 2 ! -name old 2>/dev/null || true`);
    assert.deepEqual(lines(left), [], `left behind on ${host.name}`);
  }
}

export async function assertRestored(lab, before, hosts = lab.hosts) {
  await assertServes(lab, lab.saved, hosts);
  await assertTidy(lab, hosts);
  const now = await headerOf(lab, hosts[0]);
  assert.notEqual(now.clusterId, before.clusterId, 'a new cluster id');
  assert.ok(now.revision > before.revision, 'a raised revision');
}

export async function assertAsBefore(lab, before) {
  await assertServes(lab, before.data);
  await assertTidy(lab);
  assert.equal((await headerOf(lab)).clusterId, before.clusterId, 'the old cluster id');
}

/** A variant of the lab's file. `change` gets the hosts' documents and the cluster's. */
export function fileWith(lab, change) {
  const documents = lab.documents();
  const cluster = documents.pop();
  change(documents, cluster);
  return lab.writeFile('variant.yaml', [...documents, cluster]);
}

/** The same lab, as a colleague with no local state sees it. */
export function asColleague(lab, name) {
  const env = { ...lab.env, REFLOAT_HOME: `${lab.dir}/${name}` };
  const spawn = (...args) => spawnRefloat(args, { env, cwd: lab.dir });
  return { ...lab, env, spawnRefloat: spawn, refloat: (...args) => spawn(...args).done };
}

export const factOf = ({ plan }, label) => plan.facts.find((fact) => fact.label === label)?.value;
