import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { makeAuthority } from '../certificates.js';
import { scratchDir } from '../workspace.js';

const ROOT = '/redfish/v1';
const SESSIONS = `${ROOT}/SessionService/Sessions`;
const POWER_AFTER = { On: 'On', ForceOn: 'On', ForceOff: 'Off', ForceRestart: 'On', PowerCycle: 'On' };

const linkTo = (path) => ({ '@odata.id': path });
const problem = (status, id, Message) => ({
  status,
  body: {
    error: {
      code: 'Base.1.8.GeneralError',
      message: 'See ExtendedInfo.',
      '@Message.ExtendedInfo': [{ MessageId: `Base.1.8.${id}`, Message }],
    },
  },
});

/** Those that the specification asks of a service. */
const requiredHeaders = ({ method }, status) => ({
  'OData-Version': '4.0',
  'Cache-Control': 'no-cache',
  ...(status !== 204 && { 'Content-Type': 'application/json' }),
  ...((method === 'GET' || status === 405) && { Allow: 'GET' }),
  ...(status === 401 && { 'WWW-Authenticate': 'Basic realm="BMC"' }),
});

/**
 * A Redfish service (DMTF DSP0266) on loopback, with sessions, systems and their Reset action. Gives `spec`, which is
 * a Host's `bmc`, and `stop()`. `power()`, `actions()` and `sessions` show what it has been through.
 * `basic: false` allows sessions only. `intercept(request)` may give `{status, headers, body}` in place of the answer.
 */
export async function startRedfish({
  power = 'on',
  password = 'redfish-secret',
  basic = true,
  systems = ['System.Embedded.1'],
  resetTypes = ['On', 'ForceOff', 'ForceRestart'],
  actionInfo = false,
  certificate,
  intercept = () => undefined,
} = {}) {
  const dir = scratchDir();
  const authority = await makeAuthority({ dir });
  const { cert, key } = certificate ?? (await authority.issue('bmc', { addresses: ['127.0.0.1'] }));
  const username = 'operator';
  const states = new Map(systems.map((id) => [id, power === 'on' ? 'On' : 'Off']));
  const sessions = { open: new Map(), opened: 0 };
  const actions = [];

  function logIn({ UserName, Password }) {
    if (UserName !== username || Password !== password) return problem(401, 'NoValidSession', 'Login failed.');
    const [token, path] = [randomUUID(), `${SESSIONS}/${++sessions.opened}`];
    sessions.open.set(token, path);
    return { status: 201, headers: { 'X-Auth-Token': token, Location: path }, body: { ...linkTo(path), UserName } };
  }

  function reset(id, { ResetType }) {
    if (!resetTypes.includes(ResetType)) return problem(400, 'ActionParameterNotSupported', `No ${ResetType} here.`);
    if (states.get(id) === 'Off' && !/On$/.test(ResetType)) return problem(409, 'ResourceInStandby', 'It is off.');
    actions.push(ResetType);
    states.set(id, POWER_AFTER[ResetType]);
    return { status: 204 };
  }

  function systemResource(method, id, rest, body) {
    const path = `${ROOT}/Systems/${id}`;
    if (method === 'POST' && rest === '/Actions/ComputerSystem.Reset') return reset(id, body);
    if (method !== 'GET') return problem(405, 'OperationNotAllowed', 'Read only.');
    if (rest === '/ResetActionInfo')
      return { body: { Parameters: [{ Name: 'ResetType', AllowableValues: resetTypes }] } };
    if (rest !== '') return problem(404, 'ResourceMissingAtURI', `There is nothing at ${path}${rest}.`);
    const choices = actionInfo
      ? { '@Redfish.ActionInfo': `${path}/ResetActionInfo` }
      : { 'ResetType@Redfish.AllowableValues': resetTypes };
    const Actions = { '#ComputerSystem.Reset': { target: `${path}/Actions/ComputerSystem.Reset`, ...choices } };
    return {
      body: {
        ...linkTo(path),
        '@odata.type': '#ComputerSystem.v1_20_0.ComputerSystem',
        Id: id,
        Name: id,
        PowerState: states.get(id),
        Actions,
      },
    };
  }

  function answer({ method, url, headers }, sent) {
    const path = url.replace(/\/$/, '');
    if (method === 'POST' && !headers['content-type']?.startsWith('application/json')) {
      return problem(415, 'HeaderInvalid', 'Send JSON.');
    }
    if (!basic && headers.authorization) return problem(401, 'NoValidSession', 'Open a session.');
    if (method === 'GET' && path === ROOT) {
      const links = { Systems: linkTo(`${ROOT}/Systems`), Links: { Sessions: linkTo(SESSIONS) } };
      return { body: { ...linkTo(`${ROOT}/`), RedfishVersion: '1.15.0', ...links } };
    }
    if (method === 'POST' && path === SESSIONS) return logIn(JSON.parse(sent));

    const token = headers['x-auth-token'];
    const isBasic =
      basic && headers.authorization === `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
    if (!isBasic && !sessions.open.has(token)) return problem(401, 'NoValidSession', 'Log in first.');
    if (method === 'DELETE' && sessions.open.get(token) === path) return sessions.open.delete(token) && { status: 204 };
    if (method === 'GET' && path === `${ROOT}/Systems`) {
      return { body: { Members: systems.map((id) => linkTo(`${path}/${id}`)), 'Members@odata.count': systems.length } };
    }
    const [, id, rest] = /^\/redfish\/v1\/Systems\/([^/]+)(.*)$/.exec(path) ?? [];
    if (!states.has(id)) return problem(404, 'ResourceMissingAtURI', `There is nothing at ${path}.`);
    return systemResource(method, id, rest, sent && JSON.parse(sent));
  }

  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, async (request, response) => {
    const sent = await text(request).catch(() => '');
    const { status = 200, headers, body } = (await intercept(request)) ?? answer(request, sent);
    response.writeHead(status, { ...requiredHeaders(request, status), ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const file = join(dir, 'password');
  writeFileSync(file, `${password}\n`, { mode: 0o600 });
  return {
    spec: {
      url: `https://127.0.0.1:${server.address().port}`,
      username,
      password: { file },
      ca: { file: authority.cert },
    },
    power: (id = systems[0]) => states.get(id).toLowerCase(),
    actions: () => [...actions],
    sessions,
    async stop() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
