import assert from 'node:assert/strict';
import { createCipheriv, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { checkReadable } from '../../src/activities/backups/encryption/check.js';
import { inspectSnapshot } from '../../src/activities/snapshots/inspect.js';
import { sampleStored } from '../../src/activities/snapshots/stored-samples.js';
import { startLoopbackLab } from '../lab/index.js';
import { QUICK_ETCD, saveSnapshot, withClient } from '../support/snapshots.js';

/** As kube-apiserver 1.33.4 wrote them to etcd, under the rules of `ownRules`. */
const REAL = Object.entries(
  JSON.parse(readFileSync(new URL('../support/api-server-values.json', import.meta.url))),
).map(([key, value]) => [key, Buffer.from(value, 'base64')]);
const keyOf = (fill, name = 'key1', bytes = 32) => ({
  keys: [{ name, secret: Buffer.alloc(bytes, fill).toString('base64') }],
});
const IDENTITY = { identity: {} };
const ownRules = {
  secrets: [{ aescbc: keyOf('a') }],
  serviceaccounts: [{ aesgcm: keyOf('b', 'key1', 16) }],
  '*.rbac.authorization.k8s.io': [{ secretbox: keyOf('c') }],
  nodes: [IDENTITY],
  configmaps: [IDENTITY],
  '*.scheduling.k8s.io': [IDENTITY],
  '*.*': [{ aescbc: keyOf('d', 'rest') }],
};

function sealed(fill, name) {
  const iv = randomBytes(16);
  const cipher = createCipheriv('aes-256-cbc', Buffer.alloc(32, fill), iv);
  return Buffer.concat([
    Buffer.from(`k8s:enc:aescbc:v1:${name}:`),
    iv,
    cipher.update('k8s\0 and so on'),
    cipher.final(),
  ]);
}

describe('a snapshot of Kubernetes', () => {
  let lab, real;

  /** Empties etcd, which keeps its history, and then puts each `[key, value]` or deletes each `[key]`. */
  async function snapshotOf(writes) {
    await withClient(lab, async (client) => {
      await client.delete().all();
      for (const [key, value] of writes) await (value ? client.put(key).value(value) : client.delete().key(key));
    });
    return saveSnapshot(lab);
  }
  const factsOf = async (writes) => (await inspectSnapshot(await snapshotOf(writes))).kubernetes;
  const samplesOf = async (writes) => sampleStored(await snapshotOf(writes), '/registry');
  const checkText = (samples, text) => checkReadable('base', samples, { host: 'cp-1', file: '/enc.yaml', text });
  const textOf = (rules) =>
    stringify({ resources: Object.entries(rules).map(([name, providers]) => ({ resources: [name], providers })) });
  const faults = (samples, rules) =>
    checkText(samples, textOf(rules))
      .map(({ message }) => message)
      .join('\n');

  before(async () => {
    lab = await startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD });
  });
  after(() => lab?.down());

  describe('as it is inspected', () => {
    it('is none without live keys of Kubernetes', async () => {
      assert.equal(
        await factsOf([['/salt/minions/a', 'x'], ['/registry/pods/a/b', 'x'], ['/registry/pods/a/b']]),
        undefined,
      );
    });

    it('gives live nodes and token hashes, from JSON too and under any prefix', async () => {
      const node = {
        metadata: { labels: { 'node-role.kubernetes.io/etcd': 'true' } },
        status: { nodeInfo: { kubeletVersion: 'v1.30.2+k3s1' } },
      };
      const facts = await factsOf([
        ['/my/own/namespaces/kube-system', '{}'],
        ...['a', 'gone'].map((name) => [`/my/own/minions/${name}`, JSON.stringify(node)]),
        ['/my/own/minions/garbled', 'k8s\0\x12\xff\xff'],
        ['/my/own/pods/minions/web', '{}'],
        ...['0123456789ab', 'rotated'].map((hash) => [`/bootstrap/${hash}`, 'x']),
        ['/my/own/minions/gone'],
        ['/bootstrap/rotated'],
      ]);
      assert.deepEqual(facts, {
        version: '1.30.2+k3s1',
        nodes: ['a', 'garbled'],
        tokenHashes: ['0123456789ab'],
        etcdPrefix: '/my/own',
      });
    });

    it("gives kubeadm's version, or else that of the oldest server", async () => {
      assert.deepEqual(await factsOf(REAL), {
        version: '1.33.4',
        nodes: ['new', 'old', 'worker'],
        tokenHashes: [],
        encrypted: true,
      });
      assert.equal(
        (await factsOf([...REAL, ['/registry/configmaps/kube-system/kubeadm-config']])).version,
        '1.33.9+rke2r1',
      );
    });
  });

  describe('against an EncryptionConfiguration', () => {
    before(async () => (real = await samplesOf(REAL)));

    it('passes the one that it was written under, which left the lease of the API server unencrypted', () => {
      assert.equal(faults(real, ownRules), '');
    });

    for (const [name, provider, resource] of [
      ['secrets', 'aescbc', 'secrets'],
      ['serviceaccounts', 'aesgcm', 'serviceaccounts'],
      ['*.rbac.authorization.k8s.io', 'secretbox', 'roles'],
    ]) {
      it(`refuses another ${provider} key of the same name, until the old one is added ahead of it`, () => {
        const other = { [provider]: keyOf('z') };
        assert.equal(
          faults(real, { ...ownRules, [name]: [other, IDENTITY] }),
          `base holds ${resource} encrypted with the ${provider} key "key1", and the key of that name in /enc.yaml is another key.`,
        );
        assert.equal(faults(real, { ...ownRules, [name]: [...ownRules[name], other] }), '');
      });
    }

    it('is not taken in by a wrong aescbc key that leaves valid padding', () => {
      const secrets = real.filter(({ resource }) => resource === 'secrets');
      for (let index = 0; index < 1500; index++) {
        const keys = [{ name: 'key1', secret: btoa(String(index).padStart(32)) }];
        const text = JSON.stringify({ resources: [{ resources: ['secrets'], providers: [{ aescbc: { keys } }] }] });
        assert.equal(checkText(secrets, text).length, 1);
      }
    });

    it('refuses a key that is listed only for other resources, and a host with no configuration', () => {
      assert.match(
        faults(real, { ...ownRules, 'pandas.zoo.example': [IDENTITY] }),
        /^base holds pandas.zoo.example .* "rest", and \/enc.yaml does not list it for them.$/,
      );
      const findings = checkReadable('base', real, { host: 'cp-2' });
      assert.equal(findings.length, 4);
      for (const { code, host, message } of findings) {
        assert.deepEqual([code, host], ['ENCRYPTION_KEY_MISSING', 'cp-2']);
        assert.match(message, /no --encryption-provider-config/);
      }
    });

    it('refuses plain text where there is no identity provider', () => {
      const providers = [{ aescbc: keyOf('a') }];
      assert.equal(
        faults(real, { ...ownRules, nodes: providers, '*.scheduling.k8s.io': providers }),
        'base holds nodes, priorityclasses.scheduling.k8s.io unencrypted, and /enc.yaml has no identity provider for them.',
      );
    });

    it('needs an old key for as long as one live object has it', async () => {
      const names = Array.from({ length: 60 }, (_, index) => `/registry/secrets/default/${index}`);
      const rotated = [
        ...names.map((key) => [key, sealed('o', 'old')]),
        ...names.toSpliced(30, 1).map((key) => [key, sealed('n', 'new')]),
      ];
      const rules = { secrets: [{ aescbc: keyOf('n', 'new') }] };
      assert.match(faults(await samplesOf(rotated), rules), /aescbc key "old"/);
      await withClient(lab, (client) => client.delete().key(names[30]).exec());
      assert.equal(faults(await sampleStored(await saveSnapshot(lab), '/registry'), rules), '');
    });

    it('takes a KMS at its name and version', async () => {
      const samples = await samplesOf([['/registry/secrets/default/a', 'k8s:enc:kms:v2:vault:opaque']]);
      assert.equal(faults(samples, { secrets: [{ kms: { name: 'vault', apiVersion: 'v2' } }] }), '');
      for (const kms of [{ name: 'vault' }, { name: 'other', apiVersion: 'v2' }]) {
        assert.match(faults(samples, { secrets: [{ kms }] }), /KMS v2 provider "vault"/);
      }
    });

    it('reads a file as people write it, and quotes nothing of a damaged one', () => {
      const text = textOf(ownRules);
      assert.deepEqual(checkText(real, `\uFEFF# keys\n---\n${text}---\n`.replaceAll('\n', '\r\n')), []);
      assert.deepEqual(checkText(real, text.replaceAll('\n', '\r')), []);
      for (const damaged of ['', 'resources: 3', text.replace('secret: ', 'secret: [')]) {
        const findings = checkText(real, damaged);
        assert.deepEqual(
          findings.map(({ code }) => code),
          ['ENCRYPTION_CONFIG_UNREADABLE'],
        );
        assert.doesNotMatch(JSON.stringify(findings), /YWFh/);
      }
    });
  });
});
