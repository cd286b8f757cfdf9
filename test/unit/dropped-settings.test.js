import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { checkDroppedSettings } from '../../src/activities/provisioning/dropped-settings.js';
import { tools } from '../lab/tools.js';

const shell = { host: 'one', run: (script, { args }) => promisify(execFile)('sh', ['-c', script, 'sh', ...args]) };
const UPGRADE = { version: '3.5.16', arch: 'amd64', old: tools.etcd['3.4'].etcd, next: tools.etcd['3.5'].etcd };

function check(options, more) {
  const configuration = { options: new Map(Object.entries(options)), flags: new Map(), applied: {}, ...more };
  return checkDroppedSettings(shell, configuration, UPGRADE);
}

describe("a setting in etcd's environment or configuration file", () => {
  it('stops an upgrade to a version that would ignore it', async () => {
    const findings = await check({ name: 'one', debug: 'true', 'log-package-levels': 'etcdserver=DEBUG' });
    assert.deepEqual(
      findings.map(({ code, message }) => `${code} ${/would ignore (\S+),/.exec(message)[1]}`),
      ['ARGUMENT_REFUSED debug', 'ARGUMENT_REFUSED log-package-levels'],
    );
  });

  it('passes when it is off, was never a flag, or is one that `apply` set and now takes away', async () => {
    assert.deepEqual(await check({ debug: 'false', 'unsupported-arch': 'arm64', 'enable-pprof': 'true' }), []);
    assert.deepEqual(await check({ debug: 'true' }, { applied: { debug: 'true' } }), []);
  });
});
