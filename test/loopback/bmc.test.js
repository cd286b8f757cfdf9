import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { readPower, setPower } from '../../src/activities/bmc/power.ts';
import { startIpmi, startRedfish } from '../lab/bmc/index.js';
import { makeAuthority, refloat, scratchDir, until } from '../lab/index.js';
import { resource } from '../lab/lab.js';
import { commandLine, descendants } from '../lab/processes.js';
import { run } from '../lab/run.js';
import { needsPackages } from '../lab/tools.js';

const hostOf = ({ spec }, changes, name = 'a') =>
  resource('Host', { name }, { address: '127.0.0.1', bmc: { ...spec, ...changes } });

function fileWith(text) {
  const file = join(scratchDir(), 'file');
  writeFileSync(file, text);
  return { file };
}

/** As a BMC leaves the factory with: its own signer, and for no address. */
async function selfSigned() {
  const dir = scratchDir();
  const [cert, key] = [join(dir, 'cert.pem'), join(dir, 'key.pem')];
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];
  await run('openssl', ['req', '-x509', ...newKey, '-subj', '/CN=factory', '-keyout', key, '-out', cert]);
  return { cert, key };
}

describe('a BMC', () => {
  const running = [];
  const kept = async (starting) => running[running.push(await starting) - 1];
  afterEach(() => Promise.all(running.splice(0).map(({ stop }) => stop())));

  function inEitherProtocol(start, sentForACycle) {
    it('is read and switched, and is sent only what changes something', async () => {
      const bmc = await kept(start());
      const host = hostOf(bmc);
      assert.equal(await readPower(host), 'on');
      assert.deepEqual(await setPower(host, 'on'), { before: 'on', after: 'on' });
      assert.deepEqual(bmc.actions(), []);
      assert.deepEqual(await setPower(host, 'off'), { before: 'on', after: 'off', sent: 'off' });
      assert.deepEqual([bmc.power(), await readPower(host)], ['off', 'off']);
      assert.deepEqual(await setPower(host, 'cycle'), { before: 'off', after: 'on', sent: 'on' });
      assert.deepEqual(await setPower(host, 'cycle'), { before: 'on', after: 'on', sent: 'cycle' });
      assert.deepEqual(bmc.actions().slice(2), sentForACycle);
    });

    it('that refuses the account is told from one that does not answer', async () => {
      const bmc = await kept(start());
      await assert.rejects(setPower(hostOf(bmc, { password: fileWith('wrong') }), 'off'), /BMC_LOGIN_REFUSED on a/);
      await assert.rejects(readPower(hostOf(bmc, { username: 'nobody' })), /BMC_LOGIN_REFUSED/);
      assert.equal(bmc.power(), 'on');
      const gone = hostOf(bmc, { password: fileWith('any'), timeout: '300ms' });
      await bmc.stop();
      await assert.rejects(readPower(gone), { message: /^BMC_UNREACHABLE/, transient: true });
    });
  }

  describe('over IPMI', () => {
    before(function () {
      this.timeout(120_000);
      return needsPackages(this, 'ipmi');
    });
    inEitherProtocol(startIpmi, ['off', 'on']);

    it('gets a password that is on no command line, and a cancellation ends ipmitool', async () => {
      const bmc = await kept(startIpmi());
      await bmc.stop();
      const cancel = new AbortController();
      const reading = readPower(hostOf(bmc, { password: fileWith('hunter2') }), cancel.signal);
      const lines = () =>
        descendants(process.pid)
          .map(({ pid }) => commandLine(pid))
          .filter((line) => line.includes('lanplus'));
      assert.doesNotMatch(await until(() => lines()[0]), /hunter2/);
      cancel.abort(new Error('enough'));
      await assert.rejects(reading, /enough/);
      await until(() => lines().length === 0, { timeout: 2000 });
    });

    it('that has no free session is not said to refuse the account or the cipher suite', async () => {
      const [{ PATH }, folder] = [process.env, scratchDir()];
      const host = hostOf({ spec: { url: 'ipmi://127.0.0.1', username: 'operator' } });
      for (const stage of ['Error in open session response message', 'RAKP 2 message indicates an error']) {
        const script = `#!/bin/sh\necho '${stage} : insufficient resources for session' >&2\nexit 1\n`;
        writeFileSync(join(folder, 'ipmitool'), script, { mode: 0o755 });
        process.env.PATH = folder;
        await assert.rejects(readPower(host), /BMC_FAILED.*is busy/).finally(() => (process.env.PATH = PATH));
      }
    });

    it('names a cipher suite that it lacks, a password that is too long, and a missing ipmitool', async () => {
      const bmc = await kept(startIpmi());
      await assert.rejects(readPower(hostOf(bmc, { cipherSuite: 17 })), /BMC_FAILED.*bmc.cipherSuite/);
      await assert.rejects(readPower(hostOf(bmc, { password: fileWith('x'.repeat(21)) })), /at most 20 bytes/);
      const [{ PATH }, empty] = [process.env, scratchDir()];
      process.env.PATH = empty;
      await assert.rejects(readPower(hostOf(bmc)), /IPMITOOL_MISSING/).finally(() => (process.env.PATH = PATH));
    });
  });

  describe('over Redfish', () => {
    inEitherProtocol(startRedfish, ['ForceRestart']);

    it('is sent nothing until its certificate is trusted', async () => {
      let requests = 0;
      const certificate = await selfSigned();
      const bmc = await kept(startRedfish({ certificate, intercept: () => void requests++ }));
      for (const ca of [undefined, bmc.spec.ca, fileWith('no PEM')]) {
        await assert.rejects(readPower(hostOf(bmc, { ca })), /BMC_CERTIFICATE_UNTRUSTED/);
      }
      assert.equal(requests, 0);
      assert.equal(await readPower(hostOf(bmc, { ca: undefined, insecure: true })), 'on');
    });

    it('is known by its own certificate in bmc.ca, but by no other name under a CA', async () => {
      const authority = await makeAuthority();
      const issued = await kept(startRedfish({ certificate: await authority.issue('other') }));
      await assert.rejects(readPower(hostOf(issued, { ca: { file: authority.cert } })), /BMC_CERTIFICATE_UNTRUSTED/);
      const certificate = await selfSigned();
      const factory = await kept(startRedfish({ certificate }));
      assert.equal(await readPower(hostOf(factory, { ca: { file: certificate.cert } })), 'on');
    });

    it('has its session closed after a success, a failure and a cancellation', async () => {
      const cancel = new AbortController();
      let isCancelling = false;
      const intercept = ({ method, headers }) => {
        if (isCancelling && method === 'GET' && headers['x-auth-token']) cancel.abort(new Error('enough'));
      };
      const bmc = await kept(
        startRedfish({ basic: false, resetTypes: ['On', 'PowerCycle'], actionInfo: true, intercept }),
      );
      await setPower(hostOf(bmc), 'cycle');
      await assert.rejects(setPower(hostOf(bmc), 'off'), /cannot power off: it allows only On, PowerCycle/);
      isCancelling = true;
      await assert.rejects(readPower(hostOf(bmc), cancel.signal), /enough/);
      assert.deepEqual([bmc.actions(), bmc.sessions.opened, bmc.sessions.open.size], [['PowerCycle'], 3, 0]);
    });

    it('with several systems switches only the one that bmc.url names', async () => {
      const bmc = await kept(startRedfish({ systems: ['1', '2'] }));
      await assert.rejects(setPower(hostOf(bmc), 'off'), /manages several systems/);
      await setPower(hostOf(bmc, { url: `${bmc.spec.url}/redfish/v1/Systems/2` }), 'off');
      assert.deepEqual([bmc.power('1'), bmc.power('2')], ['on', 'off']);
    });

    it('is not followed to another server, and a web page is not taken for it', async () => {
      let requests = 0;
      const other = await kept(startRedfish({ intercept: () => void requests++ }));
      let answer = { status: 308, headers: { Location: `${other.spec.url}/redfish/v1/` } };
      const host = hostOf(await kept(startRedfish({ intercept: () => answer })), { insecure: true });
      await assert.rejects(readPower(host), /BMC_FAILED.*where its password is not sent/);
      assert.equal(requests, 0);
      answer = { body: '<html>' };
      await assert.rejects(readPower(host), /BMC_FAILED.*is not Redfish/);
    });

    it('that is busy for a while after it has accepted an action is waited for', async () => {
      let refusals = 0;
      const intercept = () => (bmc.actions().length > 0 && refusals++ < 2 ? { status: 503, body: {} } : undefined);
      const bmc = await kept(startRedfish({ intercept }));
      assert.deepEqual(await setPower(hostOf(bmc), 'off'), { before: 'on', after: 'off', sent: 'off' });
      assert.deepEqual(bmc.actions(), ['ForceOff']);
    });

    it('that accepts an action and does nothing is not believed', async () => {
      const bmc = await kept(
        startRedfish({ intercept: ({ method }) => (method === 'POST' ? { status: 204 } : undefined) }),
      );
      await assert.rejects(setPower(hostOf(bmc, { timeout: '500ms' }), 'off'), /the power is still on/);
    });
  });

  it('of a Host in no cluster is switched by `hardware power`, after agreement', async function () {
    this.timeout(60_000);
    const [a, b, cwd] = [await kept(startRedfish()), await kept(startRedfish({ power: 'off' })), scratchDir()];
    const hosts = [hostOf(a), hostOf(b, {}, 'b'), hostOf(b, { username: 'nobody' }, 'locked')];
    writeFileSync(join(cwd, 'refloat.yaml'), hosts.map((host) => stringify(host)).join('---\n'));
    async function power(...args) {
      const { code, json } = await refloat(['hardware', 'power', ...args, '-o', 'json'], { cwd, env: { HOME: cwd } });
      return [code, json.code, json.hosts?.map((host) => host.power).join()];
    }

    assert.deepEqual(await power('status'), [1, 'BMC_LOGIN_REFUSED', 'on,off,unknown']);
    assert.deepEqual(await power('off', 'a'), [2, 'CONFIRMATION_REQUIRED', '']);
    assert.deepEqual(await power('cycle', 'a', '--dry-run', '--yes'), [0, 'OK', undefined]);
    assert.deepEqual(await power('off', 'a', 'locked', '--yes'), [2, 'BMC_LOGIN_REFUSED', '']);
    assert.deepEqual(await power('off', 'a', 'c', '--yes'), [2, 'HOST_UNKNOWN', '']);
    assert.deepEqual([a.actions(), b.actions()], [[], []]);
    assert.deepEqual(await power('off', 'a', 'b', '--yes'), [0, 'OK', 'off,off']);
    assert.deepEqual(await power('on', 'b', 'locked'), [1, 'BMC_LOGIN_REFUSED', 'on']);
    assert.deepEqual([a.actions(), b.actions()], [['ForceOff'], ['On']]);
  });
});
