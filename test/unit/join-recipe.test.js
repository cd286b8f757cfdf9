import assert from 'node:assert/strict';
import { parseEndpoint, readRecipe } from '../../src/distributions/kubeadm/join-recipe.js';

const PKI = '/etc/kubernetes/pki';

function sponsor(configuration, flags) {
  const container = {
    image: 'images.invalid/kube-apiserver:v1.33.4',
    command: ['kube-apiserver', '--advertise-address=192.0.2.1', `--tls-cert-file=${PKI}/apiserver.crt`, ...flags],
    volumeMounts: [PKI, '/in-pod'].map((mountPath) => ({ name: mountPath, mountPath })),
  };
  const volumes = [
    { name: PKI, hostPath: { path: PKI } },
    { name: '/in-pod', hostPath: { path: '/on-host' } },
  ];
  const manifest = {
    kind: 'file',
    name: 'api.yaml',
    body: JSON.stringify({ spec: { containers: [container], volumes } }),
  };
  const filesAt = (pattern) => [{ kind: 'pattern' }, ...(pattern.includes('manifests') ? [manifest] : [])];
  return {
    address: '192.0.2.1',
    probe: async (question, ...patterns) => (question === 'files' ? patterns.flatMap(filesAt) : []),
    get: async () => configuration && JSON.stringify({ data: { ClusterConfiguration: configuration } }),
  };
}

describe('what a blank kubeadm host needs', () => {
  it("is the authorities and the encryption keys, and the operator's own files, by their paths on the host", async () => {
    const flags = ['--encryption-provider-config=/in-pod/enc.yaml', '--audit-policy-file=/in-pod/audit.yaml'];
    const recipe = await readRecipe(sponsor('controlPlaneEndpoint: api.test\netcd: {local: {}}', flags), '192.0.2.4');
    assert.deepEqual(recipe.shared.slice(-2), [`${PKI}/etcd/ca.key`, '/on-host/enc.yaml']);
    assert.deepEqual(recipe.required, ['/on-host/audit.yaml']);
    assert.deepEqual([recipe.endpoint.host, recipe.advertiseAddress], ['api.test', '192.0.2.4']);
  });

  it("is the client files of an external etcd, and never that etcd's authority", async () => {
    const configuration = 'etcd:\n  external: {endpoints: [x], caFile: /e/ca, certFile: /e/crt, keyFile: ""}';
    const recipe = await readRecipe(sponsor(configuration, []), 'new.test');
    assert.deepEqual(recipe.shared.slice(-3), [`${PKI}/front-proxy-ca.key`, '/e/ca', '/e/crt']);
    assert.deepEqual([recipe.dataDir, recipe.endpoint, recipe.advertiseAddress], ['', undefined, undefined]);
  });

  it('includes an encryption setting, which one made in the manifest alone would not give it', async () => {
    const drops = async (configuration, flags = ['--encryption-provider-config=/in-pod/enc.yaml']) =>
      (await readRecipe(sponsor(configuration, flags), '192.0.2.4')).dropsEncryption;
    assert.equal(await drops('etcd: {local: {}}'), true);
    assert.equal(await drops('etcd: {local: {}}', []), false);
    assert.equal(await drops('apiServer: {extraArgs: {encryption-provider-config: x}}'), false);
    assert.equal(await drops('apiServer: {extraArgs: [{name: encryption-provider-config, value: x}]}'), false);
  });

  it("cannot be told without kubeadm's own record", async () => {
    await assert.rejects(readRecipe(sponsor(undefined, []), '192.0.2.4'), /JOIN_IMPOSSIBLE/);
  });

  it('includes an endpoint in any form that kubeadm accepts', () => {
    const parsed = ['api.test', 'api.test:443', '[2001:db8::1]:443', '2001:db8::1'].map((text) =>
      Object.values(parseEndpoint(text, '6443')).join(' '),
    );
    assert.deepEqual(parsed, ['api.test 6443', 'api.test 443', '2001:db8::1 443', '2001:db8::1 6443']);
  });
});
