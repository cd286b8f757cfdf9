import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { refloat, startLoopbackLab, until } from '../lab/index.js';
import { resource } from '../lab/lab.js';
import { assertAsBefore, assertExit, assertRestored, moveOn } from '../support/cluster.js';
import { conditionOf, confirming, restoreOf, snapshotOf, startRig } from '../support/controller.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { failAt, resetTraps, stepsRun, stopAt } from '../support/step-traps.js';

const MAIN = { kind: 'EtcdCluster', name: 'main' };
const FILTER = { 'refloat.dev/watch-filter': 'site-a' };
const VALUES = { namespaces: ['team', 'neighbour'], watchFilter: 'site-a', maxOperations: 1 };

const labelled = (one) => ({ ...one, metadata: { ...one.metadata, labels: { ...one.metadata.labels, ...FILTER } } });

describe('the controller, with Roles in two namespaces and a watch filter', function () {
  this.timeout(240_000);
  let lab, other, rig, team, neighbour;

  function manifestsOf(of, space, spec) {
    const documents = of.documents();
    Object.assign(documents.at(-1).spec, { timeouts: { heartbeat: '3s' }, healthCheck: { interval: '1h' } }, spec);
    return space.resourcesOf(documents).map(labelled);
  }
  async function setUp() {
    rig = await startRig(VALUES);
    await rig.startController();
    [team, neighbour] = [await rig.namespace('team'), await rig.namespace('neighbour')];
    await team.apply(manifestsOf(lab, team));
  }
  const ready = (space = team) => space.reason('EtcdCluster', 'main', 'Ready');
  const restore = (name, spec) =>
    team.create(labelled(restoreOf(name, MAIN, { snapshot: 'base', ...confirming(MAIN), ...spec })));
  const edit = (keep) => team.patch('EtcdCluster', 'main', { spec: { setAside: { keep } } });
  const applies = async () => (await rig.runs('apply')).filter(({ workflowId }) => workflowId.startsWith('team/'));
  const schedule = (id) => rig.client.schedule.getHandle(`refloat.${id}`).describe();

  before(async () => {
    [lab, other] = await Promise.all(
      [3, 1].map((hosts) => startLoopbackLab({ hosts, tls: true, etcdEnv: QUICK_ETCD })),
    );
    await lab.put('key', 'saved');
    lab.saved = await lab.dump();
    await setUp();
    await ready();
    await team.create(labelled(snapshotOf('base', MAIN)));
    await team.reason('EtcdSnapshot', 'base', 'Stored');
  });
  beforeEach(() => resetTraps(lab));
  after(() => Promise.all([rig?.down(), lab?.down(), other?.down()]));

  it('keeps apart two clusters of one name, whose Hosts have one name too', async () => {
    await neighbour.apply(manifestsOf(other, neighbour));
    assert.deepEqual([(await ready(neighbour)).status.replicas, (await ready()).status.replicas], [1, 3]);
    const [own, theirs] = await Promise.all(['team', 'neighbour'].map((name) => schedule(`health.${name}/main`)));
    assert.notEqual(own.action.memo.schedule.clusterId, theirs.action.memo.schedule.clusterId);
  });

  it('leaves alone what lacks its label, or is in another namespace', async () => {
    const elsewhere = await rig.namespace('elsewhere');
    await elsewhere.create(labelled(snapshotOf('unwatched', MAIN)));
    await team.create(snapshotOf('unwatched', MAIN));
    await team.create(labelled(snapshotOf('watched', { ...MAIN, name: 'absent' })));
    await team.reason('EtcdSnapshot', 'watched', 'ClusterUnknown');
    for (const space of [team, elsewhere])
      assert.deepEqual((await space.get('EtcdSnapshot', 'unwatched')).status, { observedGeneration: -1 });
    await team.remove('EtcdSnapshot', 'watched');
    await team.gone('EtcdSnapshot', 'watched');
  });

  it('lets no second cluster claim a Host', async () => {
    await team.create(
      labelled(resource('EtcdCluster', { name: 'rival' }, { hostSelector: { matchLabels: { role: 'etcd' } } })),
    );
    assert.equal((await team.reason('EtcdCluster', 'rival', 'HostClaimed')).status.operation, undefined);
    await team.remove('EtcdCluster', 'rival');
    await team.gone('EtcdCluster', 'rival');
    for (const { metadata } of await team.list('Host')) assert.equal(metadata.labels['refloat.dev/cluster'], 'main');
  });

  it('shows a validation failure, and clears it when it is fixed', async () => {
    await team.patch('EtcdCluster', 'main', { spec: { backup: { schedule: '61 * * * *' } } });
    assert.match(conditionOf(await team.reason('EtcdCluster', 'main', 'FieldInvalid')).message, /spec.backup.schedule/);
    await team.patch('EtcdCluster', 'main', {
      spec: { backup: { schedule: null, store: { path: '../neighbour/backups' } } },
    });
    await team.reason('EtcdCluster', 'main', 'NotAllowedInResource');
    await team.patch('EtcdCluster', 'main', { spec: { backup: { store: { path: 'backups' } } } });
    assert.equal((await ready()).status.findings, undefined);
  });

  it('ends a burst of edits in the last, with few applies', async () => {
    const before = (await applies()).length;
    for (let keep = 10; keep <= 30; keep++) await edit(keep);
    await ready();
    assert.equal((await schedule('health.team/main')).action.args[0].documents.at(-1).spec.setAside.keep, 30);
    assert.ok((await applies()).length - before <= 3);
  });

  it('starts nothing and heals nothing while paused, and catches up afterwards', async () => {
    await team.annotate('EtcdCluster', 'main', 'paused', 'true');
    const { runId } = (await team.when('EtcdCluster', 'main', (one) => conditionOf(one, 'Paused').status === 'True'))
      .status.operation;
    await edit(5);
    assert.equal((await team.reason('EtcdCluster', 'main', 'Paused')).status.operation.runId, runId);
    const { state, info } = await schedule('health.team/main');
    assert.deepEqual([state.paused, info.runningActions], [true, []]);

    await team.annotate('EtcdCluster', 'main', 'paused', null);
    assert.notEqual((await ready()).status.operation.runId, runId);
    await until(async () => (await schedule('health.team/main')).info.runningActions.length === 1);
    assert.equal((await schedule('health.team/main')).state.paused, false);
  });

  it("uses no key of the worker's own, and wakes when its Secret is mended", async () => {
    const { data } = await team.get('Secret', 'files');
    const ownKeys = join(rig.operator.env.HOME, '.ssh');
    mkdirSync(ownKeys);
    writeFileSync(join(ownKeys, 'id_ed25519'), readFileSync(lab.privateKey), { mode: 0o600 });
    writeFileSync(join(ownKeys, 'config'), `IdentityFile ${lab.privateKey}\n`);
    await neighbour.patch('Secret', 'files', { data: { 'file-1': data['file-1'] } });
    await neighbour.patch('Host', 'etcd-1', { spec: { address: lab.hosts[0].address } });
    const refused = await neighbour.when('EtcdCluster', 'main', ({ status }) =>
      status.problems?.some(({ code }) => code === 'SSH_AUTH_FAILED'),
    );
    assert.equal(conditionOf(refused).status, 'False');

    await neighbour.apply(manifestsOf(other, neighbour));
    await ready(neighbour);
  });

  it("refuses the worker's files to a restore, and to a workflow that is started by hand", async () => {
    await restore('by-path', { snapshot: join(lab.store, 'main/base.db') });
    await team.reason('EtcdRestore', 'by-path', 'NotAllowedInResource');
    const args = [{ version: 1, documents: lab.documents(), options: {} }];
    const byHand = rig.client.workflow.execute('snapshotSave', {
      workflowId: 'by-hand',
      taskQueue: rig.controller.taskQueue,
      args,
    });
    await assert.rejects(byHand, ({ cause }) => cause.type === 'NOT_ALLOWED_IN_RESOURCE');
  });

  it('mirrors a snapshot that the CLI took from the resources, and deletes it only by its policy', async () => {
    const env = { ...lab.env, KUBECONFIG: rig.management.kubeconfig, REFLOAT_FOLDER_ROOT: rig.folderRoot };
    assertExit(
      await refloat(['snapshot', 'save', '--name', 'By hand', '-n', 'team', '-o', 'json'], { env, cwd: lab.dir }),
      0,
    );
    const mirrorOf = (uid) =>
      until(async () =>
        (await team.list('EtcdSnapshot')).find((one) => one.spec.existing === 'By hand' && one.metadata.uid !== uid),
      );
    const { name, uid } = (await mirrorOf()).metadata;
    await team.reason('EtcdSnapshot', name, 'Stored');
    await team.remove('EtcdSnapshot', name);
    await mirrorOf(uid);

    await team.patch('EtcdSnapshot', name, { spec: { deletionPolicy: 'Delete' } });
    await team.when('EtcdSnapshot', name, ({ metadata }) => metadata.finalizers);
    await team.remove('EtcdSnapshot', name);
    await until(() => !existsSync(join(lab.store, 'main/By hand.db')));
  });

  it('waits for a missing snapshot with no retry, and restores once it is there (F09)', async () => {
    await restore('patient', { snapshot: 'later' });
    const { runId } = (await team.reason('EtcdRestore', 'patient', 'SnapshotNotFound')).status.operation;
    await sleep(3000);
    assert.equal((await team.get('EtcdRestore', 'patient')).status.operation.runId, runId);
    await team.create(labelled(snapshotOf('later', MAIN)));
    await team.reason('EtcdRestore', 'patient', 'Restored');
  });

  it('cancels a restore that is pruned with its Secret, which rolls back, and holds an edit until then (X05)', async () => {
    const earlier = await moveOn(lab);
    const trap = await stopAt(lab.hosts[1], 'after', 'set data aside');
    await restore('regretted');
    await trap.reached();
    await edit(6);
    assert.match(conditionOf(await team.reason('EtcdCluster', 'main', 'Queued')).message, /team\/regretted-restore/);

    const { data } = await team.get('Secret', 'files');
    await team.remove('Secret', 'files');
    await Promise.all(lab.hosts.map((host) => host.cutSsh()));
    await team.remove('EtcdRestore', 'regretted');
    await team.gone('EtcdRestore', 'regretted');
    await team.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'files' }, data });
    await ready();
    await assertAsBefore(lab, earlier);
  });

  it('goes on with a restore while the management API is down, and catches up', async () => {
    const earlier = await moveOn(lab);
    const trap = await stopAt(lab.hosts[0], 'before', 'kill etcd');
    await restore('outage');
    await trap.reached();
    const { workflowId } = (await team.get('EtcdRestore', 'outage')).status.operation;

    await rig.management.killApi();
    await Promise.all(lab.hosts.map((host) => host.cutSsh()));
    await trap.release();
    assert.equal((await rig.client.workflow.result(workflowId)).outcome, 'done');
    await rig.management.startApi();

    await team.reason('EtcdRestore', 'outage', 'Restored');
    await assertRestored(lab, earlier);
  });

  it('does not run a restore again when its status is lost', async () => {
    const { runId } = (await team.get('EtcdRestore', 'outage')).status.operation;
    await team.kubectl(
      'patch',
      'rfr/outage',
      '--subresource=status',
      '--type=json',
      '-p',
      '[{"op":"replace","path":"/status","value":{}}]',
    );
    assert.equal((await team.reason('EtcdRestore', 'outage', 'Restored')).status.operation.runId, runId);
  });

  it('finds an apply that a dead controller started and never wrote down, though the edit is taken back', async () => {
    const { status, spec } = await ready();
    await edit(40);
    await ready();
    await rig.killController();
    await team.patch('EtcdCluster', 'main', { spec });
    await team.kubectl(
      'patch',
      'rfe/main',
      '--subresource=status',
      '--type=json',
      '-p',
      JSON.stringify([{ op: 'replace', path: '/status', value: status }]),
    );

    await rig.startController();

    await team.when(
      'EtcdCluster',
      'main',
      (one) =>
        conditionOf(one).status === 'True' &&
        one.status.appliedAt > status.appliedAt &&
        one.status.operation.inputs === status.operation.inputs,
    );
    assert.deepEqual((await schedule('health.team/main')).action.args[0].documents.at(-1).spec.setAside, spec.setAside);
  });

  it("applies nothing for a Secret's new annotation, and sends no alert to the worker's own address", async () => {
    const { runId } = (await ready()).status.operation;
    await team.annotate('Secret', 'files', 'synced', 'now');
    await sleep(1000);
    assert.equal((await ready()).status.operation.runId, runId);

    let requests = 0;
    const server = createServer((_, response) => response.end(String(++requests)))
      .listen(0, '127.0.0.1')
      .unref();
    await once(server, 'listening');
    await team.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'ping' },
      stringData: { url: `http://localhost:${server.address().port}/` },
    });
    await neighbour.patch('EtcdCluster', 'main', {
      spec: { alerts: { ping: { secretRef: { name: 'ping', key: 'url' } } } },
    });
    await neighbour.reason('EtcdCluster', 'main', 'SecretMissing');
    await neighbour.create({ ...(await team.get('Secret', 'ping')), metadata: { name: 'ping' } });
    await ready(neighbour);
    await neighbour.create(labelled(snapshotOf('pinged', MAIN)));
    const { status } = await neighbour.when('EtcdSnapshot', 'pinged', (one) => one.status.operation?.finishedAt);
    assert.deepEqual([requests, /worker's own/.test(status.operation.next.join())], [0, true]);
  });

  it('has one of two replicas lead, and the other take over with nothing started again', async () => {
    await ready();
    const first = rig.controller;
    const second = await rig.startController();
    const operations = async () => (await rig.runs('apply', 'restore', 'snapshotSave', 'monitorCluster')).length;
    const before = await operations();
    await sleep(4000);
    assert.doesNotMatch(second.output.stderr, /leads/);

    await rig.killController(first);
    await until(() => /leads/.test(second.output.stderr));
    await sleep(2000);
    assert.equal(await operations(), before);
    await edit(7);
    await ready();
  });

  it('rebuilds its snapshots on a new management cluster, and runs no restore again there', async () => {
    await failAt(lab.hosts[1], 'after', 'move the new data in');
    await restore('failed');
    await team.reason('EtcdRestore', 'failed', 'StepFailed');
    await rig.down();
    const earlier = await moveOn(lab);

    await setUp();
    await team.create(labelled(snapshotOf('base', MAIN)));
    for (const name of ['outage', 'failed']) await restore(name);

    assert.equal((await team.reason('EtcdRestore', 'outage', 'AlreadyDone')).status.operation.code, 'ALREADY_DONE');
    await team.reason('EtcdRestore', 'failed', 'RequestSpent');
    assert.equal((await team.reason('EtcdSnapshot', 'base', 'AlreadyStored')).status.stored.keyCount, 1);
    await until(
      async () => (await team.list('EtcdSnapshot')).map(({ status }) => status.stored?.name).join() === 'base,later',
    );
    assert.deepEqual(await lab.dump(), earlier.data);
  });

  it('serves one namespace while it has lost its rights in another', async () => {
    await neighbour.kubectl('delete', 'rolebinding', '--all');
    await rig.killController();
    await rig.startController();
    await edit(8);
    await ready();
    assert.match(rig.log(), /forbidden/);
  });

  it('destroys nothing when every manifest is pruned', async () => {
    await ready();
    const earlier = await moveOn(lab);
    await team.kubectl('delete', 'rfh,secret', '--all', '--wait=false');
    await team.kubectl('delete', 'rfe,rfs,rfr', '--all', '--timeout=60s');
    await until(async () => (await team.list('Host')).length === 0);

    for (const host of lab.hosts) assert.deepEqual(await stepsRun(host), []);
    assert.deepEqual(await lab.dump(), earlier.data);
    assert.ok(existsSync(join(lab.store, 'main/base.db')));
    await assert.rejects(schedule('health.team/main'), /not found|completed/i);
    await until(async () => (await rig.runs()).every(({ status }) => status.name !== 'RUNNING'));
    assert.deepEqual(
      (await rig.management.writes()).filter((write) => write.endsWith(' 403')),
      [],
    );
  });
});
