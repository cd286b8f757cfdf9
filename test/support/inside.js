// For the tests that look inside snapshots, and restore part of one.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

export function scratchOf({ REFLOAT_HOME }) {
  const root = join(REFLOAT_HOME, 'scratch');
  return existsSync(root) ? readdirSync(root).map((name) => join(root, name)) : [];
}

export const assertNoCopies = (env) => assert.deepEqual(scratchOf(env), [], "copies of the cluster's data");

export const factsOf = (plan) => Object.fromEntries(plan.facts.map(({ label, value }) => [label, value]));

export const partOf = (snapshot, ...filters) => [
  'restore',
  '--snapshot',
  snapshot,
  ...filters.flatMap((one) => ['--only', one]),
];
