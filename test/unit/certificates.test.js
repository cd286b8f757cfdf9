import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { chooseServerUrl, renderKubeconfig } from '../../src/activities/certificates/admin-kubeconfig.js';
import { judgeCertificates } from '../../src/model/certificates/inventory.js';
import { renderCertificates } from '../../src/starter/cli/views/certificates.js';
import { certify, DAY, newKey } from '../lab/rancher/stand-in/x509.js';
import { NOW, upTo } from '../support/situations.js';

const at = (days) => new Date(NOW + days * DAY).toISOString();
const leaf = (file, days, from = -400) => ({
  file,
  kind: 'leaf',
  renewable: true,
  notBefore: at(from),
  notAfter: at(days),
});
const host = (name, certificates, clock = NOW) => ({ host: name, clock, certificates, problems: [] });
const unreachable = (name) => ({
  code: 'HOST_UNREACHABLE',
  host: name,
  message: `${name} is silent.`,
  remedy: 'Look.',
});
const inventory = (all) => ({ seen: all.filter(({ clock }) => clock), unseen: all.filter(({ code }) => code) });
const judge = (servers, workers = []) =>
  judgeCertificates('main', { server: inventory(servers), worker: inventory(workers) }, '30d');

describe('certs check', () => {
  it("judges each certificate by its host's own clock", () => {
    const certificates = [leaf('a', 31), leaf('b', 30), leaf('c', 0), leaf('d', 400, 1)];
    const { hosts } = judge([host('right', certificates), host('ahead', certificates, NOW + 40 * DAY)]);
    assert.deepEqual(
      hosts.map((one) => one.certificates.map(({ standing }) => standing)),
      [
        ['valid', 'expiring', 'expired', 'not yet valid'],
        ['expired', 'expired', 'expired', 'valid'],
      ],
    );
  });

  it('fails for a server that is out of reach, and only reports such a worker', () => {
    const fine = host('cp-1', [leaf('a', 300)]);
    assert.equal(judge([fine, unreachable('cp-2')]).ok, false);
    const report = judge([fine], [unreachable('worker-1')]);
    assert.deepEqual([report.ok, report.findings.length], [true, 1]);
  });

  it('tells of 200 workers in a few lines, with the problems first', () => {
    const workers = upTo(200).map((n) =>
      n > 150 ? unreachable(`worker-${n}`) : host(`worker-${n}`, [leaf('/kubelet.pem', n === 77 ? -3 : 100 + n)]),
    );
    const lines = renderCertificates(judge([host('cp-1', [leaf('/api.crt', 9)])], workers)).split('\n');
    assert.ok(lines.length < 15 && lines.every((line) => line.length < 160), lines.join('\n'));
    const rows = lines.filter((line) => / \/\w+\./.test(line)).map((line) => line.trim().split(/ {2,}/));
    assert.deepEqual(rows.slice(0, 2), [
      ['expired', '3 days ago', '/kubelet.pem', 'worker-77'],
      ['expiring', 'in 9 days', '/api.crt', 'cp-1'],
    ]);
    assert.match(rows[2][3], /^worker-1, worker-2, .* and 143 more$/);
  });
});

describe("an administrator's kubeconfig", () => {
  for (const [wanted, own, address, url] of [
    ['https://lb.example/k8s', 'https://192.0.2.9:6443', '192.0.2.1', 'https://lb.example/k8s'],
    ['lb.example:443', 'https://192.0.2.9:6443', '192.0.2.1', 'https://lb.example:443'],
    ['[2001:db8::1]', 'https://192.0.2.9:6443', '192.0.2.1', 'https://[2001:db8::1]:7443'],
    [undefined, 'https://lb.example', '192.0.2.1', 'https://lb.example'],
    [undefined, 'https://127.0.0.1:7443', '192.0.2.1', 'https://192.0.2.1:7443'],
    [undefined, 'https://[::1]:7443', '2001:db8::2', 'https://[2001:db8::2]:7443'],
  ]) {
    it(`leads to ${url}, given ${wanted ?? `only ${own}`}`, () => {
      assert.equal(chooseServerUrl(wanted, own, address, '7443'), url);
    });
  }

  it("names the server for TLS only where the API's certificate lacks the address", () => {
    const api = new X509Certificate(
      certify({ key: newKey(), name: 'api', hosts: ['192.0.2.1', 'lb.example'], days: 1 }),
    );
    const nameFor = (address) =>
      renderKubeconfig('main', { server: `https://${address}:6443`, ca: '', cert: '', key: '' }, api).clusters[0]
        .cluster['tls-server-name'];
    assert.deepEqual(['192.0.2.1', 'lb.example', '192.0.2.2', 'api'].map(nameFor), [
      undefined,
      undefined,
      'kubernetes',
      'kubernetes',
    ]);
  });
});
