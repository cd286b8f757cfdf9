import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { viewApi } from '../../src/activities/nodes/objects.js';
import { rewritingOf } from '../../src/distributions/kubeadm/build/configs.js';
import { checkHandEdits, handEditWarnings } from '../../src/model/kubeadm/hand-edits.js';

const UPGRADE = { upgradeServers: ['cp'], joinServers: [] };
const JOIN = { upgradeServers: [], joinServers: ['new'] };
const ENCRYPTED = { encryptionConfig: '/etc/kubernetes/enc/enc.yaml' };
const MOVED = { dataDir: '/var/lib/etcd-from-backup' };
const LARGE = { quotaBytes: 8 * 1024 ** 3 };

/** One server whose manifests have `edits`, in a cluster whose ConfigMap has `configuration`. */
async function judged(plan, { encryptionConfig, apiFlags, ...etcd }, configuration = {}, patches = []) {
  const data = { ClusterConfiguration: stringify({ kind: 'ClusterConfiguration', ...configuration }) };
  const api = await viewApi({ list: async () => [], send: async () => JSON.stringify({ data }) });
  const server = {
    settings: { dataDir: '/var/lib/etcd', quotaBytes: 2 * 1024 ** 3, ...etcd },
    kubernetes: { settings: { encryptionConfig } },
  };
  const scene = { api, citizens: [{ name: 'cp', presence: 'server', server, machine: { apiFlags } }] };
  const rewriting = rewritingOf({ spec: { kubeadm: { patches: patches.map((patch) => stringify(patch)) } } });
  const findings = checkHandEdits(scene, plan, rewriting).map(({ code, message }) => `${code}: ${message}`);
  return [...findings, ...handEditWarnings(scene, plan, rewriting)].join('\n');
}

describe('a setting that was made in a static pod manifest alone', () => {
  it('stops an upgrade that would lose the encryption keys, the data folder or the quota', async () => {
    assert.match(await judged(UPGRADE, ENCRYPTED), /^MANIFEST_EDITED: .*--encryption-provider-config/);
    assert.match(await judged(UPGRADE, MOVED), /^MANIFEST_EDITED: .*etcd-from-backup.* on \/var\/lib\/etcd\.$/);
    assert.match(await judged(UPGRADE, LARGE), /^MANIFEST_EDITED: .*--quota-backend-bytes/);
  });

  it('stops the join of a server that would lack the keys or the quota, whose data may be elsewhere', async () => {
    assert.match(await judged(JOIN, ENCRYPTED), /^MANIFEST_EDITED/);
    assert.match(await judged(JOIN, LARGE), /^MANIFEST_EDITED/);
    assert.equal(await judged(JOIN, MOVED), '');
  });

  it('stops nothing while kubeadm writes no manifest', async () => {
    assert.equal(await judged({ upgradeServers: [], joinServers: [] }, { ...ENCRYPTED, ...MOVED, ...LARGE }), '');
    const keepsEtcd = { kind: 'UpgradeConfiguration', apply: { etcdUpgrade: false } };
    assert.equal(await judged(UPGRADE, { ...MOVED, ...LARGE }, {}, [keepsEtcd]), '');
  });

  it('passes once the ConfigMap has it, in any form that kubeadm reads', async () => {
    const edits = { ...ENCRYPTED, ...MOVED, ...LARGE };
    const forms = [
      [[{ name: 'encryption-provider-config', value: 'x' }], { extraArgs: [{ name: 'quota-backend-bytes' }] }],
      [{ 'encryption-provider-config': 'x' }, { extraArgs: { 'quota-backend-bytes': '1' } }],
      [{ 'encryption-provider-config': 'x' }, { extraEnvs: [{ name: 'ETCD_QUOTA_BACKEND_BYTES' }] }],
    ];
    for (const [extraArgs, local] of forms) {
      const etcd = { local: { ...local, dataDir: `${MOVED.dataDir}/` } };
      assert.equal(await judged(UPGRADE, edits, { apiServer: { extraArgs }, etcd }), '');
    }
  });

  it("passes where every server's kubeadm has a folder of patches", async () => {
    const patches = { directory: '/etc/kubernetes/patches' };
    const first = { kind: 'UpgradeConfiguration', apply: { patches } };
    assert.match(await judged(UPGRADE, ENCRYPTED, {}, [first]), /^MANIFEST_EDITED/);
    assert.equal(await judged(UPGRADE, ENCRYPTED, {}, [{ ...first, node: { patches } }]), '');
    assert.equal(await judged(JOIN, ENCRYPTED, {}, [{ kind: 'JoinConfiguration', patches }]), '');
  });

  it('is named in a warning when it is any other flag of the API server', async () => {
    const apiFlags = ['secure-port', 'requestheader-allowed-names', 'oidc-issuer-url', 'audit-log-path'];
    const apiServer = { extraArgs: [{ name: 'audit-log-path', value: '-' }] };
    assert.match(
      await judged(UPGRADE, { apiFlags }, { apiServer }),
      /^The API server on cp loses --oidc-issuer-url, which/,
    );
  });
});
