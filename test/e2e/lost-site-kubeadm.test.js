import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { startKubeadmLab, until } from '../lab/index.js';
import { clusterClient } from '../lab/kubeadm/client.js';
import { startS3 } from '../lab/s3.js';
import { expectExit, findingOf } from '../support/cluster.js';
import { assertNothingLeft, inKubernetesLab } from '../support/kubernetes.js';
import { awaitScheduledBackup, backUpTo, destroy, newLaptop, rebuilding } from '../support/lost-site.js';

const PATIENCE = { timeout: 120_000, interval: 1000 };

/** The lab's client, for the hosts that have taken the others' places and their Nodes' names. */
function clientOf(lab, successors, controlPlanes) {
  const nodes = successors.map((host, index) => ({ ...host, name: lab.hosts[index].name }));
  return clusterClient({ ...lab, controlPlanes: nodes.slice(0, controlPlanes), workers: nodes.slice(controlPlanes) });
}

const get = async (client, ...args) => JSON.parse(await client.kubectl(['get', ...args, '-o', 'json']));

const wholeSite = () => startKubeadmLab({ controlPlanes: 3, workers: 1, spareHosts: 4, encryption: true });

inKubernetesLab('a lost site of kubeadm', wholeSite, (getLab) => {
  let s3, laptop, client, report, token;
  after(() => s3?.down());
  afterEach(async function () {
    if (this.currentTest.state === 'failed') console.error(await getLab().logs({ hosts: getLab().spareHosts }));
  });

  it('returns on new hosts at new addresses, from a scheduled, encrypted S3 backup alone', async () => {
    const lab = getLab();
    s3 = await startS3();
    await lab.runPod('shop', 'web');
    await lab.kubectl(['create', 'secret', 'generic', 'password', '-n', 'shop', '--from-literal=value=hunter2']);
    token = (await lab.kubectl(['create', 'token', 'default', '-n', 'shop'])).trim();
    const ageKey = await backUpTo(lab, { store: { s3: s3.spec }, compression: 'gzip', schedule: '@every 5s' });
    assert.deepEqual((await awaitScheduledBackup(lab)).kept.missing, []);
    await destroy(lab.hosts);

    laptop = await newLaptop(lab, { s3, ageKey });
    report = await expectExit(laptop, 0, ...rebuilding(lab.hosts, lab.spareHosts), '--yes');
    client = clientOf(lab, lab.spareHosts, 3);
    await client.awaitReady();
    await assertNothingLeft(lab.spareHosts);
    assert.deepEqual(report.result.staleNodes, []);
    assert.equal((await expectExit(laptop, 0, 'status')).health, 'healthy');
  });

  it('keeps its Nodes, at their new addresses, and runs its pods there', async () => {
    const { hosts, spareHosts } = getLab();
    const addressOf = ({ status }) => status.addresses.find(({ type }) => type === 'InternalIP').address;
    assert.deepEqual(
      (await get(client, 'nodes')).items.map((node) => [node.metadata.name, addressOf(node)]),
      hosts.map(({ name }, index) => [name, spareHosts[index].address]),
    );
    const inPod = () => client.kubectl(['exec', '-n', 'shop', 'deploy/web', '--', 'busybox', 'echo', 'alive']);
    assert.equal(await until(inPod, { ...PATIENCE, what: 'the pod' }), 'alive\n');
  });

  it('reads its encrypted Secrets, and takes the tokens that it issued before', async () => {
    assert.equal(atob((await get(client, 'secret', 'password', '-n', 'shop')).data.value), 'hunter2');
    const body = { spec: { token } };
    const { json } = await client.api('/apis/authentication.k8s.io/v1/tokenreviews', { method: 'POST', body });
    assert.equal(json.status.user.username, 'system:serviceaccount:shop:default');
  });

  it('names no old address in its settings, certificates or endpoints', async () => {
    const { hosts, spareHosts } = getLab();
    const old = hosts.map(({ address }) => address.replaceAll('.', '\\.')).join('|');
    assert.doesNotMatch(JSON.stringify(await get(client, 'configmaps', '-A')), new RegExp(old));
    for (const host of spareHosts) assert.equal(await host.sh(`grep -rlE '${old}' /etc/kubernetes || true`), '');
    const certificate = new X509Certificate(await spareHosts[1].sh('cat /etc/kubernetes/pki/apiserver.crt'));
    assert.doesNotMatch(certificate.subjectAltName, new RegExp(old));

    const servers = spareHosts.slice(0, 3).map(({ address }) => address);
    const isMoved = async () =>
      `${(await get(client, 'endpointslice', 'kubernetes')).endpoints.map(({ addresses }) => addresses)}` ===
      `${servers}`;
    await until(isMoved, { ...PATIENCE, what: "the API's endpoints" });
    const proxies = () => spareHosts[3].sh(`nft list table ip kube-proxy | grep -F ${servers[2]}`);
    await until(proxies, { ...PATIENCE, what: "the worker's kube-proxy to follow them" });
  });

  it('is backed up again, and is not rebuilt a second time', async () => {
    const lab = getLab();
    assert.deepEqual((await expectExit(laptop, 0, 'snapshot', 'save')).result.kept.missing, []);
    const again = await expectExit(laptop, 2, ...rebuilding(lab.hosts, lab.spareHosts), '--yes');
    assert.match(findingOf(again, 'HOST_IN_USE').message, /data of this cluster/);
  });
});

const oneServer = () => startKubeadmLab({ workers: 1, spareHosts: 1 });

inKubernetesLab('a kubeadm cluster that has lost only its control plane', oneServer, (getLab) => {
  it('says that a backup with no encryption lacks the PKI, and refuses to rebuild from it', async () => {
    const lab = getLab();
    const { next } = await expectExit(lab, 0, 'snapshot', 'save');
    assert.match(next.join('\n'), /lacks the PKI, the service-account key and the encryption configuration/);
    const report = await expectExit(lab, 2, ...rebuilding(lab.controlPlanes, lab.spareHosts), '--yes');
    assert.match(findingOf(report, 'SITE_NOT_KEPT').message, /not encrypted/);
  });

  it('points the worker that outlived it at the new server', async () => {
    const lab = getLab();
    await backUpTo(lab, {});
    await expectExit(lab, 0, 'snapshot', 'save');
    await destroy(lab.controlPlanes);
    await expectExit(lab, 0, ...rebuilding(lab.controlPlanes, lab.spareHosts), '--yes');
    await clientOf(lab, [lab.spareHosts[0], lab.workers[0]], 1).awaitReady();
  });
});
