import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isAlive, killProcesses, run, tools, until } from '../lab/index.js';
import { makeOperator, whenUp } from '../support/operator.js';
import { keeperPid, temporalPid } from '../support/processes.js';

describe('embedded Temporal', function () {
  this.timeout(90_000);
  let operator;
  beforeEach(() => (operator = makeOperator()));
  afterEach(() => operator.down());

  const openUi = () => whenUp(operator.spawnRefloat('ui', '-o', 'json'));
  const describeNamespace = async (address) =>
    JSON.parse(
      await run(
        tools.temporal,
        ['operator', 'namespace', 'describe', '-n', 'default', '--address', address, '-o', 'json'],
        {
          env: operator.env,
        },
      ),
    );
  const kill = (...pids) => killProcesses(pids.map((pid) => ({ pid })));
  const stopped = () => until(() => !temporalPid(operator) && !keeperPid(operator), { what: 'the server to stop' });

  it('is one private server for commands that start at once, and stops when the last has ended or been killed', async () => {
    const [first, ...others] = await Promise.all([openUi(), openUi(), openUi(), openUi()]);
    assert.deepEqual(new Set(others.map(({ address }) => address)), new Set([first.address]));
    assert.match(first.address, /^127\.0\.0\.1:/);
    assert.equal(statSync(operator.env.REFLOAT_HOME).mode & 0o777, 0o700);
    assert.equal((await fetch(first.ui)).status, 200);

    first.child.kill('SIGINT');
    assert.equal((await first.done).code, 0);
    assert.equal((await describeNamespace(first.address)).config.workflowExecutionRetentionTtl, `${30 * 86_400}s`);
    await kill(...others.map(({ child }) => child.pid));
    await stopped();
  });

  it('comes back on the same port when it is killed, even together with its keeper', async () => {
    const { address } = await openUi();
    const { id } = (await describeNamespace(address)).namespaceInfo;
    for (const victims of [[temporalPid], [temporalPid, keeperPid]]) {
      await kill(...victims.map((find) => find(operator)));
      assert.equal((await until(() => describeNamespace(address))).namespaceInfo.id, id);
    }
  });

  it('is adopted by a new keeper when only the old one is killed @e2e', async () => {
    const { child } = await openUi();
    const server = temporalPid(operator);
    await kill(keeperPid(operator));
    await until(() => keeperPid(operator));
    assert.equal(temporalPid(operator), server);
    child.kill();
    await stopped();
  });

  it('ignores the pids that a reboot left behind @e2e', async () => {
    const { child } = await openUi();
    await kill(child.pid, keeperPid(operator), temporalPid(operator));
    const file = join(operator.env.REFLOAT_HOME, 'temporal/server.json');
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file)), pid: process.pid }));
    assert.equal((await describeNamespace((await openUi()).address)).namespaceInfo.name, 'default');
    assert.ok(isAlive(temporalPid(operator)));
  });

  it("refuses with the server's own words when the database is damaged", async () => {
    const folder = join(operator.env.REFLOAT_HOME, 'temporal');
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'temporal.db'), 'not a database '.repeat(100));
    const { code, json } = await operator.refloat('ops', 'list', '-o', 'json');
    assert.deepEqual([code, json.code], [2, 'TEMPORAL_START_FAILED']);
    assert.match(json.findings[0].log.join('\n'), /database/);
  });
});
