import assert from 'node:assert/strict';
import { killProcesses, startLoopbackLab, until } from '../lab/index.js';
import { expectExit } from './cluster.js';
import { whenUp } from './operator.js';
import { runnerPid } from './processes.js';

export const RESTORE = ['restore', '--snapshot', 'latest', '--timeout', 'heartbeat=3s'];
export const kill = (pid) => killProcesses([{ pid }]);
export const says = (command, pattern) => until(() => pattern.test(command.output.stderr), { what: String(pattern) });

/** Gives the suite one member whose `key` is "saved" in its snapshot, and "changed" before each test. */
export function useOperationsLab() {
  const rig = {
    expect: (exitCode, ...args) => expectExit(rig.lab, exitCode, ...args),
    holds: async (value) => assert.equal((await rig.lab.dump()).key, value),
  };
  before(async () => {
    rig.lab = await startLoopbackLab({ hosts: 1 });
    rig.temporalAddress = (await whenUp(rig.lab.spawnRefloat('ui', '-o', 'json'))).address;
    await rig.lab.put('key', 'saved');
    await rig.expect(0, 'snapshot', 'save');
  });
  beforeEach(() => rig.lab.put('key', 'changed'));
  afterEach(() => until(() => !runnerPid(rig.lab), { what: 'the runner to end with its operation' }));
  after(() => rig.lab?.down());
  return rig;
}
