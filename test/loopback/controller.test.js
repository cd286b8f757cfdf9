import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { refloat, startLoopbackLab, until } from '../lab/index.js';
import { assertExit, assertRestored, moveOn } from '../support/cluster.js';
import { conditionOf, confirming, restoreOf, snapshotOf, startRig } from '../support/controller.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { resetTraps, stepsRun, stopAt } from '../support/step-traps.js';

const MAIN = { kind: 'EtcdCluster', name: 'main' };

describe("the controller, under the chart's ServiceAccount", function () {
  this.timeout(180_000);
  let lab, rig, team, secret, resources;
  before(async () => {
    lab = await startLoopbackLab({ hosts: 1, tls: true, etcdEnv: QUICK_ETCD });
    await lab.put('key', 'saved');
    lab.saved = await lab.dump();
    await resetTraps(lab);
    rig = await startRig();
    await rig.startController();
    team = await rig.namespace('team');
    const documents = lab.documents();
    const { cert, key } = lab.tls.authority;
    Object.assign(documents.at(-1).spec, {
      ca: { cert: { file: cert }, key: { file: key } },
      timeouts: { heartbeat: '3s' },
    });
    [secret, ...resources] = team.resourcesOf(documents);
  });
  after(() => Promise.all([rig?.down(), lab?.down()]));

  it('tells of a missing Secret, and makes the cluster Ready once it is there', async () => {
    await team.apply(resources);
    assert.match(conditionOf(await team.reason('EtcdCluster', 'main', 'SecretMissing')).message, /"files"/);

    await team.apply([secret]);
    await team.kubectl('wait', '--for=condition=Ready', 'rfe/main', '--timeout=60s');

    const { status, metadata } = await team.get('EtcdCluster', 'main');
    assert.deepEqual(
      [status.members.map(({ host }) => host), status.readyReplicas, status.findings],
      [['etcd-1'], 1, undefined],
    );
    assert.ok(status.operation.url.startsWith(`${rig.controller.ui}/namespaces/default/workflows/`));
    assert.match(await team.kubectl('get', 'rfh'), /etcd-1 +\S+ +main +true/);
    const client = await team.get('Secret', 'main-etcd-client');
    assert.deepEqual(
      [Object.keys(client.data), client.metadata.ownerReferences[0].uid],
      [['ca.crt', 'endpoints', 'tls.crt', 'tls.key'], metadata.uid],
    );
    assert.equal((await team.get('Secret', 'files')).metadata.ownerReferences, undefined);
    // An Event's time is in whole seconds, so two may be listed in either order.
    const events = await team.kubectl('events');
    for (const event of [/Warning +SecretMissing/, /Normal +Applying/]) assert.match(events, event);
  });

  it('takes a snapshot for an EtcdSnapshot', async () => {
    await team.create(snapshotOf('base', MAIN));
    const { stored } = (await team.reason('EtcdSnapshot', 'base', 'Stored')).status;
    assert.deepEqual([stored.name, stored.keyCount], ['base', 1]);
    assert.ok(readdirSync(join(lab.store, 'main')).includes('base.db'));
  });

  it('shows a restore plan, waits for approval, and finishes through a killed controller with no step run twice', async () => {
    const earlier = await moveOn(lab);
    await team.create(restoreOf('back', MAIN, { snapshot: 'base', ...confirming(MAIN, -1) }));
    const waiting = await team.reason('EtcdRestore', 'back', 'WaitingForApproval');
    const { id, plan } = waiting.status.operation;
    assert.match(conditionOf(waiting).message, /lapsed/);
    assert.ok(plan.hosts[0].steps.includes('kill etcd'));
    assert.deepEqual(await stepsRun(lab.hosts[0]), []);

    const trap = await stopAt(lab.hosts[0], 'after', 'set data aside');
    await team.annotate('EtcdRestore', 'back', 'approve', id);
    await trap.reached();
    await team.when('EtcdRestore', 'back', ({ status }) => status.operation.step === 'etcd-1: set data aside');
    await rig.killController();
    await trap.release();
    await rig.startController();

    assert.equal((await team.reason('EtcdRestore', 'back', 'Restored')).status.operation.id, id);
    await assertRestored(lab, earlier);
    assert.equal((await stepsRun(lab.hosts[0])).filter(({ step }) => step === 'set-data-aside').length, 1);
  });

  it('never runs a finished restore again, though it is created anew and confirmed', async () => {
    const { data } = await moveOn(lab);
    await team.remove('EtcdRestore', 'back');
    await team.gone('EtcdRestore', 'back');
    await team.create(restoreOf('back', MAIN, { snapshot: 'base', ...confirming(MAIN) }));
    assert.equal((await team.reason('EtcdRestore', 'back', 'AlreadyDone')).status.operation.code, 'ALREADY_DONE');
    assert.deepEqual(await lab.dump(), data);
  });

  it('writes nothing and starts nothing while nothing changes @e2e', async () => {
    const { finishedAt } = (await team.get('EtcdRestore', 'back')).status.operation;
    await team.when('EtcdCluster', 'main', ({ status }) => status.observedAfter === finishedAt);
    await sleep(1000);
    const counts = async () => [await rig.management.writes(), (await rig.runs()).length];
    const before = await counts();
    await sleep(4000);
    assert.deepEqual(await counts(), before);
    assert.deepEqual(
      before[0].filter((write) => write.endsWith(' 403')),
      [],
    );
    assert.equal((await rig.runs('apply')).length, 1);
  });

  it('refuses to start while a CRD would drop a field, and starts after the remedy that it names @e2e', async () => {
    const { kubectl, api } = rig.management;
    await rig.killController();
    const path = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/killWorkerPods';
    const patch = JSON.stringify([{ op: 'remove', path }]);
    await kubectl(['patch', 'crd', 'etcdrestores.refloat.dev', '--type=json', '--field-manager=helm', '-p', patch]);
    const published = async () => JSON.stringify((await api('/openapi/v3/apis/refloat.dev/v1alpha1')).json);
    await until(async () => !(await published()).includes('"killWorkerPods"'));

    await assert.rejects(rig.startController(), /CRDS_OUTDATED.*EtcdRestore\.spec\.killWorkerPods/);

    const input = (await refloat(['crds'])).stdout;
    await assert.rejects(kubectl(['apply', '--server-side', '-f', '-'], { input }), /conflict/);
    await kubectl(/refloat crds \| kubectl ([^`]+)`/.exec(rig.log())[1].split(' '), { input });
    await rig.startController();
  });

  it('is read by the CLI, and exported to a file that works with the API gone', async () => {
    const env = { ...lab.env, KUBECONFIG: rig.management.kubeconfig, REFLOAT_FOLDER_ROOT: rig.folderRoot };
    const cli = async (...args) => assertExit(await refloat([...args, '-o', 'json'], { env, cwd: lab.dir }), 0);
    assert.equal((await cli('status', '--context', 'lab', '-n', 'team')).newestSnapshot.name, 'base');
    const { file } = await cli('export', '-n', 'team', '--out', 'exported');

    await rig.management.killApi();

    assert.equal((await cli('status', '-f', file)).health, 'healthy');
  });
});
