import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { kubeadm } from '../../../src/distributions/kubeadm/index.js';
import { diskWith, HOST } from './disk.js';

const MANIFESTS = '/etc/kubernetes/manifests';
const STACKED = { distribution: 'kubeadm' };

/** `mounts` gives the host's path for each of the container's. */
function pod(command, image, mounts) {
  const entries = Object.entries(mounts);
  const volumeMounts = entries.map(([mountPath], index) => ({ name: `v${index}`, mountPath }));
  const volumes = entries.map(([, path], index) => ({ name: `v${index}`, hostPath: { path } }));
  return {
    kind: 'Pod',
    metadata: { creationTimestamp: null },
    spec: { containers: [{ command, image, volumeMounts }], volumes },
  };
}
const etcdPod = ({ image = 'images.invalid:5000/etcd:3.5.16-0', mounts = { '/var/lib/etcd': '/var/lib/etcd' } } = {}) =>
  pod(
    [
      'etcd',
      '--name=node-1',
      '--data-dir=/var/lib/etcd',
      '--initial-advertise-peer-urls=https://10.0.0.1:2380',
      '--advertise-client-urls=https://10.0.0.1:2379',
      '--listen-client-urls=https://10.0.0.1:2379,https://127.0.0.1:2379',
      '--trusted-ca-file=/pki/etcd/ca.crt',
    ],
    image,
    { '/pki': '/etc/kubernetes/pki', ...mounts },
  );
const apiPod = (servers = 'https://127.0.0.1:2379', image = 'images.invalid/kube-apiserver:v1.33.4') =>
  pod(
    [
      'kube-apiserver',
      '--advertise-address=10.0.0.1',
      `--etcd-servers=${servers}`,
      '--encryption-provider-config=/enc/a.yaml',
    ],
    image,
    { '/enc': '/etc/keys' },
  );
const manifests = ({ etcd = etcdPod(), api = apiPod(), folder = MANIFESTS, write = stringify } = {}) => ({
  [`${folder}/kube-apiserver.yaml`]: write(api),
  ...(etcd && { [`${folder}/etcd.yaml`]: write(etcd) }),
});
const discover = (files, layout = STACKED) => kubeadm.discover(diskWith(files), HOST, layout);

