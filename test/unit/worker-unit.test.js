import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { checkout } from '../lab/tools.js';

describe("the worker's systemd unit", () => {
  it('passes systemd-analyze without a remark', function () {
    const unit = join(checkout, 'deploy/systemd/refloat-worker.service');
    const { error, status, stderr } = spawnSync('systemd-analyze', ['verify', unit], { encoding: 'utf8' });
    if (error) {
      this.test.skipReason = 'systemd-analyze is not installed';
      this.skip();
    }
    assert.deepEqual([status, stderr.split('\n').filter((line) => line.includes('refloat-worker'))], [0, []]);
  });
});
