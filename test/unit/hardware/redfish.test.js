import assert from 'node:assert/strict';
import { redfishController } from '../../../src/activities/bmc/redfish.js';

const SYSTEMS = '/redfish/v1/Systems';
const RESET = `${SYSTEMS}/1/Actions/ComputerSystem.Reset`;
const MONITOR = '/redfish/v1/TaskService/TaskMonitors/7';
const linkTo = (path) => ({ '@odata.id': path });
const system = (choices) => ({
  body: { PowerState: 'On', Actions: { '#ComputerSystem.Reset': { target: RESET, ...choices } } },
});

/** Makes no connection. `answers` are by path: a list is given in turn, and its last for good. */
function controllerOf(answers, timeoutMs = 1000) {
  const all = {
    '/redfish/v1/': { body: { Systems: linkTo(SYSTEMS) } },
    [SYSTEMS]: { body: { Members: [linkTo(`${SYSTEMS}/1`)] } },
    [`${SYSTEMS}/1`]: system({}),
    [RESET]: { status: 204 },
    ...answers,
  };
  const posted = [];
  async function send(_, { method, url, body: sent }) {
    if (method === 'POST') posted.push(sent.ResetType);
    const answer = all[url.pathname + url.search] ?? { status: 404 };
    const next = Array.isArray(answer) && answer.length > 1 ? answer.shift() : [answer].flat()[0];
    return { status: next.status ?? 200, headers: next.headers ?? {}, text: JSON.stringify(next.body) ?? '' };
  }
  const bmc = { host: 'cp-1', url: 'https://127.0.0.1', password: 'secret', timeoutMs };
  return { ...redfishController(bmc, undefined, send), posted };
}

describe('a Redfish service', () => {
  describe('that lists its systems in pages', () => {
    const page = (id, more) => ({
      body: { Members: [linkTo(`${SYSTEMS}/${id}`)], 'Members@odata.nextLink': `${SYSTEMS}?$skip=1`, ...more },
    });

    it('has no system switched for being alone on the first page', async () => {
      const controller = controllerOf({ [SYSTEMS]: page(1), [`${SYSTEMS}?$skip=1`]: page(2) });
      await assert.rejects(controller.send('off'), /manages several systems: \S+1, \S+2/);
      assert.deepEqual(controller.posted, []);
    });

    it('has its only system read, though a link leads on', async () => {
      assert.equal(await controllerOf({ [SYSTEMS]: page(1, { 'Members@odata.count': 1 }) }).read(), 'on');
      assert.equal(await controllerOf({ [SYSTEMS]: page(1), [`${SYSTEMS}?$skip=1`]: page(1) }).read(), 'on');
    });
  });

  it('whose list of reset types is empty has not said which it allows', async () => {
    const none = { 'ResetType@Redfish.AllowableValues': [] };
    const silent = controllerOf({ [`${SYSTEMS}/1`]: system(none) });
    await silent.send('off');
    const telling = controllerOf({
      [`${SYSTEMS}/1`]: system({ ...none, '@Redfish.ActionInfo': '/info' }),
      '/info': { body: { Parameters: [{ Name: 'ResetType', AllowableValues: ['ForceRestart'] }] } },
    });
    await telling.send('cycle');
    assert.deepEqual([silent.posted, telling.posted], [['ForceOff'], ['ForceRestart']]);
  });

  it('is asked again where an action has moved to, but not after an answer that may mean it has acted', async () => {
    const moving = (status) =>
      controllerOf({ [RESET]: { status, headers: { location: '/new' } }, '/new': { status: 204 } });
    const [moved, found] = [moving(301), moving(302)];
    await moved.send('off');
    await assert.rejects(found.send('off'), /HTTP 302/);
    assert.deepEqual([moved.posted.length, found.posted.length], [2, 1]);
  });

  describe('that cycles the power as a task', () => {
    const accepted = { status: 202, headers: { location: `https://bmc.internal${MONITOR}` } };
    const withTask = (answers, timeoutMs) => controllerOf({ [RESET]: accepted, [MONITOR]: answers }, timeoutMs);

    it('is waited for, through a busy spell, and asked only once', async () => {
      const answers = [{ status: 202 }, { status: 503 }, { body: { TaskState: 'Running' } }, { status: 204 }];
      const controller = withTask(answers);
      await controller.send('cycle');
      assert.deepEqual([answers, controller.posted], [[{ status: 204 }], ['PowerCycle']]);
    });

    it('has succeeded when the task is completed or forgotten', async () => {
      for (const answer of [{ body: { TaskState: 'Completed' } }, { status: 404 }, { status: 410 }]) {
        await assert.doesNotReject(withTask(answer).send('cycle'));
      }
    });

    it('has failed when the task does, though the power is on', async () => {
      const refused = { status: 409, body: { error: { message: 'An update is under way.' } } };
      await assert.rejects(withTask(refused).send('cycle'), /"power cycle" with HTTP 409 \(An update is under way\)/);
      const broken = { body: { TaskState: 'Exception', Messages: [{ Message: 'No power for secret.' }] } };
      await assert.rejects(withTask(broken).send('cycle'), /ended as Exception \(No power for \*\*\*\)/);
    });

    it('is not waited for without end', async () => {
      await assert.rejects(withTask({ status: 202 }, 100).send('cycle'), /has not finished it in 0.3 s/);
    });
  });
});