describe('finding kubeadm on a host', () => {
  const WRITTEN = {
    YAML: stringify,
    'JSON indented with tabs': (value) => JSON.stringify(value, undefined, '\t'),
    'YAML with a byte-order mark, CRLF and a closing ---': (value) =>
      `\uFEFF${stringify(value)}---\n`.replaceAll('\n', '\r\n'),
  };
  for (const [title, write] of Object.entries(WRITTEN)) {
    it(`reads manifests in ${title}`, async () => {
      const { etcd, kubernetes } = await discover(manifests({ write }));
      assert.deepEqual(
        [etcd.version, etcd.client.url, kubernetes.version, kubernetes.nodeName],
        ['3.5.16', 'https://127.0.0.1:2379', '1.33.4', 'node-1'],
      );
    });
  }

  it("turns the container's paths into the host's, by the deepest mount", async () => {
    const mounts = { '/var': '/wrong', '/var/lib/etcd/': '/mnt/fast disk', '/var/lib/et': '/wrong' };
    const { etcd, kubernetes } = await discover(manifests({ etcd: etcdPod({ mounts }) }));
    assert.deepEqual(
      [etcd.dataDir, etcd.service.dataFlag, etcd.client.tls.caFile, kubernetes.encryptionConfig],
      ['/mnt/fast disk', '--data-dir=/var/lib/etcd', '/etc/kubernetes/pki/etcd/ca.crt', '/etc/keys/a.yaml'],
    );
  });

  it('refuses an etcd whose data is not on the host', async () => {
    await assert.rejects(discover(manifests({ etcd: etcdPod({ mounts: {} }) })), /ETCD_SETTING_UNKNOWN.*etcd.yaml/);
  });

  it("takes a version from an image's tag, and none from its digest", async () => {
    const digest = `@sha256:${'1'.repeat(64)}`;
    const etcd = etcdPod({ image: `images.invalid/etcd:v3.5.9${digest}` });
    const found = await discover(manifests({ etcd, api: apiPod(undefined, `images.invalid:5000/api${digest}`) }));
    assert.deepEqual([found.etcd.version, found.kubernetes.version], ['3.5.9', undefined]);
  });

  it('refuses a copy that the kubelet would load', async () => {
    const files = { ...manifests(), [`${MANIFESTS}/etcd.yaml.bak`]: stringify(etcdPod()) };
    await assert.rejects(discover(files), /STATIC_POD_REPEATED.*etcd.yaml and .*etcd.yaml.bak/);
  });

  it('passes over what the kubelet does: hidden files, folders, and files that are no pod', async () => {
    const { etcd } = await discover({
      ...manifests(),
      [`${MANIFESTS}/.etcd.yaml`]: stringify(etcdPod()),
      [`${MANIFESTS}/old/etcd.yaml`]: stringify(etcdPod()),
      [`${MANIFESTS}/README`]: 'Never edit etcd or kube-apiserver by hand.',
    });
    assert.deepEqual(etcd.sources, [`${MANIFESTS}/etcd.yaml`]);
  });

  it('names a manifest that is broken, or missing', async () => {
    const broken = { ...manifests(), [`${MANIFESTS}/etcd.yaml`]: 'spec:\n  etcd: a: b\n' };
    await assert.rejects(discover(broken), /etcd.yaml is not valid YAML at line 2/);
    await assert.rejects(discover(manifests({ etcd: null })), /SERVER_NOT_FOUND.*put it back/);
  });

  it("looks in the kubelet's own staticPodPath", async () => {
    const files = {
      ...manifests({ folder: '/srv/pods' }),
      '/var/lib/kubelet/config.yaml': 'staticPodPath: /srv/pods/',
    };
    assert.deepEqual((await discover(files)).etcd.sources, ['/srv/pods/etcd.yaml']);
  });

  it("takes the Node's name from the last of the kubelet's flags", async () => {
    const { kubernetes } = await discover({
      ...manifests(),
      '/var/lib/kubelet/kubeadm-flags.env': 'KUBELET_KUBEADM_ARGS="--hostname-override=first"',
      '/etc/default/kubelet': 'KUBELET_EXTRA_ARGS=--hostname-override=Second\n# --hostname-override=old',
    });
    assert.equal(kubernetes.nodeName, 'second');
  });

  it('calls a host a worker though its proxy pod speaks of the API server', async () => {
    const proxy = stringify(pod(['nginx'], 'images.invalid/nginx', { '/etc/nginx': '/etc/kube-apiserver-proxy' }));
    const files = { [`${MANIFESTS}/proxy.yaml`]: proxy, '/etc/kubernetes/kubelet.conf': '' };
    assert.equal(await kubeadm.recognise(diskWith(files)), 'worker');
    assert.equal(await kubeadm.recognise(diskWith({})), undefined);
  });

  it('finds an external etcd that is a static pod on a host with no API server', async () => {
    const layout = { ...STACKED, external: { etcd: ['node-1'], controlPlane: [] } };
    const { etcd, kubernetes } = await discover({ [`${MANIFESTS}/etcd.yaml`]: stringify(etcdPod()) }, layout);
    assert.deepEqual([etcd.service.kind, kubernetes], ['staticPod', undefined]);
  });
});

describe("what kubeadm's files lead to", () => {
  const leads = (files) => kubeadm.leads(diskWith(files), 'server');
  const externalWith = async (servers, etcd) => (await leads(manifests({ api: apiPod(servers), etcd }))).externalEtcd;

  it("tells external etcd from stacked by the API server's --etcd-servers", async () => {
    assert.equal(await externalWith('https://10.0.0.1:2379'), undefined);
    assert.deepEqual(await externalWith('https://a:2379,https://[fd00::2]:2379', null), ['a', 'fd00::2']);
    assert.deepEqual(await externalWith('https://10.0.0.9:2379'), ['10.0.0.9']);
  });

  it('never takes a stacked etcd whose manifest is gone for an external one', async () => {
    assert.equal(await externalWith('https://127.0.0.1:2379', null), undefined);
  });

  it('takes the endpoint from a kubeconfig, unless that names a proxy on the host', async () => {
    const endpointWith = async (server) =>
      (await leads({ '/etc/kubernetes/kubelet.conf': stringify({ clusters: [{ cluster: { server } }] }) })).endpoint;
    assert.deepEqual(await endpointWith('https://api.test'), { host: 'api.test', port: '443' });
    assert.equal(await endpointWith('https://localhost:6443'), undefined);
  });
});
