import assert from 'node:assert/strict';
import { awaitClose, tailHistory } from '../../../src/starter/operations/history.js';

const RUN = { workflowId: 'refloat.main', runId: 'run' };
const MISMATCH = "Current and request branch tokens, or current and request versioned transitions, don't match.";

const invalid = (details) =>
  Object.assign(new Error(`3 INVALID_ARGUMENT: ${details}`), { code: 3, details, metadata: {} });
const page = (eventId, next) => ({ history: { events: [{ eventId }] }, nextPageToken: Buffer.from(next) });

/** Answers from a script, since a real server cannot be made to lose this race with itself. The last answer repeats. */
function answering(...answers) {
  const tokens = [];
  const getWorkflowExecutionHistory = async ({ nextPageToken }) => {
    tokens.push(nextPageToken?.toString());
    const answer = answers[tokens.length - 1] ?? answers.at(-1);
    if (answer instanceof Error) throw answer;
    return answer;
  };
  return { tokens, workflowService: { getWorkflowExecutionHistory } };
}

async function idsFrom(connection) {
  const ids = [];
  for await (const events of tailHistory(connection, 'default', RUN)) ids.push(...events.map(({ eventId }) => eventId));
  return ids;
}

describe("following a run's history", () => {
  it('goes on from the same place when Temporal takes a late notice of its own for a changed history', async () => {
    const temporal = answering(page(1, 'a'), invalid(MISMATCH), page(2, 'b'), invalid(MISMATCH), page(3, ''));
    assert.deepEqual(await idsFrom(temporal), [1, 2, 3]);
    assert.deepEqual(temporal.tokens, [undefined, 'a', 'a', 'b', 'b']);
  });

  it("waits through that for the run's end too", async () => {
    assert.deepEqual(await awaitClose(answering(invalid(MISMATCH), page(9, '')), 'default', RUN), { eventId: 9 });
  });

  it('gives up on a history that really has changed', async () => {
    const temporal = answering(page(1, 'a'), invalid(MISMATCH));
    await assert.rejects(idsFrom(temporal), /branch tokens/);
    assert.ok(temporal.tokens.length > 2);
  });

  it('does not repeat a request that is refused for another reason', async () => {
    const temporal = answering(invalid('Invalid RunId.'));
    await assert.rejects(idsFrom(temporal), /Invalid RunId/);
    assert.equal(temporal.tokens.length, 1);
  });
});
