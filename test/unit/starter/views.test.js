import assert from 'node:assert/strict';
import fc from 'fast-check';
import { printable } from '../../../src/starter/cli/output.js';
import { renderPlan, renderReport } from '../../../src/starter/cli/views/report.js';
import { describeStep } from '../../../src/starter/cli/views/steps.js';

describe('what the terminal shows', () => {
  it('holds no control character that a host supplied', () => {
    assert.equal(printable('\x1b[2Jetcd\r is \x1b]0;title\x07down\u202e\n'), 'etcd is down\n');
    fc.assert(
      fc.property(fc.string({ unit: 'binary-ascii' }), (text) => !/(?![\n\t])\p{Cc}/u.test(printable(text))),
      { seed: 1 },
    );
  });

  it('groups the hosts of a plan that do the same things', () => {
    const hosts = ['a', 'b', 'c'].map((host) => ({ host, steps: [host === 'b' ? 'nothing' : 'stop'] }));
    const plan = renderPlan({ title: 'Restore', facts: [], hosts, warnings: [] });
    assert.equal(plan, 'Plan: Restore\n\n  On a, c:\n    - stop\n\n  On b:\n    - nothing');
  });

  it("gives a finding's code, host, log lines and remedy", () => {
    const findings = [{ code: 'BAD', host: 'a', message: 'It broke.', log: ['one', 'two'], remedy: 'Mend it.' }];
    const report = renderReport({ summary: 'Failed.', hosts: [{ host: 'a', state: 'stopped' }], findings, next: [] });
    assert.equal(report, 'Failed.\n\n  a  stopped\n\nBAD on a: It broke.\n  | one\n  | two\n  Mend it.');
  });

  it("gives a transfer's bytes", () => {
    const step = { summary: 'a: copy', status: 'running', startedAt: 0, endedAt: 61_000 };
    const progress = { bytes: 1 << 28, total: 1 << 30 };
    assert.equal(describeStep({ ...step, progress }), 'a: copy (1m01s, 256.0 MiB of 1.0 GiB, 25%)');
  });
});
