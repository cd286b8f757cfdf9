import assert from 'node:assert/strict';
import { startKubeadmLab, until } from '../lab/index.js';
import { expectExit, findingOf } from '../support/cluster.js';
import { killRunner } from '../support/faults.js';
import { assertNoCopies, factsOf, partOf } from '../support/inside.js';
import { inKubernetesLab } from '../support/kubernetes.js';
import { apply, assertShopIsBack, bringsBackOnlyTheShop, deleteShop, get, object, volume } from '../support/shop.js';

const MANY = 200;
const start = () => startKubeadmLab({ encryption: true });

inKubernetesLab('restoring part of a kubeadm cluster that encrypts its Secrets', start, (current) => {
  const restore = (code, ...filters) => expectExit(current(), code, ...partOf('open', ...filters), '--yes');
  afterEach(() => assertNoCopies(current().env));

  it('shows a deleted namespace in the diff and brings it back, while objects made since stay untouched', () =>
    bringsBackOnlyTheShop(current()));

  it("shows the differences in a whole restore's plan, and calls out a volume and a Node that it would forget", async () => {
    const lab = current();
    await apply(lab, volume('bought-since'), object('v1', 'Node', { name: 'joined-since' }));
    const { plan } = await expectExit(lab, 0, 'restore', '--snapshot', 'open', '--dry-run');
    await lab.kubectl(['delete', 'pv/bought-since', 'node/joined-since']);

    assert.match(factsOf(plan).Differences, /^[1-9]\d* would vanish, [1-9]\d* would come back, .* in Leases, Events/);
    assert.match(factsOf(plan).Change, /Deployment in store \(1\)|and \d+ more/);
    assert.match(plan.warnings.join('\n'), /1 PersistentVolume would be forgotten: bought-since\./);
    assert.match(plan.warnings.join('\n'), /1 Node would be forgotten: joined-since\./);
  });

  it('leaves a changed object alone, and puts it back only when told to overwrite', async () => {
    const lab = current();
    const widget = () => get(lab, '-n', 'store', 'widget/blue');
    await lab.kubectl([
      'patch',
      '-n',
      'store',
      'widget/blue',
      '--type=merge',
      '-p',
      '{"spec":{"size":9,"extra":true}}',
    ]);
    await lab.kubectl(['patch', '-n', 'store', 'service/till', '-p', '{"spec":{"selector":{"app":"other"}}}']);
    const [changed, service] = [await widget(), await get(lab, '-n', 'store', 'service/till')];

    assert.equal((await restore(0, 'kind=widget')).result.kept.count, 1);
    assert.deepEqual(await widget(), changed);

    const { result } = await expectExit(lab, 0, ...partOf('open', 'namespace=store'), '--overwrite', '--yes');
    assert.deepEqual(result.overwritten.names, ['Service/store/till', 'Widget.example.com/store/blue']);
    assert.deepEqual([(await widget()).spec, (await widget()).metadata.uid], [{ size: 3 }, changed.metadata.uid]);
    assert.deepEqual((await get(lab, '-n', 'store', 'service/till')).spec, {
      ...service.spec,
      selector: { app: 'till' },
    });
  });

  it('restores the others when one object is refused, and names that one', async () => {
    const lab = current();
    await lab.kubectl(['delete', '-n', 'store', 'service/till', 'secret/login']);
    await lab.kubectl(['create', '-n', 'store', 'quota', 'none', '--hard=services=0']);
    await until(async () => (await get(lab, '-n', 'store', 'quota/none')).status.used);

    const report = await restore(1, 'namespace=store', 'kind=svc,secret');
    await lab.kubectl(['delete', '-n', 'store', 'quota/none']);

    assert.match(
      findingOf(report, 'OBJECT_REFUSED').message,
      /^Service\/store\/till was refused with 403: .*exceeded quota/,
    );
    assert.deepEqual(report.result.created.names, ['Secret/store/login']);
    const [secret, widget] = [
      await get(lab, '-n', 'store', 'secret/login'),
      await get(lab, '-n', 'store', 'widget/blue'),
    ];
    assert.equal(secret.metadata.ownerReferences[0].uid, widget.metadata.uid);
  });

  it('ends in the same result when its runner is killed halfway, and gives way on a node port that is taken', async () => {
    const lab = current();
    const inBulk = (path, body) => lab.api(`/api/v1/namespaces/bulk/${path}`, body && { method: 'POST', body });
    const door = (namespace) =>
      object(
        'v1',
        'Service',
        { namespace, name: 'door' },
        { spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] } },
      );
    await apply(
      lab,
      object('v1', 'Namespace', { name: 'bulk' }),
      door('bulk'),
      object('example.com/v1', 'Widget', { namespace: 'bulk', name: 'owner' }),
    );
    const ownerOf = async () => ({
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      name: 'owner',
      uid: (await get(lab, '-n', 'bulk', 'widget/owner')).metadata.uid,
    });
    const ownerReferences = [await ownerOf()];
    for (let index = 0; index < MANY; index++)
      await inBulk('configmaps', { metadata: { name: `map-${index}`, labels: { owned: 'yes' }, ownerReferences } });
    const maps = async () => (await inBulk('configmaps?labelSelector=owned')).json.items;
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'bulk');
    await lab.kubectl(['delete', 'namespace', 'bulk']);
    await apply(lab, door('default'));

    const args = [...partOf('bulk', 'namespace=bulk'), '--yes', '--timeout', 'heartbeat=3s'];
    const first = lab.spawnRefloat(...args, '-o', 'json');
    await until(async () => (await maps()).length > 0, { timeout: 90_000, interval: 20 });
    await killRunner(lab, first);
    assert.ok((await maps()).length < MANY, 'it was cut short');
    const { result, next } = await expectExit(lab, 0, ...args);

    assert.equal(result.created.groups['ConfigMap in bulk'], MANY);
    assert.deepEqual(
      (await maps()).map(({ metadata }) => metadata.ownerReferences),
      Array(MANY).fill([await ownerOf()]),
    );
    assert.match(next.join('\n'), /Service\/bulk\/door has new node ports/);
  });

  it('refuses a namespace that is still being deleted, and then brings its definition and volume back with it', async () => {
    const lab = current();
    await apply(
      lab,
      object('v1', 'ConfigMap', { namespace: 'store', name: 'stuck', finalizers: ['example.com/hold'] }),
    );
    const deleting = deleteShop(lab, 'store');
    await until(async () => (await get(lab, 'namespace/store')).metadata.deletionTimestamp, { timeout: 60_000 });
    const refused = await lab.refloat(...partOf('open', 'kind=widget'), '--yes', '-o', 'json');
    await lab.kubectl([
      'patch',
      '-n',
      'store',
      'configmap/stuck',
      '--type=merge',
      '-p',
      '{"metadata":{"finalizers":null}}',
    ]);
    await deleting;
    assert.deepEqual([refused.code, refused.json.code], [2, 'STILL_TERMINATING']);
    await lab.kubectl(['delete', 'crd/widgets.example.com', 'pv/store-disk']);

    const { result, next } = await restore(0, 'namespace=store');

    assert.deepEqual(result.created.names.filter((name) => name.split('/').length === 2).sort(), [
      'CustomResourceDefinition/widgets.example.com',
      'Namespace/store',
      'PersistentVolume/store-disk',
    ]);
    assert.match(next.join('\n'), /stock: the PersistentVolume comes back too/);
    await assertShopIsBack(lab, 'store');
  });
});
