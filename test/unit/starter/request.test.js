import assert from 'node:assert/strict';
import { workflowIdOf } from '../../../src/starter/operations/request.js';

const request = { snapshot: 'latest', without: ['a', 'b'] };
const idWith = (options, { kind = 'restore', documents = [{ a: 1, b: 2 }] } = {}) =>
  workflowIdOf(kind, { version: 1, cluster: 'main', documents, options: { ...request, ...options } });

describe('the workflow id of a request', () => {
  it('ignores who asks, how patiently, and the order of what is written', () => {
    const incidental = { yes: true, takeOver: true, timeouts: { start: '5m' }, startedBy: 'ann@laptop' };
    assert.equal(idWith(incidental), idWith({}));
    assert.equal(idWith({ without: ['b', 'a', 'b'] }, { documents: [{ b: 2, a: 1 }] }), idWith({}));
  });

  it('differs with anything that changes what is done', () => {
    const ids = [
      idWith({}),
      idWith({ dryRun: true }),
      idWith({ snapshot: 'older' }),
      idWith({ without: ['a'] }),
      idWith({ requestId: 'x' }),
      idWith({}, { kind: 'undo' }),
      idWith({}, { documents: [{ a: 1 }] }),
    ];
    assert.equal(new Set(ids).size, ids.length);
  });
});
