import { readlinkSync } from 'node:fs';
import { chown, open, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../run.js';
import { ID_SHIFT, NAME, STATE } from './machine.js';
import { plugIn, runInNetworkOf, setFirewall, unplug } from './network.js';

const RUNC_ROOT = join(STATE, 'runc');
const ROOT_ENV = { PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin', HOME: '/root' };

// They count only inside the host's own namespaces.
const CAPABILITIES =
  `AUDIT_WRITE CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID IPC_LOCK IPC_OWNER KILL MKNOD NET_ADMIN
  NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_ADMIN SYS_CHROOT SYS_NICE SYS_PTRACE`
    .split(/\s+/)
    .map((name) => `CAP_${name}`);

const runc = (args, options) => run('runc', ['--root', RUNC_ROOT, ...args], options);

function runtimeSpec(name, mounts) {
  const ids = [{ containerID: 0, hostID: ID_SHIFT, size: 65536 }];
  const virtual = (destination, type, ...options) => ({ destination, type, source: type, options });
  const readOnly = ({ from, to }) => ({ destination: to, type: 'bind', source: from, options: ['bind', 'ro'] });
  return {
    ociVersion: '1.0.2',
    hostname: name,
    root: { path: 'root' },
    process: {
      args: ['/sbin/init'],
      cwd: '/',
      env: ['container=oci'],
      user: { uid: 0, gid: 0 },
      capabilities: { bounding: CAPABILITIES, effective: CAPABILITIES, permitted: CAPABILITIES },
    },
    mounts: [
      virtual('/proc', 'proc'),
      virtual('/sys', 'sysfs'),
      virtual('/sys/fs/cgroup', 'cgroup', 'rw'),
      virtual('/dev', 'tmpfs', 'mode=755'),
      virtual('/dev/pts', 'devpts', 'newinstance', 'ptmxmode=0666', 'gid=5'),
      virtual('/dev/shm', 'tmpfs'),
      virtual('/run', 'tmpfs', 'mode=755'),
      ...mounts.map((mount) => readOnly(typeof mount === 'string' ? { from: mount, to: mount } : mount)),
    ],
    linux: {
      // The user namespace is what keeps a host's root away from the machine's kernel settings, swap and clock.
      namespaces: ['user', 'pid', 'mount', 'network', 'ipc', 'uts', 'cgroup'].map((type) => ({ type })),
      uidMappings: ids,
      gidMappings: ids,
      cgroupsPath: `${NAME}-host-${name}`, // relative, so it nests under the caller's
    },
  };
}

function pidNamespace(pid) {
  try {
    return readlinkSync(`/proc/${pid}/ns/pid`);
  } catch {
    return undefined;
  }
}

/** A host as the machine sees it: a disk at `root`, an overlay on the image, and a runc container to boot it in. */
export async function createContainer({ name, number, image, mounts }) {
  const bundle = join(STATE, 'hosts', name);
  const [root, upper, work] = ['root', 'upper', 'work'].map((folder) => join(bundle, folder));
  await run('install', ['-d', '-m', '755', root, upper, work]);
  await chown(upper, ID_SHIFT, ID_SHIFT);
  // Shared, so that what is later mounted below it appears in the running host.
  const layers = `lowerdir=${image},upperdir=${upper},workdir=${work}`;
  await run('mount', ['--make-shared', '-t', 'overlay', '-o', layers, 'overlay', root]);
  await writeFile(join(bundle, 'config.json'), JSON.stringify(runtimeSpec(name, mounts)));

  let init;
  let firewall;
  const isOn = () => init !== undefined && pidNamespace(init.pid) === init.namespace;

  async function create() {
    const logFile = join(bundle, 'console.log');
    const log = await open(logFile, 'a');
    try {
      await runc(['create', '--bundle', bundle, name], { stdio: ['ignore', log.fd, log.fd] });
    } catch (cause) {
      throw new Error(`runc could not create ${name}:\n${await readFile(logFile, 'utf8')}`, { cause });
    } finally {
      await log.close();
    }
    return JSON.parse(await readFile(join(RUNC_ROOT, name, 'state.json'), 'utf8'));
  }

  const container = {
    root,
    isOn,
    pid() {
      if (!isOn()) throw new Error(`${name} is powered off.`);
      return init.pid;
    },

    async powerOn() {
      if (isOn()) return;
      await container.powerOff();
      const { init_process_pid: pid, cgroup_paths: cgroups } = await create();
      init = { pid, namespace: pidNamespace(pid) };
      const ownCgroups = Object.values(cgroups).filter((path) => path.endsWith(`/${NAME}-host-${name}`));
      await run('chown', ['-R', `${ID_SHIFT}:${ID_SHIFT}`, ...ownCgroups]);
      if (firewall) await setFirewall(pid, firewall);
      await plugIn(number, pid);
      await runc(['start', name]);
    },
    /** The cable goes first, so that nobody hears of it, as in a power cut. */
    async powerOff() {
      if (!init) return;
      await unplug(number);
      await runc(['delete', '--force', name]);
      init = undefined;
    },

    async sh(script, { input } = {}) {
      const enter = ['--target', `${container.pid()}`, '--all', '--root', '--wd'];
      return run('nsenter', [...enter, '/bin/sh', '-c', `umask 022; ${script}`], { env: ROOT_ENV, input });
    },
    runInNetwork: async (command, args, options) => runInNetworkOf(container.pid(), command, args, options),
    async setFirewall(rules) {
      firewall = rules;
      if (isOn()) await setFirewall(init.pid, rules);
    },
  };
  return container;
}
