import assert from 'node:assert/strict';
import { makeAuthority, refloat, run, startLoopbackLab, tools, until } from '../lab/index.js';
import { makeOperator, whenUp } from '../support/operator.js';
import { temporalPid } from '../support/processes.js';
import { startTlsFront } from '../support/tls-front.js';

const API_KEY = 'a-key-that-must-stay-secret';

describe('an outside Temporal service', function () {
  this.timeout(120_000);
  let lab, service, front, settings;

  before(async () => {
    service = makeOperator();
    const authority = await makeAuthority();
    const [server, client] = await Promise.all([authority.issue('temporal'), authority.issue('client')]);
    const ui = whenUp(service.spawnRefloat('ui', '-o', 'json'));
    lab = await startLoopbackLab({ hosts: 1 });
    const { address } = await ui;
    const namespace = (...args) =>
      run(tools.temporal, ['operator', 'namespace', ...args, '-n', 'site', '--address', address], { env: service.env });
    await namespace('create');
    await until(() => namespace('describe'));
    front = await startTlsFront(address, { ...server, clientCa: authority.cert, apiKey: API_KEY });
    settings = {
      TEMPORAL_ADDRESS: front.address,
      TEMPORAL_NAMESPACE: 'site',
      TEMPORAL_API_KEY: API_KEY,
      TEMPORAL_TLS_SERVER_NAME: 'localhost',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.cert,
      TEMPORAL_TLS_CLIENT_CERT_PATH: client.cert,
      TEMPORAL_TLS_CLIENT_KEY_PATH: client.key,
    };
  });
  after(async () => {
    front?.close();
    await Promise.all([lab?.down(), service?.down()]);
  });

  const refloatWith = (changes, ...args) =>
    refloat([...args, '-o', 'json'], { cwd: lab.dir, env: { ...lab.env, ...settings, ...changes } });

  it('runs an operation over mutual TLS with an API key, and no embedded server starts', async () => {
    const saved = await refloatWith({}, 'snapshot', 'save');
    assert.equal(saved.code, 0, saved.stderr);
    assert.equal(temporalPid(lab), undefined);
    const listed = await until(async () => (await refloatWith({}, 'ops', 'list')).json.operations[0]);
    assert.deepEqual([listed.operation, listed.outcome], [saved.json.operation, 'done']);
  });

  it('is ignored with --local', async () => {
    assert.deepEqual((await refloatWith({}, 'ops', 'list', '--local')).json.operations, []);
  });

  const noClientCertificate = { TEMPORAL_TLS_CLIENT_CERT_PATH: '', TEMPORAL_TLS_CLIENT_KEY_PATH: '' };
  for (const [what, changes, expected] of [
    ['a wrong API key', { TEMPORAL_API_KEY: `not-${API_KEY}` }, 'TEMPORAL_REFUSED'],
    ['no client certificate', noClientCertificate, 'TEMPORAL_UNREACHABLE'],
    ['a server certificate that is not trusted', { TEMPORAL_TLS_SERVER_CA_CERT_PATH: '' }, 'TEMPORAL_UNREACHABLE'],
    ['a missing certificate file', { TEMPORAL_TLS_CLIENT_KEY_PATH: 'missing.pem' }, 'TEMPORAL_SETTINGS_INVALID'],
    ['an unknown namespace', { TEMPORAL_NAMESPACE: 'other' }, 'TEMPORAL_NAMESPACE_MISSING'],
  ]) {
    it(`is refused with ${what}`, async () => {
      const { code, json, stdout, stderr } = await refloatWith(changes, 'ops', 'list');
      assert.deepEqual([code, json.code], [2, expected]);
      assert.ok(!(stdout + stderr).includes(API_KEY));
    });
  }

  it('is refused when nothing listens', async () => {
    front.close();
    const { code, json } = await refloatWith({}, 'snapshot', 'save');
    assert.deepEqual([code, json.code], [2, 'TEMPORAL_UNREACHABLE']);
    assert.match(json.findings[0].remedy, /--local/);
  });
});
