import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { start } from '../run.js';
import { ensurePackage, tools } from '../tools.js';
import { until } from '../until.js';
import { makeWorkspace } from '../workspace.js';

const CHASSIS = fileURLToPath(new URL('chassis.sh', import.meta.url));
const BOARD = ['mc_setbmc 0x20', 'mc_add 0x20 0 no-device-sdrs 1 1 0 0x9f 0x1 0x1', 'mc_enable 0x20', ''].join('\n');

const settings = ({ dir, port, username, password, privilege }) => `name "lab"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 ${port}
  priv_limit admin
  guid 0123456789abcdef0123456789abcdef
endlan
chassis_control "${CHASSIS} ${dir}"
user 2 true "${username}" "${password}" ${privilege} 32 md5
`;

export async function freeUdpPort() {
  const socket = createSocket('udp4');
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return port;
}

const isBound = (port) =>
  readFileSync('/proc/net/udp', 'utf8').includes(` 0100007F:${port.toString(16).toUpperCase().padStart(4, '0')} `);

/**
 * OpenIPMI's `ipmi_sim` on loopback. Gives `spec`, which is a Host's `bmc`, and `stop()`. `power()` is `on` or `off`,
 * and `actions()` lists each switching. It also puts `ipmitool` on this process's PATH.
 */
export async function startIpmi({ power = 'on', password = 'ipmi-secret', privilege = 'admin' } = {}) {
  const programs = await ensurePackage('ipmi');
  if (!process.env.PATH.split(delimiter).includes(tools.bin)) process.env.PATH += `${delimiter}${tools.bin}`;
  const { dir, mark, remove } = makeWorkspace();
  const [port, username] = [await freeUdpPort(), 'operator'];
  const files = {
    'lan.conf': settings({ dir, port, username, password, privilege }),
    board: BOARD,
    power: power === 'on' ? '1\n' : '0\n',
    actions: '',
    password: `${password}\n`,
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content, { mode: 0o600 });

  const args = ['-c', 'lan.conf', '-f', 'board', '-s', dir, '-n'];
  const { output } = start(programs.ipmi_sim, args, { cwd: dir, env: { PATH: process.env.PATH, ...mark } });
  await until(() => isBound(port), { timeout: 10_000, what: 'ipmi_sim' }).catch(async (error) => {
    await remove();
    throw new Error(`${error.message}\n${output.stdout}${output.stderr}`);
  });

  const statesIn = (name) =>
    [...readFileSync(join(dir, name), 'utf8').matchAll(/[01]/g)].map(([bit]) => (bit === '1' ? 'on' : 'off'));
  let stopped;
  return {
    spec: { url: `ipmi://127.0.0.1:${port}`, username, password: { file: join(dir, 'password') } },
    power: () => statesIn('power')[0],
    actions: () => statesIn('actions'),
    stop: () => (stopped ??= remove()),
  };
}
