import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cliEntry } from '../lab/index.js';

const HISTORIES = new URL('histories/', import.meta.url);
const historyOf = (name) => readFileSync(new URL(name, HISTORIES), 'utf8');

describe('recorded histories', function () {
  this.timeout(60_000);
  const workflowBundle = { codePath: join(cliEntry(), '../../../workflow-bundle.js') };
  const replay = (text) => Worker.runReplayHistory({ workflowBundle }, JSON.parse(text));
  // The mismatch below would be logged as if something were wrong.
  const logger = new DefaultLogger('ERROR', () => undefined);
  before(() => Runtime.install({ logger, telemetryOptions: { logging: { forward: {} } } }));

  for (const name of readdirSync(HISTORIES)) it(`${name} replays`, () => replay(historyOf(name)));

  it('fail to replay when a step differs', () => {
    const changed = historyOf('restore-approved.json').replace('"name":"takePermit"', '"name":"runStep"');
    return assert.rejects(replay(changed), { name: 'DeterminismViolationError' });
  });
});
