import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, startLoopbackLab } from '../lab/index.js';
import { expectExit, headerOf } from '../support/cluster.js';

describe('snapshot save', function () {
  this.timeout(180_000);
  let lab;
  before(async () => (lab = await startLoopbackLab()));
  after(() => lab?.down());

  it('writes a plain snapshot that etcdutl reads, beside a manifest that describes it', async () => {
    await lab.put('key', 'value');
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'first one');

    const file = join(lab.store, 'main/first one.db');
    const manifest = JSON.parse(readFileSync(file.replace(/db$/, 'json'), 'utf8'));
    const status = JSON.parse(await run(lab.etcdTools.etcdutl, ['snapshot', 'status', file, '-w', 'json']));
    assert.equal(manifest.revision, String(status.revision));
    assert.equal(manifest.sha256, createHash('sha256').update(readFileSync(file)).digest('hex'));
    assert.equal(manifest.cluster.etcdClusterId, (await headerOf(lab)).clusterId);
    assert.deepEqual([manifest.keyCount, manifest.members.length], [1, 3]);
    assert.equal((await expectExit(lab, 2, 'snapshot', 'save', '--name', 'first one')).code, 'SNAPSHOT_EXISTS');
  });
});
