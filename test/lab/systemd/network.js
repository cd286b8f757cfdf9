// 10.77.0.0/24 on a switch in a network namespace of its own, out of reach of the machine's firewall. Hosts have
// no route to anywhere else.
import { run, succeeds } from '../run.js';
import { NAME } from './machine.js';

const SUBNET = '10.77.0.0/24';
export const MACHINE_ADDRESS = '10.77.0.1';

export const hostAddress = (number) => `10.77.0.${10 + number}`;

const lines = (...commands) => ({ input: commands.join('\n') + '\n' });
const ON_SWITCH = ['-netns', NAME];
const switchPort = (number) => `host${number}`;

/** Runs a program of the machine in the network of the process `pid`. */
export const runInNetworkOf = (pid, command, args, options) =>
  run('nsenter', ['--target', `${pid}`, '--net', command, ...args], options);

export async function createNetwork() {
  const routes = await run('ip', ['route', 'show', 'root', SUBNET]);
  if (routes) throw new Error(`The systemd lab needs ${SUBNET}, which this machine uses:\n${routes}`);
  await run(
    'ip',
    ['-batch', '-'],
    lines(
      `netns add ${NAME}`,
      `link add ${NAME} type veth peer name machine netns ${NAME}`,
      `address add ${MACHINE_ADDRESS}/24 dev ${NAME}`,
      `link set ${NAME} up`,
    ),
  );
  const bridge = lines('link add switch up type bridge', 'link set machine master switch up');
  await run('ip', [...ON_SWITCH, '-batch', '-'], bridge);
}

/** Connects a host. Its MAC address outlasts a reboot, or its neighbours would go on calling the old one. */
export async function plugIn(number, pid) {
  const mac = `02:77:00:00:00:${number.toString(16).padStart(2, '0')}`;
  await run(
    'ip',
    [...ON_SWITCH, '-batch', '-'],
    lines(
      `link add ${switchPort(number)} type veth peer name eth0 address ${mac} netns ${pid}`,
      `link set ${switchPort(number)} master switch up`,
    ),
  );
  const inside = lines(`address add ${hostAddress(number)}/24 dev eth0`, 'link set eth0 up', 'link set lo up');
  await runInNetworkOf(pid, 'ip', ['-batch', '-'], inside);
}

/** A dead host's port goes by itself, but not at once. */
export const unplug = (number) => succeeds(run('ip', [...ON_SWITCH, 'link', 'delete', switchPort(number)]));

function isolationRules(isolation) {
  if (!Array.isArray(isolation)) return isolation ? ['drop'] : [];
  return ['dport', 'sport'].map((end) => `tcp ${end} { ${isolation.join(', ')} } drop`);
}

function machineRules(ports) {
  if (!ports) return [];
  const verdicts = [...ports.map((port) => `tcp dport ${port} accept`), 'reject'];
  return verdicts.map((verdict) => `ip saddr ${MACHINE_ADDRESS} ${verdict}`);
}

/**
 * Replaces a host's firewall. `isolation` is true, or the ports to cut; `fromMachine` lists the only ports that the
 * machine may reach. The host's traffic to itself always passes.
 */
export function setFirewall(pid, { isolation, fromMachine }) {
  const chain = (hook, ...rules) => [`chain ${hook} {`, `type filter hook ${hook} priority 0`, ...rules, '}'];
  const ruleset = lines(
    'table ip lab',
    'delete table ip lab',
    'table ip lab {',
    ...chain('input', 'iif lo accept', ...isolationRules(isolation), ...machineRules(fromMachine)),
    ...chain('output', 'oif lo accept', ...isolationRules(isolation)),
    '}',
  );
  return runInNetworkOf(pid, 'nft', ['-f', '-'], ruleset);
}
