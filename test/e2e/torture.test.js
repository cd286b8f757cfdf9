import assert from 'node:assert/strict';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { needsSystemdLab, scratchDir } from '../lab/index.js';
import { checkout } from '../lab/tools.js';
import { violationsOf } from '../torture/campaign.js';

const [JOURNAL, STEP] = ['journal', 'step'].map((name) => `activities/planner/${name}.sh`);

/** For each guard: edits of the built scripts that switch it off, a fault that it is there for, and what must be noticed. */
const GUARDS = {
  journal: {
    edits: [
      [STEP, '[ "$status" = new ] && ', ''],
      [JOURNAL, 'in new.* | running.oneshot)', 'in *)'],
    ],
    round: { fault: 'kill the worker', moment: { when: 'after', step: 'hold etcd down' } },
    noticed: /ran \S+ \d+-hold-etcd-down twice/,
  },
  fence: {
    edits: [
      [STEP, /^.*"\$holder" = .*\n.*ended.*$/m, '[ "$status" = new ] || exit 0'],
      [JOURNAL, /^.*\|\| exit \$FENCED$/gm, ''],
    ],
    round: { fault: 'take over', moment: { when: 'after', step: 'hold etcd down' } },
    noticed: /after another operation's/,
  },
  hold: {
    edits: [['distributions/host/scripts/hold.sh', 'ConditionPathExists=!$HOLD_FILE', '']],
    round: { fault: 'reboot a host', moment: { when: 'after', step: 'kill etcd' } },
    noticed: /a held member could be started/,
  },
};

function builtWith(edits) {
  const root = scratchDir();
  for (const name of ['dist', 'temporal', 'package.json'])
    cpSync(join(checkout, name), join(root, name), { recursive: true });
  symlinkSync(join(checkout, 'node_modules'), join(root, 'node_modules'));
  for (const [script, before, after] of edits) {
    const text = readFileSync(join(root, 'dist', script), 'utf8');
    assert.notEqual(text.replace(before, after), text, `${script} has no ${before}`);
    writeFileSync(
      join(root, 'dist', script),
      text.replace(before, () => after),
    );
  }
  return join(root, 'dist/starter/cli/main.js');
}

describe('the torture campaign', function () {
  this.timeout(900_000);
  const creation = { number: 0, operation: 'create', fault: 'kill the CLI', moment: { count: 0 }, victim: 0 };
  const restoreWith = (round, index) => ({ number: index + 1, operation: 'restore', victim: 1, ...round });
  const planWith = (...rounds) => ({ hosts: 3, rounds: [creation, ...rounds.map(restoreWith)] });
  before(function () {
    needsSystemdLab(this);
  });
  afterEach(() => delete process.env.REFLOAT_BIN);

  for (const [guard, { edits, round, noticed }] of Object.entries(GUARDS)) {
    it(`fails a Refloat whose ${guard} is switched off`, async () => {
      process.env.REFLOAT_BIN = builtWith(edits);
      assert.match((await violationsOf(planWith(round))).join('\n'), noticed);
    });
  }

  it("finds no undo that slept through a colleague's restore and then undid that", async () => {
    const undo = { operation: 'undo', fault: 'take over', moment: { count: 0 } };
    assert.deepEqual(await violationsOf(planWith({ fault: 'kill the CLI', moment: { count: 0 } }, undo)), []);
  });

  it("finds no rollout that slept through a colleague's restore and then reported a lost quorum", async () => {
    const rollout = { operation: 'rollout', fault: 'take over', moment: { count: 5 } };
    assert.deepEqual(await violationsOf(planWith(rollout)), []);
  });

  it('passes the real one under those same faults', async () => {
    assert.deepEqual(await violationsOf(planWith(...Object.values(GUARDS).map(({ round }) => round))), []);
  });
});
