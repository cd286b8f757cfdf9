import assert from 'node:assert/strict';
import { fileProblems } from '../../../src/model/documents/file-problems.js';
import { checkDocuments } from '../../../src/model/documents/target.js';
import { describeFinding } from '../../../src/model/errors.js';
import { isUntouched } from '../../../src/model/management/family.js';
import { assemblePlugin } from '../../../src/model/management/plugin-assembly.js';
import { hostedDueAfter, pluginDueAfter } from '../../../src/model/management/when-to-run.js';
import { hiding } from '../../../src/model/plugins/hiding.js';
import { jobOf } from '../../../src/model/plugins/job.js';
import { inApplyOrder, manifestsFault, objectsIn } from '../../../src/model/plugins/manifests.js';
import { inDependencyOrder } from '../../../src/model/plugins/plugins.js';
import { afterRun, planRollout } from '../../../src/model/plugins/rollout.js';
import { resource } from '../../lab/lab.js';
import { object, secretRef, viewOf } from '../management/helpers.js';

const manifests = 'apiVersion: v1\nkind: Namespace\nmetadata: { name: apps }\n';
const install = { containers: [{ name: 'main', image: 'tool' }] };
const GOING = { deletionTimestamp: '2027-01-04T09:00:00Z' };

const clusterOf = (name, metadata, status = 'True') =>
  object(
    'HostedCluster',
    name,
    { spec: { version: '1.33.4' }, status: { conditions: [{ type: 'Ready', status }] } },
    { labels: { fleet: 'a' }, ...metadata },
  );
const single = (name, spec, metadata, status) =>
  object(
    'ClusterPlugin',
    name,
    { spec: { clusterRef: { kind: 'HostedCluster', name: 'a' }, manifests, ...spec }, status },
    metadata,
  );
const fleet = (spec) =>
  object('MultiClusterPlugin', 'all', {
    spec: { clusterSelector: { matchLabels: { fleet: 'a' } }, manifests, ...spec },
  });

const plan = (plugin, known, ...others) => planRollout(plugin, known, 'digest', viewOf(plugin, ...others));
const namesOf = ({ install: due }) => due.map(({ name }) => name);
const ended = ({ entries, install: due }, failed) =>
  afterRun(entries, { clusters: due.map((one) => ({ ...one, state: one.name === failed ? 'Failed' : 'Installed' })) });
const complaintsOf = (plugin, ...others) => {
  const { findings, lacking } = assemblePlugin(plugin, viewOf(plugin, ...others), {});
  return [...findings, ...lacking].map(describeFinding).join('\n');
};

