import assert from 'node:assert/strict';
import { viewApi } from '../../src/activities/nodes/objects.js';
import { isServerNode, withRolesOnly } from '../../src/model/checks/identify.js';
import { jsonBytes, LIMITS } from '../../src/model/documents/limits.js';
import { checkFilesFit } from '../../src/model/kubeadm/checks.js';
import { dressingOf, MANAGED_ANNOTATION, SERVER_ROLE } from '../../src/model/kubeadm/dressing.js';
import { failedReport } from '../../src/workflows/engine/failed-report.js';

const PAYLOAD_LIMIT = 2 * 1024 ** 2;
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const FEATURES = Object.fromEntries(times(100, (n) => [`feature.node.kubernetes.io/cpu-cpuid.FEATURE${n}`, 'true']));

describe('the Nodes of a large cluster with feature discovery', () => {
  const managed = { group: 'g', labels: ['tier'], taints: [] };
  const nodes = times(LIMITS.hosts, (n) => ({
    metadata: {
      name: `node-${n}`,
      labels: { ...FEATURES, tier: 'web' },
      annotations: { [MANAGED_ANNOTATION]: JSON.stringify(managed) },
    },
  }));
  const view = () => viewApi({ list: async () => nodes, send: async () => undefined });

  it("fit in one of Temporal's payloads", async () => {
    assert.ok(jsonBytes(nodes) > PAYLOAD_LIMIT);
    assert.ok(jsonBytes(await view()) < PAYLOAD_LIMIT / 8);
  });

  it("are still seen to have, or to lack, the spec's labels", async () => {
    const [node] = (await view()).nodes;
    assert.equal(dressingOf(node, { group: 'g', labels: { tier: 'web' } }), undefined);
    assert.deepEqual(dressingOf(node, { group: 'g', labels: { tier: 'db' } }).metadata.labels, { tier: 'db' });
  });

  it('keep only their roles for a change of members', () => {
    const node = withRolesOnly({ name: 'cp', labels: { ...FEATURES, [SERVER_ROLE]: '' } });
    assert.deepEqual([node.labels, isServerNode(node)], [{ [SERVER_ROLE]: '' }, true]);
  });
});

describe('the files of workers that join', () => {
  const inline = { path: '/etc/ssl/bundle.pem', content: 'x'.repeat(200_000) };
  const check = (file, group) =>
    checkFilesFit(
      { cluster: { spec: { workers: [{ name: 'g', files: [file] }] } } },
      { groups: [{ name: 'g', join: [], waves: [], ...group }] },
    ).map(({ code }) => code);
  const hosts = times(300, String);

  it("are refused when their contents would fill Temporal's history, also by a surge", () => {
    assert.deepEqual(check(inline, { join: hosts }), ['DOCUMENTS_TOO_LARGE']);
    assert.deepEqual(check(inline, { waves: hosts.map((host) => ({ join: [host] })) }), ['DOCUMENTS_TOO_LARGE']);
  });

  it('pass for fewer hosts, or as references', () => {
    assert.deepEqual(check(inline, { join: hosts.slice(0, 50) }), []);
    assert.deepEqual(check({ path: inline.path, from: { file: '/bundle.pem' } }, { join: hosts }), []);
  });
});

describe('the report of a failed operation', () => {
  const log = times(15, () => 'x'.repeat(500));
  const finding = (n) => ({ code: 'NODE_NOT_READY', host: `w${n}`, message: 'm'.repeat(200), remedy: 'Mend it.', log });
  const reportOf = (count) => ({ summary: 'It failed.', findings: times(count, finding), next: [] });

  it('is whole when a few hosts fail', () => {
    const { report, message } = failedReport(reportOf(3));
    assert.deepEqual(report, reportOf(3));
    assert.match(message, /^It failed\.(\nNODE_NOT_READY on w\d: m+ Mend it\.){3}$/);
  });

  it('fits in a payload and names every host when all fail, the first with their logs', () => {
    const failed = failedReport(reportOf(LIMITS.hosts));
    const { findings } = failed.report;
    assert.ok(jsonBytes(reportOf(LIMITS.hosts)) > PAYLOAD_LIMIT);
    assert.ok(jsonBytes(failed) < PAYLOAD_LIMIT / 2);
    assert.deepEqual([findings.length, findings[0].log, findings.at(-1).log], [LIMITS.hosts, log, undefined]);
    assert.match(failed.message, /\nAnd 450 more\.$/);
  });

  it('keeps and names an error that comes after more warnings than it has room for', () => {
    const report = reportOf(10_000);
    const warnings = report.findings.map((finding) => ({ ...finding, severity: 'warning' }));
    const error = { code: 'DISK_TOO_SMALL', host: 'last', message: 'It is full.', remedy: 'Make room.' };
    const failed = failedReport({ ...report, findings: [...warnings, error] });
    assert.deepEqual(failed.report.findings[0], error);
    assert.match(failed.message, /^It failed\.\nDISK_TOO_SMALL on last/);
  });

  it('counts the findings that it has no room for', () => {
    const failed = failedReport(reportOf(10_000));
    assert.ok(jsonBytes(failed) < PAYLOAD_LIMIT / 2);
    assert.match(
      failed.report.next[0],
      new RegExp(`no room for ${10_000 - failed.report.findings.length} more findings`),
    );
  });
});
