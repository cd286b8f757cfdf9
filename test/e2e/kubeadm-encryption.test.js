import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { needsSystemdLab, startKubeadmLab } from '../lab/index.js';
import { assertExit, expectExit, findingOf } from '../support/cluster.js';

const CONFIGURATION = '/etc/kubernetes/enc/enc.yaml';

describe('a kubeadm cluster that encrypts its Secrets', function () {
  this.timeout(300_000);
  let lab, host, original;
  const restore = () => lab.refloat('restore', '--snapshot', 'base', '--yes', '-o', 'json');
  const pids = () => host.sh('pidof etcd kube-apiserver');
  const configure = (text) => host.sh(`cat >${CONFIGURATION}`, { input: text });

  async function refusal(code) {
    const before = await pids();
    const result = await restore();
    const finding = findingOf(assertExit(result, 2), code);
    assert.equal(await pids(), before, 'nothing was stopped');
    return { ...finding, output: result.stdout + result.stderr };
  }

  before(async function () {
    needsSystemdLab(this);
    lab = await startKubeadmLab({ encryption: true });
    [host] = lab.controlPlanes;
    original = await host.sh(`cat ${CONFIGURATION}`);
    await lab.kubectl(['create', 'secret', 'generic', 'hidden', '--from-literal=word=plain']);
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base');
  });
  afterEach(async function () {
    if (this.currentTest.isFailed()) console.error(await lab.logs({ lines: 15 }));
    await configure(original);
  });
  after(() => lab?.down());

  it('shows what its snapshot holds', async () => {
    const { kubernetes } = await expectExit(lab, 0, 'snapshot', 'verify', 'base');
    assert.deepEqual(kubernetes, { version: '1.33.4', nodes: ['cp-1'], tokenHashes: [], encrypted: true });
    assert.match((await lab.refloat('snapshot', 'list')).stdout, /KUBERNETES.*\nbase .* 1\.33\.4 /);
  });

  it('refuses the snapshot once the key of the same name is another, and prints neither', async () => {
    const configuration = parse(original);
    const [key] = configuration.resources[0].providers[0].aescbc.keys;
    const old = key.secret;
    key.secret = randomBytes(32).toString('base64');
    await configure(stringify(configuration));

    const finding = await refusal('ENCRYPTION_KEY_MISSING');
    assert.equal(finding.host, 'cp-1');
    assert.match(finding.message, /secrets encrypted with the aescbc key "key1", .*enc\.yaml is another key/);
    assert.ok(!finding.output.includes(old) && !finding.output.includes(key.secret));
  });

  it('refuses a snapshot whose manifest records another minor version of Kubernetes', async () => {
    const path = join(lab.store, 'main/base.json');
    const text = await readFile(path, 'utf8');
    await writeFile(path, text.replace('"1.33.4"', '"1.32.8"'));
    const { message } = await refusal('KUBERNETES_VERSION_DIFFERS').finally(() => writeFile(path, text));
    assert.match(message, /1\.32\.8, and the servers run 1\.33\.4/);
  });

  it('gets a deleted Secret back', async () => {
    await lab.kubectl(['delete', 'secret', 'hidden']);
    assertExit(await restore(), 0);
    assert.equal(atob((await lab.api('/api/v1/namespaces/default/secrets/hidden')).json.data.word), 'plain');
  });
});
