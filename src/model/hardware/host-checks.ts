import { formatBytes, listOf } from '../units.js';
import { minorRank } from '../versions.js';
import type { Examined } from './facts.js';
import { errorIf, mismatch, type HardwareFinding, type Mismatch } from './findings.js';
import { normaliseMac } from './mac.js';
import type { Rules } from './rules.js';

const MIB = 1024 ** 2;
const ARCHITECTURES = ['amd64', 'arm64'];
const OLDEST_KERNEL = '5.4';
const CONTROLLERS = ['cpu', 'cpuset', 'memory', 'pids'];
const FIRST_WITHOUT_CGROUP_V1 = '1.35';

type Judge = (examined: Examined, rules: Rules) => Iterable<Omit<Mismatch, 'host'>>;

const size: Judge = function* ({ role, facts: { cpus, memoryBytes, space } }, rules) {
  const least = rules.sizeOf(role);
  const remedy = 'Use a larger machine, or lower the threshold in spec.hardware.';
  if (cpus < least.cpus) {
    yield {
      code: 'TOO_FEW_CPUS',
      check: 'cpu',
      severity: errorIf(!rules.ignores('NumCPU')),
      subject: 'Processors',
      expected: `at least ${least.cpus}`,
      found: `${cpus}`,
      remedy,
    };
  }
  if (memoryBytes < least.memoryMiB * MIB) {
    yield {
      code: 'TOO_LITTLE_MEMORY',
      check: 'memory',
      severity: errorIf(!rules.ignores('Mem')),
      subject: 'Memory',
      expected: `at least ${least.memoryMiB} MiB`,
      found: `${Math.floor(memoryBytes / MIB)} MiB`,
      remedy,
    };
  }
  const leastFree = Math.round(least.freeGiB * 1024 * MIB);
  if (space.freeBytes < leastFree) {
    yield {
      code: 'DISK_TOO_SMALL',
      check: 'space',
      severity: 'error',
      subject: 'Disk space',
      expected: `${formatBytes(leastFree)} free for ${space.folder}`,
      found: formatBytes(space.freeBytes),
      remedy: 'Free some space, or lower freeGiB in spec.hardware.',
    };
  }
};

const asListed: Judge = function* ({ host: { spec }, facts: { macs, disks, namedDisk } }) {
  const mac = spec.mac && (normaliseMac(spec.mac) ?? spec.mac);
  if (mac && !macs.includes(mac)) {
    yield {
      code: 'MAC_MISMATCH',
      check: 'mac',
      severity: 'error',
      subject: 'MAC address',
      expected: mac,
      found: listOf(macs) || 'none',
      remedy: "Correct the Host's mac, or its address if that leads to another machine.",
    };
  }
  if (spec.disk && namedDisk !== 'disk') {
    const others = listOf(disks.map((name) => `/dev/${name}`)) || 'none';
    yield {
      code: 'DISK_MISMATCH',
      check: 'disk',
      severity: 'error',
      subject: 'Disk',
      expected: `the whole disk ${spec.disk}`,
      found: `${namedDisk === 'partition' ? 'a partition' : 'no such device'} (its disks: ${others})`,
      remedy: "Name one of its disks in the Host's disk.",
    };
  }
};

/** What installing anything needs. An adopted cluster runs on whatever it runs on. */
const system: Judge = function* ({ role, stays, facts }, rules) {
  if (stays && rules.cluster?.spec.version === undefined) return;
  const about = {
    code: 'OS_UNSUPPORTED',
    check: 'os',
    severity: errorIf(role !== undefined && !(stays && role === 'etcd')),
    subject: 'System',
  } as const;
  const remedy = 'Use a host with 64-bit Linux and systemd.';
  if (facts.system !== 'Linux' || !ARCHITECTURES.includes(facts.arch))
    yield {
      ...about,
      expected: `Linux on ${ARCHITECTURES.join(' or ')}`,
      found: `${facts.system} on ${facts.arch}`,
      remedy,
    };
  if (!facts.hasSystemd) yield { ...about, expected: 'systemd', found: 'another init', remedy };
  if (!facts.isRoot)
    yield {
      ...about,
      expected: 'root',
      found: 'an ordinary account',
      remedy: "Log in as root, or remove the Host's ssh.become: none.",
    };
};

