import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { run, scratchDir, startLoopbackLab } from '../lab/index.js';
import { checkout } from '../lab/tools.js';
import { assertRestoresWith } from '../support/installed.js';

describe('the archive from `make dist`', function () {
  this.timeout(400_000);
  let lab;
  before(async () => (lab = await startLoopbackLab({ hosts: 1 })));
  after(() => lab?.down());

  it("matches its checksum, has its programs' licences, and restores a cluster with no Node and no temporal on PATH", async () => {
    const [folder, unpacked, PATH] = [scratchDir(), join(lab.dir, 'a folder'), scratchDir()];
    const archive = (await run(process.execPath, [join(checkout, 'scripts/dist.js'), folder], { cwd: '/' })).trim();
    assert.match(await run('sha256sum', ['--check', `${basename(archive)}.sha256`], { cwd: folder }), /: OK\n$/);
    await run('tar', ['-xzf', resolve('/', archive), `--one-top-level=${unpacked}`]);
    const root = join(unpacked, readdirSync(unpacked)[0]);
    assert.match(readFileSync(join(root, 'libexec/node.LICENSE'), 'utf8'), /Node\.js/);
    assert.match(readFileSync(join(root, 'libexec/temporal.licences/LICENSE'), 'utf8'), /Temporal Technologies/);
    symlinkSync(join(root, 'bin/refloat'), join(PATH, 'refloat'));
    for (const name of ['dirname', 'readlink'])
      symlinkSync((await run('sh', ['-c', `command -v ${name}`])).trim(), join(PATH, name));

    await assertRestoresWith(join(PATH, 'refloat'), lab, { ...lab.env, PATH });

    const inodeOf = (...path) => statSync(join(...path)).ino;
    assert.equal(inodeOf(lab.env.REFLOAT_HOME, 'temporal/temporal'), inodeOf(root, 'libexec/temporal'));
  });
});
