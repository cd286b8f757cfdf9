// The stand-in for k3s uploads nothing, so its snapshots are put into a real S3 server under the keys that k3s gives.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { makeAuthority } from '../lab/certificates.js';
import { needsSystemdLab, startRancherLab } from '../lab/index.js';
import { startS3 } from '../lab/s3.js';
import { needsPackages } from '../lab/tools.js';
import { expectExit, fileWith } from '../support/cluster.js';
import { startS3Front } from '../support/s3-front.js';

describe("k3s's snapshots in S3", function () {
  this.timeout(300_000);
  let lab, s3, front, server, name, url, settings;

  const withStore = (store) => [
    '-f',
    fileWith(lab, (_, { spec }) => (store ? (spec.backup = { store }) : delete spec.backup)),
  ];
  const list = (store) => expectExit(lab, 0, 'snapshot', 'list', ...withStore(store));
  const places = ({ snapshots }) => snapshots.map(({ location }) => location);
  const flagsOf = (options) => Object.entries(options).map(([option, value]) => [`etcd-s3-${option}`, value]);
  const configure = (options) =>
    server.sh(`mkdir -p ${server.configFile}.d && cat >${server.configFile}.d/s3.yaml`, {
      input: JSON.stringify({ 'etcd-s3': true, ...Object.fromEntries(flagsOf(options)) }),
    });
  const keys = () => ({ 'access-key': s3.keys.accessKeyId, 'secret-key': s3.keys.secretAccessKey });

  before(async function () {
    needsSystemdLab(this);
    await needsPackages(this, 'seaweedfs');
    [s3, lab] = await Promise.all([startS3(), startRancherLab({ distribution: 'k3s', servers: 1 })]);
    [server] = lab.servers;
    const authority = await makeAuthority();
    front = await startS3Front(s3, await authority.issue('s3', { addresses: [s3.address] }));
    await server.sh('cat >/root/s3-ca.pem', { input: readFileSync(authority.cert) });
    settings = {
      bucket: s3.bucket,
      folder: 'k3s/',
      endpoint: new URL(front.endpoint).host,
      'endpoint-ca': '/root/s3-ca.pem',
    };

    await lab.kubectl(['create', 'configmap', 'mark-saved']);
    [, name] = /Snapshot (\S+) saved/.exec(
      await server.sh(`${server.program} etcd-snapshot save --snapshot-compress 2>&1`),
    );
    const path = `${server.rancherDir}/server/db/snapshots/${name}`;
    await s3.put(`k3s/${name}`, Buffer.from(await server.sh(`base64 ${path} && rm ${path}`), 'base64'));
    for (const other of [`k3s/.metadata/${name}`, 'k3s/notes.txt', `k3s-2/${name}`]) await s3.put(other, 'other');
    url = `s3://${s3.bucket}/k3s/${name}`;
    await lab.kubectl(['create', 'configmap', 'mark-later']);
  });
  after(() => Promise.all([front?.close(), lab?.down(), s3?.down()]));

  it('are found through the Secret that the settings name', async () => {
    const options = { ...settings, ...keys(), 'endpoint-ca': await server.sh('cat /root/s3-ca.pem') };
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 's3', namespace: 'kube-system' },
      stringData: Object.fromEntries(flagsOf(options)),
    };
    await lab.kubectl(['create', '-f', '-'], { input: JSON.stringify(secret) });
    await configure({ 'config-secret': 's3' });
    assert.deepEqual(places(await list()), [url]);
  });

  it('are found when that Secret names a ConfigMap for the CA', async () => {
    await lab.kubectl(['-n', 'kube-system', 'create', 'configmap', 's3-ca', '--from-file=/root/s3-ca.pem']);
    const options = { ...settings, ...keys(), 'endpoint-ca': '', 'endpoint-ca-name': 's3-ca' };
    const literals = flagsOf(options).map(([key, value]) => `--from-literal=${key}=${value}`);
    await lab.kubectl(['-n', 'kube-system', 'create', 'secret', 'generic', 's3-named-ca', ...literals]);
    await configure({ 'config-secret': 's3-named-ca' });
    assert.deepEqual(places(await list()), [url]);
  });

  it("are read with the store's keys where the servers have none, and otherwise that is said", async () => {
    await configure(settings);
    const { snapshots, problems } = await list();
    assert.deepEqual([snapshots, problems.map(({ code }) => code)], [[], ['STORE_CREDENTIALS_MISSING']]);
    const store = { s3: { ...s3.spec, bucket: 'absent', endpoint: front.endpoint } };
    assert.deepEqual(places(await list(store)), [url]);
  });

  it("are listed and restored with the cluster down and no store, with the server's own keys", async () => {
    await configure({ ...settings, ...keys() });
    await server.wipe();
    const listing = await list();
    assert.deepEqual([places(listing), listing.apiAnswered], [[url], false]);
    for (const wanted of [name, url])
      assert.equal((await expectExit(lab, 0, 'snapshot', 'verify', wanted, ...withStore())).path, url);

    const report = await expectExit(lab, 0, 'restore', '--snapshot', 'latest', '--yes', ...withStore());
    assert.deepEqual((await lab.kubectl(['get', 'configmaps', '--output=name'])).match(/mark-\w+/g), ['mark-saved']);
    assert.ok(!JSON.stringify([listing, report]).includes(s3.keys.secretAccessKey));
  });
});
