import assert from 'node:assert/strict';
import { chmodSync, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateIdentity } from 'age-encryption';
import { startLoopbackLab } from '../lab/index.js';
import { expectExit, fileWith } from '../support/cluster.js';
import { makeOperator } from '../support/operator.js';

const verdictsOf = ({ checks }) =>
  Object.fromEntries(
    checks.map(({ name, state, findings }) => [name, [state, ...findings.map(({ code }) => code)].join(' ')]),
  );

describe('refloat doctor', function () {
  this.timeout(90_000);
  let lab, file, key;
  before(async () => {
    lab = await startLoopbackLab({ hosts: 1 });
    key = join(lab.dir, 'age.key');
    writeFileSync(key, await generateIdentity());
    file = fileWith(lab, (_, { spec }) => (spec.backup.encryption = { identity: { file: key } }));
  });
  after(() => lab?.down());

  const doctor = async (code) => verdictsOf(await expectExit(lab, code, 'doctor', '-f', file));

  it('misses a snapshot, and passes once there is one, though etcd is down', async () => {
    assert.equal((await doctor(1))['Backup of main'], 'problem STORE_EMPTY');
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'only', '-f', file);
    await lab.hosts[0].killEtcd();

    assert.deepEqual(await doctor(0), {
      Worker: 'ok',
      REFLOAT_HOME: 'ok',
      Temporal: 'warning TEMPORAL_NO_LOGIN',
      File: 'ok',
      'Hosts of main': 'ok',
      'Backup of main': 'ok',
    });
  });

  it('reports a wrong backup key, a host out of reach and an open home together', async () => {
    writeFileSync(key, await generateIdentity());
    await lab.hosts[0].stopSshd();
    chmodSync(lab.env.REFLOAT_HOME, 0o755);

    const found = await doctor(1);

    assert.deepEqual(
      [found.REFLOAT_HOME, found['Hosts of main'], found['Backup of main']],
      ['warning HOME_EXPOSED', 'problem HOST_UNREACHABLE', 'problem BACKUP_KEY_WRONG'],
    );
    truncateSync(join(lab.store, 'main/only.db.age'), 100);
    assert.match((await lab.refloat('doctor', '-f', file)).stdout, /^problem +Backup of main +SNAPSHOT_TRUNCATED$/m);
  });

  it('checks the machine alone where there is no file, but not in place of one that is named', async () => {
    const operator = makeOperator({ REFLOAT_HOME: key });
    try {
      const found = verdictsOf((await operator.refloat('doctor', '-o', 'json')).json);
      assert.deepEqual([found.REFLOAT_HOME, found.File], ['problem HOME_UNUSABLE', 'skipped']);
      assert.match((await operator.refloat('doctor', '-f', 'typo.yaml')).stdout, /FILE_MISSING: typo\.yaml/);
      assert.deepEqual(readdirSync(operator.dir), ['home']);
    } finally {
      await operator.down();
    }
  });
});
