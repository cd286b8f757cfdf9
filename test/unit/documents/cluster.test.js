import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadTarget } from '../../../src/activities/local/documents.js';
import { checkDocuments, resolveTarget } from '../../../src/model/documents/target.js';
import { scratchDir } from '../../lab/index.js';
import { checkout } from '../../lab/tools.js';
import { assertComplaints, cluster, host } from './helpers.js';

const selecting = (matchLabels) => ({ hostSelector: { matchLabels } });
const kubernetes = (spec) => ({
  ...cluster('main'),
  kind: 'Cluster',
  spec: { distribution: 'kubeadm', controlPlane: selecting({ role: 'cp' }), ...spec },
});
const target = (documents, name) => resolveTarget(checkDocuments(documents), name);
const names = (hosts) => hosts.map(({ metadata }) => metadata.name);

describe('a Cluster', () => {
  it('has each worker of its groups once, and never a server among them', () => {
    const workers = [{ role: 'worker' }, { site: 'a' }, { role: 'none' }].map((labels, index) => ({
      name: `group-${index}`,
      ...selecting(labels),
    }));
    const hosts = [host('w', {}, { role: 'worker', site: 'a' }), host('s', {}, { role: 'cp', site: 'a' }), host('x')];
    const found = target([...hosts, kubernetes({ workers })]);
    assert.deepEqual([names(found.hosts), names(found.workers)], [['s'], ['w']]);
  });

  it('takes in the hosts and the settings of the etcd that it refers to, which is chosen only by name', () => {
    const client = { username: 'root', password: { env: 'P' } };
    const documents = [
      host('api', {}, { role: 'cp' }),
      host('both', {}, { role: 'cp', etcd: 'member' }),
      host('kv', {}, { etcd: 'member' }),
      cluster('store', { ...selecting({ etcd: 'member' }), etcd: { unit: 'kv' }, client }),
      kubernetes({ etcdRef: { name: 'store' } }),
    ];
    const found = target(documents);
    assert.deepEqual(found.layout.external, { etcd: ['both', 'kv'], controlPlane: ['api', 'both'] });
    assert.deepEqual([found.hosts.map(({ spec }) => spec.etcd?.unit), found.client], [[undefined, 'kv', 'kv'], client]);
    assert.deepEqual(target(documents, 'store').layout, { distribution: 'etcd' });
  });

  /** In examples/kubeadm-external-etcd.yaml: what is replaced, by what, the code, and text on the line to blame. */
  const MISTAKES = {
    'an unknown distribution': ['distribution: kubeadm', 'distribution: rke', 'FIELD_INVALID', 'distribution: rke'],
    'a selector of no server': [
      '{ role: control-plane } }\n  w',
      '{ role: master } }\n  w',
      'SELECTOR_EMPTY',
      'master',
    ],
    'an etcdRef to nothing': ['etcdRef: { name: main-etcd }', 'etcdRef: { name: x }', 'FIELD_INVALID', 'etcdRef:'],
    'an etcdRef for k3s': ['distribution: kubeadm', 'distribution: k3s', 'FIELD_CONFLICT', 'etcdRef:'],
    'an endpoint that is a URL': [
      '  controlPlane:\n',
      '  controlPlane:\n    endpoint: https://a\n',
      'FIELD_INVALID',
      'endpoint:',
    ],
    'a network with no version': [
      '  controlPlane:',
      '  network: { pods: 10.1.0.0/16 }\n  controlPlane:',
      'FIELD_MISSING',
      'network',
    ],
    'a version that is not whole': ['  controlPlane:', '  version: 1.30\n  controlPlane:', 'FIELD_INVALID', '1.30'],
    "a worker at a server's address": ['10.77.0.21', '"10.77.0.11"', 'HOST_REPEATED', '"10.77.0.11"'],
    'an etcd override on a worker': ['10.77.0.21', '10.77.0.21, etcd: { unit: kv }', 'FIELD_CONFLICT', 'unit: kv'],
  };
  for (const [title, [before, after, code, blamed]] of Object.entries(MISTAKES)) {
    it(`is refused for ${title}, with the file and line`, async () => {
      const text = readFileSync(join(checkout, 'examples/kubeadm-external-etcd.yaml'), 'utf8').replace(before, after);
      const line = text.split('\n').findIndex((one) => one.includes(blamed)) + 1;
      const file = join(scratchDir(), 'refloat.yaml');
      writeFileSync(file, text);
      await assertComplaints(() => loadTarget(file), new RegExp(`^${code}: .*refloat.yaml:${line}:`));
    });
  }
});