describe("a plugin's rollout", () => {
  const [a, b] = [clusterOf('a'), clusterOf('b')];

  it('waits for a cluster that is missing, of another namespace or not Ready, and passes it by', () => {
    for (const others of [[], [clusterOf('a', { namespace: 'other' })], [clusterOf('a', {}, 'False')]])
      assert.deepEqual(
        [namesOf(plan(single('p'), [], ...others)), plan(single('p'), [], ...others).entries[0].state],
        [[], 'Waiting'],
      );
    assert.deepEqual(namesOf(plan(fleet(), [], clusterOf('a', {}, 'False'), b)), ['b']);
  });

  it('installs once, and again for a new spec or a cluster that was created anew', () => {
    const known = ended(plan(fleet(), [], a, b));
    assert.deepEqual(namesOf(plan(fleet(), known, a, b)), []);
    assert.deepEqual(namesOf(plan(fleet(), known, a, clusterOf('b', { uid: 'new' }))), ['b']);
    assert.deepEqual(namesOf(planRollout(fleet(), known, 'other', viewOf(a, b))), ['a', 'b']);
  });

  it('installs again after a restore, and does not try to uninstall through a cluster that has findings', () => {
    const known = ended(plan(single('p'), [], a));
    const changed = (status) => ({ ...a, status: { ...a.status, ...status } });
    assert.deepEqual(namesOf(plan(single('p'), known, changed({ restoredBy: 'restore-1' }))), ['a']);
    assert.deepEqual(
      plan(single('p', {}, GOING), known, changed({ findings: [{ message: 'No Secret.' }] })).uninstall,
      [],
    );
  });

  it('begins a retry with the cluster that failed', () => {
    assert.deepEqual(namesOf(plan(fleet(), ended(plan(fleet(), [], b), 'b'), a, b)), ['b', 'a']);
  });

  it('gives one Job all clusters when one is added, and only once all are Ready', () => {
    const together = fleet({ manifests: undefined, install, mode: 'Together' });
    const known = ended(plan(together, [], a));
    assert.deepEqual(namesOf(plan(together, known, a, b)), ['a', 'b']);
    assert.deepEqual(namesOf(plan(together, known, clusterOf('a', {}, 'False'), b)), []);
  });

  it('uninstalls where an install has run, even one that failed, unless the cluster is going or it is to be retained', () => {
    const known = ended(plan(single('p'), [], a), 'a');
    assert.deepEqual(plan(single('p', {}, GOING), known, a).uninstall, ['a']);
    for (const [spec, entries, ...others] of [
      [{}, [], a],
      [{}, known],
      [{}, known, clusterOf('a', GOING)],
      [{ deletionPolicy: 'Retain' }, known, a],
    ])
      assert.deepEqual(plan(single('p', spec, GOING), entries, ...others).entries, []);
  });

  it('comes after what it depends on, and goes before it', () => {
    const status = { clusters: ended(plan(single('base'), [], a)) };
    const top = (metadata) => single('top', { dependsOn: ['base'] }, metadata, status);
    assert.deepEqual(namesOf(plan(top(), [], a, single('base'))), []);
    assert.deepEqual(namesOf(plan(top(), [], a, single('base', {}, {}, status))), ['a']);
    assert.deepEqual(plan(single('base', {}, GOING), status.clusters, a, top(GOING)).uninstall, []);
    assert.deepEqual(plan(single('base', {}, GOING), status.clusters, a, top()).uninstall, ['a']);
  });
});

describe('what the controller tries again', () => {
  const last = { inputs: 'i', attempt: 1, finishedAt: '2027-01-04T08:00:00.000Z', outcome: 'failed' };
  const soon = Date.parse(last.finishedAt) + 1000;

  it('is a plugin whose cluster was out of reach, and not one whose Job failed', () => {
    const due = (code) => pluginDueAfter({ ...last, code }, 'i', true, 1000);
    assert.deepEqual([due('API_DOWN'), due('PLUGIN_FAILED')], [soon, undefined]);
  });

  it("is a hosted control plane that failed, or has drifted since its apply, and not a worker's failed join", () => {
    const due = (run, status = {}) => hostedDueAfter({ ...last, ...run }, 'i', 1000, status);
    const drifted = (observedAfter) => due({ outcome: 'done' }, { drift: ['Secret a-api'], observedAfter });
    assert.deepEqual([drifted(last.finishedAt), drifted('2027-01-03')], [soon, undefined]);
    assert.deepEqual(
      [due({ findings: [{ code: 'HOSTED_NOT_READY' }] }), due({ findings: [{ code: 'STEP_FAILED', host: 'w' }] })],
      [soon, undefined],
    );
  });
});

describe('a cluster whose first apply failed midway', () => {
  it('is still taken down though its next apply was refused', () => {
    const operation = { kind: 'apply', outcome: 'refused' };
    assert.deepEqual([isUntouched({ operation }), isUntouched({ operation, touched: true })], [true, false]);
  });
});