const kernel: Judge = function* ({ role, facts }, rules) {
  const isVerified = role !== undefined && !rules.ignores('SystemVerification');
  if (minorRank(facts.kernel) < minorRank(OLDEST_KERNEL)) {
    yield {
      code: 'KERNEL_OLD',
      check: 'os',
      severity: 'warning',
      subject: 'Kernel',
      expected: `${OLDEST_KERNEL} or later`,
      found: facts.kernel,
      remedy: 'Move to a kernel that is still maintained.',
    };
  }
  for (const [name, state] of Object.entries(facts.modules)) {
    const about = { check: 'modules', subject: 'Kernel module', expected: `${name} loaded` } as const;
    if (state === 'loadable')
      yield {
        ...about,
        code: 'KERNEL_UNPREPARED',
        severity: 'warning',
        found: 'not loaded',
        remedy: '`refloat apply` sets this on a host that joins.',
      };
    // Not every pod network uses a bridge.
    if (state === 'missing')
      yield {
        ...about,
        code: 'MODULE_MISSING',
        severity: errorIf(isVerified && name === 'overlay'),
        found: 'not installed',
        remedy: "Install the modules of the host's running kernel.",
      };
  }
  if (!facts.forwards) {
    yield {
      code: 'KERNEL_UNPREPARED',
      check: 'modules',
      severity: 'warning',
      subject: 'Forwarding',
      expected: 'net.ipv4.ip_forward=1',
      found: '0',
      remedy: '`refloat apply` sets this on a host that joins.',
    };
  }

  const lacking = CONTROLLERS.filter((name) => !facts.cgroups.controllers.includes(name));
  if (lacking.length > 0) {
    yield {
      code: 'CGROUPS_MISSING',
      check: 'cgroups',
      severity: errorIf(isVerified),
      subject: 'Cgroup controllers',
      expected: CONTROLLERS.join(', '),
      found: `no ${lacking.join(', ')}`,
      remedy: "Turn them on in the kernel's command line, as with cgroup_enable=memory.",
    };
  }
  if (facts.cgroups.version === 1) {
    const isRefused = minorRank(rules.kubernetes?.version ?? '1.0') >= minorRank(FIRST_WITHOUT_CGROUP_V1);
    yield {
      code: 'CGROUPS_V1',
      check: 'cgroups',
      severity: errorIf(isVerified && isRefused),
      subject: 'Cgroups',
      expected: 'cgroup v2',
      found: 'v1',
      remedy: `Boot with systemd.unified_cgroup_hierarchy=1, which Kubernetes asks for from ${FIRST_WITHOUT_CGROUP_V1}.`,
    };
  }
};

const swap: Judge = function* ({ role, facts: { swapBytes, node } }, rules) {
  if (swapBytes === 0 || rules.allowsSwap || node?.allowsSwap) return;
  yield {
    code: 'SWAP_ON',
    check: 'swap',
    severity: errorIf(role !== undefined && !rules.ignores('Swap')),
    subject: 'Swap',
    expected: 'no swap',
    found: formatBytes(swapBytes),
    remedy: 'Run `swapoff -a` and take it out of /etc/fstab, or patch the kubelet with failSwapOn: false.',
  };
};

const ports: Judge = function* (examined, rules) {
  if (examined.stays) return;
  for (const port of rules.portsOf(examined).filter((one) => examined.facts.busyPorts.includes(one))) {
    yield {
      code: 'PORT_IN_USE',
      check: 'ports',
      severity: errorIf(examined.role !== undefined && !rules.ignores(`Port-${port}`)),
      subject: 'Port',
      expected: `port ${port} free`,
      found: 'a program listening',
      remedy: 'Stop that program, which `ss -ltnp` names.',
    };
  }
};

const fdatasync: Judge = function* ({ facts: { fdatasync: timed, space } }, { maxFdatasyncMs }) {
  if (timed === undefined) return;
  const about = {
    check: 'fdatasync',
    severity: 'warning',
    subject: 'fdatasync',
    expected: `99% of syncs within ${maxFdatasyncMs} ms`,
  } as const;
  if ('fault' in timed)
    yield {
      ...about,
      code: 'NOT_CHECKED',
      found: `no timing (${timed.fault})`,
      remedy: `Check that the login may write where ${space.folder} goes.`,
    };
  else if (timed.p99Ms > maxFdatasyncMs)
    yield {
      ...about,
      code: 'DISK_SLOW',
      found: `${timed.p99Ms.toFixed(1)} ms over ${timed.samples} syncs`,
      remedy: `Put ${space.folder} on a faster disk, or etcd may lose its leader under load.`,
    };
};

/** What can be told of a host without looking at any other. */
export function checkHost(examined: Examined, rules: Rules): HardwareFinding[] {
  const judges = [size, asListed, system, ...(examined.role === 'etcd' ? [] : [kernel, swap]), ports, fdatasync];
  return judges
    .flatMap((judge) => [...judge(examined, rules)])
    .map((one) => mismatch({ ...one, host: examined.facts.host }));
}
