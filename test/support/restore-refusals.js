import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertAsBefore, expectExit } from './cluster.js';
import { stepsRun } from './step-traps.js';

/** Expects exit 2 with these codes, and a cluster on which no step ran. */
export async function expectRefusal(lab, earlier, codes, ...args) {
  const report = await expectExit(lab, 2, ...args);
  assert.deepEqual([...new Set(report.findings.map(({ code }) => code))].sort(), [codes].flat().sort());
  assert.ok(report.findings.every(({ message, remedy }) => message && remedy));
  for (const host of lab.hosts) assert.deepEqual(await stepsRun(host), []);
  await assertAsBefore(lab, earlier);
  return report;
}

export function damagedBase(lab, change) {
  const path = join(lab.dir, 'damaged.db');
  writeFileSync(path, change(readFileSync(join(lab.store, 'main/base.db'))));
  return path;
}