describe('a plugin', () => {
  const REFUSED = {
    'two ways to install': [{ install }, /spec\.install is set beside spec\.manifests/],
    'no way to install': [{ manifests: undefined }, /spec installs nothing/],
    "another namespace's cluster": [
      { clusterRef: { kind: 'Cluster', name: 'a', namespace: 'other' } },
      /"namespace" is not a field of spec\.clusterRef/,
    ],
    'a ServiceAccount': [
      { manifests: undefined, install: { ...install, serviceAccountName: 'admin' } },
      /"serviceAccountName" is not a field/,
    ],
    "a chart of the worker's": [{ manifests: undefined, helm: { chart: '/etc' } }, /spec\.helm\.chart is a path/],
    'a Secret that is missing': [{ manifestsFrom: [secretRef('key')] }, /^SECRET_MISSING: spec\.manifestsFrom\[0\]/],
    'an object with no name': [
      { manifests: `${manifests}---\napiVersion: v1\nkind: Pod\n` },
      /spec\.manifests has an object with no metadata\.name at its line 5/,
    ],
  };
  for (const [title, [spec, pattern]] of Object.entries(REFUSED))
    it(`is refused for ${title}`, () => assert.match(complaintsOf(single('p', spec)), pattern));

  it('is refused for a cycle, by the path of the dependency that closes it', () => {
    const others = [single('q', { dependsOn: ['r'] }), single('r', { dependsOn: ['q', 'p'] })];
    assert.match(
      complaintsOf(single('p', { dependsOn: ['x', 'q'] }), ...others),
      /^DEPENDENCY_CYCLE.*spec\.dependsOn\[1\] closes a cycle: p needs q needs r needs p\./,
    );
  });

  it('has a Job with no token, no privilege, and a kubeconfig in its init containers too', () => {
    const plugin = single('p', {
      manifests: undefined,
      install: { ...install, initContainers: [{ name: 'first', image: 'tool', args: ['$(HOME)'] }] },
    });
    const pod = jobOf({ operation: 'o', plugin, action: 'install', clusters: ['a'] }).spec.template.spec;
    assert.deepEqual(
      [pod.automountServiceAccountToken, pod.securityContext.runAsNonRoot, pod.initContainers[0].args],
      [false, true, ['$$(HOME)']],
    );
    for (const { volumeMounts, securityContext } of [...pod.containers, ...pod.initContainers])
      assert.deepEqual([volumeMounts[0].mountPath, securityContext.capabilities.drop], ['/etc/cluster', ['ALL']]);
  });

  it('in a file names only what the file has, is no Job, and is ordered by its dependencies', () => {
    const inFile = (name, spec) =>
      resource('ClusterPlugin', { name }, { clusterRef: { kind: 'Cluster', name: 'main' }, manifests, ...spec });
    const hosted = resource('HostedCluster', { name: 'h' }, { version: '1.33.4' });
    const documents = checkDocuments([
      inFile('p', { manifests: undefined, install, dependsOn: ['q', 'x'] }),
      inFile('q'),
      hosted,
    ]);
    assert.deepEqual(
      fileProblems(documents).map(({ path }) => path.join('.')),
      ['0.spec.install', '0.spec.clusterRef.name', '0.spec.dependsOn.1', '1.spec.clusterRef.name', '2.kind'],
    );
    assert.deepEqual(
      inDependencyOrder(documents.slice(0, 2)).map(({ metadata }) => metadata.name),
      ['q', 'p'],
    );
  });
});

describe("a failed install's log", () => {
  it('shows no line and no value of a secret, and keeps its keys', () => {
    const hide = hiding(['database:\n  password: "hunter22"\n  tokens: [abcdefg, hijklmn]', 'x'.repeat(900)]);
    assert.equal(
      hide(`database password hunter22, hijklmn ${'x'.repeat(900)}`),
      'database password [hidden], [hidden] [hidden]',
    );
  });
});

describe('manifests', () => {
  it('read as kubectl reads them, however they were saved', () => {
    const text =
      '---\n# nothing\n---\napiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata: { name: p }\n  spec: { mode: 0644, day: 2027-01-04, at: 12:30, big: 1e3, flag: yes }\n';
    for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`, text.replaceAll('\n', '\r'), text.trimEnd()])
      assert.deepEqual(
        objectsIn(saved).map(({ spec }) => spec),
        [{ mode: 0o644, day: '2027-01-04', at: '12:30', big: 1000, flag: true }],
      );
  });

  it('are refused by line, with none of their text', () => {
    assert.equal(manifestsFault(`${manifests}data: { password: "hunter2\n`), 'is not valid YAML at its line 5');
  });

  it('put namespaces and definitions first, and webhooks last', () => {
    const kinds = ['ValidatingWebhookConfiguration', 'Widget', 'CustomResourceDefinition', 'Deployment', 'Namespace'];
    assert.deepEqual(
      inApplyOrder(kinds.map((kind) => ({ kind }))).map(({ kind }) => kinds.indexOf(kind)),
      [4, 2, 1, 3, 0],
    );
  });
});
