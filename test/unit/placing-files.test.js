import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bundleOf } from '../../src/activities/hosts/files.js';
import { instructionScript } from '../../src/activities/planner/instruction-script.js';
import { bundlePath, placeFiles, putFilesBack } from '../../src/distributions/host/files.js';
import { scratchDir } from '../lab/index.js';

describe('placing files on a host', () => {
  let root, set;
  const run = (instruction) => execFileSync('sh', { input: instructionScript(instruction), stdio: 'pipe' });
  const at = (path) => join(root, path);
  const ODD = "etc/new one/it's $(odd).key";
  function upload(...more) {
    mkdirSync(dirname(bundlePath(set)), { recursive: true });
    const files = [
      { path: at(ODD), content: Buffer.from([0, 255, 10]), mode: 0o600 },
      { path: at('etc/new one'), kind: 'folder', content: '', mode: 0o700 },
      { path: at('etc'), kind: 'folder', content: '', mode: 0o700 },
      { path: at('etc/settings'), content: 'new\n', mode: 0o644 },
      { path: at('etc/empty'), content: '', mode: 0o644 },
      { path: at('etc/current'), kind: 'link', content: 'settings', mode: 0o777 },
    ];
    writeFileSync(bundlePath(set), bundleOf([...files, ...more]));
  }
  beforeEach(() => {
    root = scratchDir();
    set = { stateDir: at('state'), operation: 'op', name: 'site' };
    mkdirSync(at('etc'), { mode: 0o755 });
    writeFileSync(at('etc/settings'), 'old\n', { mode: 0o640 });
  });

  it('writes each file with its mode, and keeps what it replaced through a repeat', () => {
    for (const isUploaded of [true, false, true]) {
      if (isUploaded) upload();
      run(placeFiles('place', set));
    }
    assert.deepEqual([...readFileSync(at(ODD))], [0, 255, 10]);
    const modes = [ODD, 'etc/new one', 'etc'].map((path) => statSync(at(path)).mode & 0o777);
    assert.deepEqual(modes, [0o600, 0o700, 0o755]);
    assert.equal(readlinkSync(at('etc/current')), 'settings');
    assert.equal(readFileSync(at('etc/current'), 'utf8'), 'new\n');
    assert.equal(readFileSync(join(dirname(bundlePath(set)), 'old', at('etc/settings')), 'utf8'), 'old\n');
    assert.ok(!existsSync(bundlePath(set)));
  });

  it('puts everything back, also after a part of it failed, and does no harm before or twice', () => {
    run(putFilesBack('undo', set));
    upload({ path: at('etc/settings/impossible'), content: 'x', mode: 0o600 });
    assert.throws(() => run(placeFiles('place', set)));
    assert.equal(readFileSync(at('etc/settings'), 'utf8'), 'new\n');
    run(putFilesBack('undo', set));
    run(putFilesBack('undo', set));
    assert.deepEqual(readdirSync(at('etc')), ['settings']);
    assert.equal(readFileSync(at('etc/settings'), 'utf8'), 'old\n');
    assert.equal(statSync(at('etc/settings')).mode & 0o777, 0o640);
  });
});
